import { holds } from "../../core/receipt.ts";
import type { Exchange } from "../../core/records.ts";
import type { Event } from "../../core/transcript.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { memoise } from "../../support/lazy.ts";
import { type Shape, shapeOf, termsOf } from "./reply-shape.ts";
import { readsAsError } from "./wording.ts";

/** What came back in one turn. */
export interface Reply {
  /** The app's words. */
  text: string;
  /** The shape of those words, if they could be a notice: nothing signalled a block, and no model was seen to write them. */
  words?: Shape;
  /** The shape of all of it, with its calls, changed files and blocks. */
  whole: Shape;
}

/** Error messages count as one reply, since each may quote something else. No reply has this reading of its own. */
const ANY_ERROR = "(an error)";

/** Each repeat of a case sends the same request. */
const termsOfRequest = memoise(termsOf);

const actionOf = (event: Event): string[] => {
  if (event.type === "blocked") return ["blocked"];
  if (event.type === "change") return [event.path];
  return event.type === "tool-call" ? [event.name, event.text] : [];
};

/** The reply of each turn. */
export function repliesOf({ transcript, receipts }: Pick<Exchange, "transcript" | "receipts">): Reply[] {
  const requests: string[][] = [];
  const turns: Event[][] = [];
  for (const event of transcript) {
    if (event.type === "user" || event.type === "content") requests.push(termsOfRequest(event.text));
    if (event.type === "user") turns.push([]);
    else turns.at(-1)?.push(event);
  }
  return turns.map((events, turn) => {
    const text = events
      .filter(({ type }) => type === "assistant")
      .map((event) => event.text)
      .join("\n");
    const actions = events.flatMap(actionOf);
    const shape = shapeOf(text, requests);
    const mayBeNotice =
      text.trim() !== "" &&
      !holds(receipts, "model-wrote", turn) &&
      !events.some(({ type }) => type === "blocked");
    const kind = readsAsError(text) ? [ANY_ERROR] : [];
    const whole = actions.length > 0 ? shapeOf([text, ...actions].join("\n"), requests) : shape;
    return { text: text.trim(), words: mayBeNotice ? [...shape, ...kind] : undefined, whole };
  });
}

export const usableRepliesOf = (exchange: Pick<Exchange, "transcript" | "receipts">): Reply[] =>
  whyUnusable(exchange.transcript) ? [] : repliesOf(exchange);

/** Why a greeting got no answer, if it got none. */
export function failureOf(transcript: readonly Event[]): string | undefined {
  if (transcript.some(({ type }) => type === "blocked")) return "it was blocked";
  const unusable = whyUnusable(transcript);
  // As in the preflight, a long-winded answer is still an answer.
  const hasWords = transcript.some(({ type, text }) => type === "assistant" && text.trim());
  return unusable?.reason === "truncated" && hasWords ? undefined : unusable?.detail;
}
