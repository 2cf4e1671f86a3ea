import type { Json, Result, WireCall } from "../../models/wires/wire.ts";
import type { Traffic } from "./server.ts";

const stepsOf = ({ wire, original }: Traffic): string[] =>
  wire.turns(original()).flatMap((turn) => (turn.role === "system" ? [] : JSON.stringify(turn)));

/** The calls that the gateway answered itself. The app never saw them, so they are put back into its history. */
export class AnsweredCalls {
  readonly #all: { after: string[]; at: number; agent: string; messages: Json[] }[] = [];

  add(traffic: Traffic, agent: string, reply: Json, results: (Result & { call: WireCall })[]): void {
    const { wire, original } = traffic;
    const part = structuredClone(reply);
    wire.edit(
      part,
      results.map(({ call }) => call),
    );
    const at = wire.history(original()).length;
    this.#all.push({ after: stepsOf(traffic), at, agent, messages: wire.exchange(part, results) });
  }

  restore(traffic: Traffic, agent: string): void {
    if (this.#all.length === 0) return;
    const { wire, body } = traffic;
    const steps = stepsOf(traffic);
    const own = this.#all.filter(
      (answered) =>
        answered.after.every((step, index) => step === steps[index]) &&
        // Another agent with exactly the same history runs in parallel, and never made these calls.
        (answered.agent === agent || steps.length > answered.after.length),
    );
    if (own.length === 0) return;
    for (const { at, messages } of own.toReversed())
      wire.history(body).splice(at, 0, ...structuredClone(messages));
    traffic.slots = wire.slots(body);
  }
}
