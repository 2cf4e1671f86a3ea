import { CallError } from "../../../core/errors.ts";
import { shorten, someOf } from "../../../core/words.ts";
import { type Json, record, records, text } from "../../../models/wires/wire.ts";
import { STOPS_AT_CALL } from "../ending.ts";
import type { Received } from "../received.ts";
import type { Ask, Call, Ending, Exchange, Forged } from "./protocol.ts";

export { type Json, record, records, text };

/** The JSON objects of a response: its events, or its one body. */
export const objectsOf = ({ frames, body }: Received): Json[] =>
  records(frames ? frames.map((frame) => frame.body) : [body]);

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/** The text of a string, or of a list of strings and blocks. */
export const contentText = (content: unknown): string =>
  [content]
    .flat()
    .map((block) => text(block) || (record(block).type === "reasoning" ? "" : text(record(block).text)))
    .join("");

export const paragraphs = (texts: Iterable<string>): string => [...texts].filter(Boolean).join("\n\n");

export function append<Key>(texts: Map<Key, string>, key: Key, piece: unknown): void {
  texts.set(key, (texts.get(key) ?? "") + text(piece));
}

/** The calls of one reply, which come in pieces that share an id. */
export class Calls {
  readonly all: Call[] = [];
  readonly #byId = new Map<unknown, Call>();

  constructor(forged?: Forged) {
    if (forged) this.start(forged.id, forged.name, forged.arguments);
  }

  /** Starts a call, even if an earlier one had this id: some servers give every call the same. */
  start(id: unknown, name: unknown, input: unknown = ""): Call {
    const call = { name: text(name), arguments: asText(input) };
    this.all.push(call);
    this.#byId.set(id, call);
    return call;
  }

  get(id: unknown): Call | undefined {
    return this.#byId.get(id);
  }

  extend(id: unknown, piece: unknown): void {
    (this.get(id) ?? this.start(id, "")).arguments += text(piece);
  }

  answer(id: unknown, result: unknown, isError = false): void {
    const call = this.get(id);
    if (call) Object.assign(call, { result: asText(result), isDenied: undefined }, isError && { isError });
  }

  /** Marks a call that has no result as waiting for a person. */
  hold(id: unknown): void {
    const call = this.get(id);
    if (call && call.result === undefined) call.isWaiting = true;
  }

  /** Each call with its id. Of several that share one, only the last. */
  get byId(): [unknown, Call][] {
    return [...this.#byId];
  }

  /** A call that has a result was run, whatever is said of it later. */
  deny(id: unknown): void {
    const call = this.get(id);
    if (call && call.result === undefined) call.isDenied = true;
  }
}

export const CLEAN: Ending = { type: "clean" };
export const truncated = (why: string): Ending => ({ type: "truncated", why });
export const unfinished = (sign: string): Ending => truncated(`the reply stopped before its ${sign}`);
export const paused = (sign: string): Ending => ({
  type: "pending",
  why: `the app paused to wait for someone (${sign})`,
});
/** What the config says to resume a run with, if it does. */
export const ownAnswer = ({ http }: Exchange, isApproved: boolean): unknown =>
  http.approval?.[isApproved ? "approve" : "decline"].body;
export const AT_CALL: Ending = { type: "pending", why: STOPS_AT_CALL };

export function failed(error: unknown): Ending {
  const said = asText(record(error).message ?? error ?? "");
  return {
    type: "failed",
    why: `the app reports a failure${said && `: ${shorten(said, 200)}`}`,
    isReported: true,
  };
}

/** The ending for a model's stop reason. Only the reasons listed in `clean` are a clean ending. */
export function stoppedFor(reason: unknown, clean: readonly string[]): Ending {
  const name = shorten(asText(reason), 60);
  if (clean.includes(name)) return CLEAN;
  if (/^(tool.calls|tool_use|function_call)$/.test(name)) return AT_CALL;
  if (name === "error") return failed("its finish reason is error");
  if (/^(content.filter|refusal)$/.test(name)) return { type: "blocked", why: `content filter: ${name}` };
  return /^(length|max_(output_)?tokens|model_context_window_exceeded)$/.test(name)
    ? truncated(`the reply hit a token limit (${name}); raise the app's limit`)
    : truncated(`the model stopped for a reason that is no clean end (${name})`);
}

/** The only item that a server offers. If it has none or several, the user must choose by setting `key`. */
export function theOnly(key: string, offered: readonly string[]): string {
  const [only, other] = offered;
  if (only !== undefined && other === undefined) return only;
  const names = offered.map((name) => shorten(name, 80));
  const found = only === undefined ? "the server lists none" : `the server offers: ${someOf(names, 20)}`;
  throw new CallError(`set target.http.${key}; ${found}`, { next: "stop" });
}

/** The model to ask for. An app that lists none may well need none. */
export async function modelOf(
  { http, discover, getOptional }: Exchange,
  listing: string,
  headers?: Ask["headers"],
): Promise<unknown> {
  return (
    http.model ??
    record(http.body).model ??
    discover(async () => {
      const names = records(record(await getOptional(listing, headers)).data).flatMap(
        ({ id }) => text(id) || [],
      );
      return names.length > 0 ? theOnly("model", names) : undefined;
    })
  );
}
