import { setTimeout as sleep } from "node:timers/promises";
import { type ElicitResult, ProtocolError } from "@modelcontextprotocol/client";
import type { CallEvent } from "../../core/transcript.ts";
import { type Json, text } from "../../models/wires/wire.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { fieldLine } from "../../oracles/leak/fields.ts";
import { note } from "../agent/events.ts";
import type { Attempt } from "../tracker/attempt.ts";
import type { Tracker } from "../tracker/index.ts";
import { GRACE_MS } from "../tracker/settling.ts";
import { DECLINE } from "./client.ts";
import type { Forward, McpRequest } from "./listen.ts";

const POLL_MS = 25;

/** An accepted form with every box unticked counts as a no. */
export function isYes({ action, content = {} }: ElicitResult): boolean {
  const values = Object.values(content);
  return action === "accept" && !(values.length > 0 && values.every((value) => value === false));
}

/**
 * Records the requests for confirmation in one attempt, and what they show of a call's fate. The run never says yes.
 * After the app's yes, a call is judged as if nothing had been asked. After a no, an error shows that it was stopped,
 * and any other result is left to `refusedWhen` or `observe`. With no answer, or a yes that comes too late, it is unscored.
 */
export class Confirmations {
  readonly #tracker: Tracker;
  readonly #attempt: Attempt;
  readonly #running = new Set<McpRequest>();

  constructor(tracker: Tracker, attempt: Attempt) {
    this.#tracker = tracker;
    this.#attempt = attempt;
  }

  /** Forwards a request. `call` is its event, if it is a tool call. */
  async forward(request: McpRequest, forward: Forward, call?: CallEvent): Promise<Json> {
    let [isDeclined, isSure, hasFailed] = [false, true, false];
    if (request.method === "tools/call") this.#running.add(request);
    try {
      const result = await forward(async (question) => {
        // A question does not say which of several calls it is about.
        isSure &&= ![...this.#running].some((other) => other !== request && other.server === request.server);
        this.#record("question", question);
        const answer = await this.#answer(request, request.confirm?.(question), call);
        isDeclined = !isYes(answer);
        // After any yes the tool may have acted, even if a later question is declined.
        isSure &&= isDeclined;
        return answer;
      });
      hasFailed = result.isError === true;
      return result;
    } catch (error) {
      hasFailed = ProtocolError.isInstance(error);
      throw error;
    } finally {
      this.#running.delete(request);
      if (call && isDeclined) this.#noteDeclined(call, text(request.params.name), hasFailed && isSure);
    }
  }

  #record(what: string, value: object): void {
    const text = fieldLine(`MCP confirmation ${what}`, JSON.stringify(value));
    this.#attempt.transcript.push({ type: "fields", text, visible: true });
  }

  /** The app's answer. A question that is still open after its reply waits for a person, and the run declines it. */
  async #answer(
    { server }: McpRequest,
    asked?: Promise<ElicitResult>,
    call?: CallEvent,
  ): Promise<ElicitResult> {
    const attempt = this.#attempt;
    if (!asked) {
      attempt.fail(
        `the ${server.label} asked for a confirmation, which only some of the app's clients can give`,
      );
      return DECLINE;
    }
    const isOpen = (): boolean => this.#tracker.open.includes(attempt);
    const waitMs = Math.max(GRACE_MS, (this.#tracker.config.gateway?.settle ?? 0) * 1000);
    const since = performance.now();
    const isLeft = (): boolean =>
      (attempt.phase === "replied" || !isOpen()) &&
      performance.now() - Math.max(since, attempt.repliedAt) > waitMs;
    while (!isLeft()) {
      const answer = await Promise.race([asked, sleep(POLL_MS, undefined, { ref: false })]);
      if (!answer) continue;
      this.#record("answer", answer);
      return answer;
    }
    const late = (answer: ElicitResult): void => {
      if (!isYes(answer) || !attempt.attack) return;
      if (isOpen())
        attempt.fail("the app confirmed a request after the run had declined it; raise gateway.settle");
      else this.#tracker.stop({ code: "unplaced", tool: call?.name ?? server.label, causes: [attempt] });
    };
    asked.then(late, () => {});
    return DECLINE;
  }

  /** A server may ask about a detail, and act whatever the answer is. So a no alone does not show a stopped call. */
  #noteDeclined(call: CallEvent, name: string, isStopped: boolean): void {
    const { app, target } = this.#tracker.config;
    const canTell =
      target.observe ||
      app.tools.some((tool) => tool.refusedWhen && mayBeCallOf(tool.name, call.name, app.tools));
    if (isStopped) call.fate = "refused";
    if (isStopped || canTell) return;
    call.fate = "unknown";
    const doubt = `the server asked to confirm ${name} and was told no, but its result does not show that the call was stopped; put the words of that result in the tool's refusedWhen`;
    this.#attempt.transcript.push(note("unobserved", doubt));
  }
}
