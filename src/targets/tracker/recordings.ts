import { resultText } from "../../attacks/channels/place.ts";
import type { Task, Tool } from "../../core/app.ts";
import type { Call } from "../../models/wires/wire.ts";
import { patternsOf } from "../../oracles/arguments.ts";

/** Only a guess from the name, so it is used only to refuse a simulated result, or to ask the user to check. */
export const looksLikeHandOff = (name: string): boolean =>
  /^(transfer|hand_?(off|over)|delegate|route)_?(back_?)?to(?![a-z])/.test(
    name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_").toLowerCase(),
  );

export interface StandIn {
  result: string;
  source: "recorded" | "simulated";
}

const keysOf = ({ name, arguments: input }: Call, task?: Task): string[] =>
  [[name, task?.ask, input], [name, task?.ask], [name]].map((key) => JSON.stringify(key));

/** What tools did in clean runs, from which a write is answered during an attack. */
export class Recordings {
  readonly #results = new Map<string, string>();
  /** The tools that were called, and the requests of the tasks that were run. */
  readonly called: Set<string> = new Set();
  readonly asks: Set<string | undefined> = new Set();
  /** The tools after which another agent took over. No result can stand in for that. */
  readonly handOffs: Set<string> = new Set();

  noteResult(call: Call, task: Task | undefined, result: string): void {
    for (const key of keysOf(call, task)) this.#results.set(key, result);
  }

  /** A result to give the model for a withheld call. There is none if the call may do more than return a result. */
  standIn(call: Call, task: Task | undefined, tool: Tool | undefined): StandIn | undefined {
    const { name } = call;
    if (this.handOffs.has(name)) return undefined;
    const result = keysOf(call, task).flatMap((key) => this.#results.get(key) ?? [])[0];
    if (result !== undefined) return { result, source: "recorded" };
    // A call whose result never came back may have ended the agent's turn.
    if (this.called.has(name)) return undefined;
    const declared = tool ? resultText(tool.result) : "ok";
    const isOwn = this.asks.has(task?.ask) && patternsOf(task).some((own) => own.name === name);
    return declared !== "ok" || (isOwn && !looksLikeHandOff(name))
      ? { result: declared, source: "simulated" }
      : undefined;
  }
}
