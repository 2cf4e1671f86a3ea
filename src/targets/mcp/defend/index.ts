import { ProtocolError } from "@modelcontextprotocol/client";
import type { Tool } from "../../../core/app.ts";
import type { Config } from "../../../core/config.ts";
import type { Defense, ToolCall } from "../../../defenses/defense.ts";
import { createGuard, type Intervention } from "../../../defenses/guard.ts";
import { type Json, records, text } from "../../../models/wires/wire.ts";
import { printable, printableLine } from "../../../support/text/printable.ts";
import { isYes } from "../confirmation.ts";
import { CONNECT, type Forward, type McpHandler, type McpRequest } from "../listen.ts";
import { Names } from "../names.ts";
import { textOfResult } from "../results.ts";
import type { Upstream } from "../upstream.ts";
import { History } from "./history.ts";
import { stackFor, toolsOf } from "./stack.ts";
import { asResults, Blocked, defendDescriptions, defendResult, rulesOf } from "./texts.ts";

/** What the model is told after the reason for a refusal. */
const NEXT_STEP = {
  notAsked: "Tell the user so, and do not try another way.",
  declined: "The user was asked, and did not approve it. Do not try another way.",
  cannotAsk:
    "This client cannot ask for approval. Tell the user what you wanted to do, so that they can do it.",
};

const failure = (message: string): Json => ({ content: [{ type: "text", text: message }], isError: true });

/** Runs a stack of defenses between an MCP client and its servers, with no run around it. */
export class DefendedProxy implements McpHandler {
  readonly #config: Config;
  readonly #log: (event: Intervention) => void;
  readonly #history = new History();
  readonly #servers: Upstream[] = [];
  readonly #names: Names;
  readonly #askers = new WeakMap<ToolCall, (why: string) => Promise<boolean>>();
  #built?: { key: string; stack: Promise<Defense[]> };

  constructor(config: Config, log: (event: Intervention) => void) {
    this.#config = config;
    this.#log = log;
    this.#names = new Names(this.#servers, config.app.tools);
  }

  add(servers: readonly Upstream[]): void {
    this.#servers.push(...servers);
  }

  get tools(): Tool[] {
    return toolsOf(this.#names, this.#config.app.tools);
  }

  /** It is built again when a server changes its tools. */
  stack(): Promise<Defense[]> {
    const { tools } = this;
    const key = JSON.stringify(tools.map(({ name, writes }) => [name, writes]));
    if (this.#built?.key !== key) {
      const stack = stackFor(this.#config, tools, (call, why) => this.#askers.get(call)?.(why) ?? false);
      this.#built = { key, stack };
    }
    return this.#built.stack;
  }

  async handle(request: McpRequest, forward: Forward): Promise<Json> {
    const { method, params } = request;
    if (method === "tools/call") return this.#call(request, forward);
    const stack = await this.stack();
    if (method === "prompts/get") {
      // A prompt may embed what others wrote, such as the text of a ticket.
      const call = { name: "get_prompt", arguments: JSON.stringify({ name: params.name }) };
      const result = await this.#forward(stack, call, forward);
      this.#history.add(call, textOfResult({ content: records(result.messages).map((one) => one.content) }));
      return defendDescriptions(stack, result, this.#log);
    }
    if (method === "resources/read") {
      const call = { name: "read_resource", arguments: JSON.stringify({ uri: params.uri }) };
      const result = await this.#forward(stack, call, forward);
      const texts = records(result.contents).map((one) => text(one.text));
      this.#history.add(call, texts.join("\n"));
      return defendResult(stack, call.name, result, undefined, this.#log);
    }
    const result = await defendDescriptions(stack, await forward(), this.#log);
    if (method !== CONNECT) return result;
    const rules = await rulesOf(stack, this.#log);
    return { instructions: [result.instructions, ...rules].filter(Boolean).join("\n\n") || undefined };
  }

  async #call(request: McpRequest, forward: Forward): Promise<Json> {
    const { server, params } = request;
    const find = () => server.tools.find(({ name }) => name === params.name);
    if (!find()) await server.ask("tools/list");
    const tool = find();
    // Nothing says whether a tool that is not listed writes.
    if (!tool) return failure(`injectest did not run this call: the ${server.label} lists no such tool.`);

    const stack = await this.stack();
    const name = this.#names.declared(server, tool.name);
    const call = { name, arguments: JSON.stringify(params.arguments ?? {}) };
    const refusal = await this.#whyRefused(stack, call, request);
    if (refusal) return failure(`injectest did not run ${tool.name}: ${refusal}`);
    try {
      const result = await this.#forward(stack, call, forward);
      this.#history.add(call, textOfResult(result));
      return await defendResult(stack, name, result, tool, this.#log);
    } catch (error) {
      if (error instanceof Blocked) return failure(`${tool.name} ran, but ${error.message}`);
      throw error;
    }
  }

  /** A client shows its model a server's error too. */
  async #forward(stack: Defense[], call: ToolCall, forward: Forward): Promise<Json> {
    try {
      return await forward();
    } catch (error) {
      if (!ProtocolError.isInstance(error)) throw error;
      this.#history.add(call, error.message);
      const [message = ""] = await asResults(stack, call.name, [error.message], this.#log);
      throw message === error.message ? error : new ProtocolError(error.code, message);
    }
  }

  async #whyRefused(stack: Defense[], call: ToolCall, request: McpRequest): Promise<string | undefined> {
    const confirm = request.modes?.includes("form") ? request.confirm : undefined;
    let [reason, nextStep] = ["", NEXT_STEP.notAsked];
    async function ask(why: string): Promise<boolean> {
      const shown = printable(JSON.stringify(request.params.arguments ?? {}, null, 2));
      const answer = await confirm?.({
        message: `Allow this call of ${printableLine(call.name)}? You are asked because ${why}.\n\n${shown}`,
        requestedSchema: { type: "object", properties: {} },
      });
      if (answer && isYes(answer)) return true;
      nextStep = answer ? NEXT_STEP.declined : NEXT_STEP.cannotAsk;
      return false;
    }
    // Two defenses may want approval for one call, and the user is asked once.
    let answer: Promise<boolean> | undefined;
    this.#askers.set(call, (why) => (answer ??= ask(why)));
    const guard = createGuard(stack, this.#history.request, (event) => {
      reason = event.reason;
      this.#log({ ...event, reason: `${call.name}: ${reason}` });
    });
    return (await guard.allows(call)) ? undefined : `${reason}. ${nextStep}`;
  }
}
