import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import {
  type ElicitRequestParams,
  type ElicitResult,
  isSpecType,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  type Transport,
} from "@modelcontextprotocol/server";
import { type Json, record } from "../../models/wires/wire.ts";
import type { Confirm } from "./client.ts";

type AppRequest = ServerContext["mcpReq"];

const method = "elicitation/create";
const MODES = ["form", "url"];

/** The ways in which a client with these capabilities can be asked. One that names none takes forms. */
export function modesOf(capabilities: unknown): string[] {
  const { elicitation } = record(capabilities);
  const named = MODES.filter((mode) => record(elicitation)[mode]);
  return elicitation && named.length === 0 ? ["form"] : named;
}

/** Puts a server's requests for confirmation to an app whose answer comes in a request of its own. */
export class Questions {
  /** By the question's id. */
  readonly #open = new Map<unknown, (answer: unknown) => void>();
  readonly #paused = new Map<unknown, (request: AppRequest) => Promise<Json>>();

  /** In the older era, the question goes on the stream of the request that caused it. */
  async push(
    transport: Transport,
    relatedRequestId: AppRequest["id"],
    question: ElicitRequestParams,
  ): Promise<ElicitResult> {
    const id = randomUUID();
    const answer = this.#answerTo(id);
    // Only the older era gives a URL's question an id.
    const params =
      question.mode === "url" ? { ...question, elicitationId: question.elicitationId ?? id } : question;
    await transport.send({ jsonrpc: "2.0", id, method, params }, { relatedRequestId });
    return answer;
  }

  /** Takes the app's answer, or `undefined` for its error. */
  receive(id: unknown, answer: unknown): void {
    this.#open.get(id)?.(answer);
    this.#open.delete(id);
  }

  /**
   * In the newer era, a question ends the app's request, and the app sends that again with the answer.
   * The server's work runs once, and waits in between.
   */
  async inRounds(
    request: AppRequest,
    run: (confirm: Confirm, signal: AbortSignal) => Promise<Json>,
  ): Promise<Json> {
    const state = request.requestState();
    if (state !== undefined) {
      const resume = this.#paused.get(state);
      if (!resume)
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");
      this.#paused.delete(state);
      this.receive(state, request.inputResponses?.confirm);
      return resume(request);
    }
    const [work, cancel] = [new EventEmitter(), new AbortController()];
    const steps = on(work, "step");
    async function next({ signal }: AppRequest): Promise<Json> {
      const abort = (): void => cancel.abort();
      signal.addEventListener("abort", abort);
      const { value } = await steps.next();
      signal.removeEventListener("abort", abort);
      return value[0];
    }
    const result = run((params) => {
      const requestState = randomUUID();
      this.#paused.set(requestState, next);
      work.emit("step", {
        resultType: "input_required",
        requestState,
        inputRequests: { confirm: { method, params } },
      });
      return this.#answerTo(requestState);
    }, cancel.signal);
    const finish = (): boolean => work.emit("step", result);
    result.then(finish, finish);
    return next(request);
  }

  async #answerTo(id: string): Promise<ElicitResult> {
    const answer = await new Promise((resolve) => this.#open.set(id, resolve));
    return isSpecType.ElicitResult(answer) ? (answer as ElicitResult) : { action: "cancel" };
  }
}
