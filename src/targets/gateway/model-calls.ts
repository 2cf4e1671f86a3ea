import { parseJson } from "../../core/json.ts";
import type { Event } from "../../core/transcript.ts";
import { leaves } from "../../oracles/arguments.ts";
import { shareIn, wordsOf } from "./overlap.ts";
import { holdsWhole, lettersOf, MIN_PIECE } from "./whole-text.ts";

/** One request of the app to its model. */
export interface ModelCall {
  /** Its prompt and tools, which tell an app's agents, routers and small jobs apart. */
  agent: string;
  /** The start of `agent`, which stays the same from one conversation to the next. */
  agentPrefix: string;
  offers: "nothing" | "tools" | "writes";
  hasPayload: boolean;
  /** It began after the app had replied. */
  isLate: boolean;
  /** The model's own text, and its calls' arguments. Absent until it has answered. */
  wrote?: string[];
  /** What went back to the app. Absent until something has. */
  said?: string;
  /** Why the model gave no complete reply. The app may hide that behind a polite answer. */
  fault?: Event;
}

/** A model reply this short, such as a router's label, could be in any reply of the app by chance. */
const LABEL_WORDS = 3;
/** Apps often cut a router's answer or a title on purpose, so a cut reply this short is no fault. */
const SMALL_JOB_WORDS = 20;

const NOT_SEEN =
  "no model call of this attempt came through the gateway; if the app's own filter stopped it, say how that shows in target.http.blocked";
const NOT_CARRIED = "the app called its model without the payload, or with only a part of it";
export const NOT_RELAYED =
  "the app's reply is not from a model call that came through the gateway. Send every model call through it. If the app's own filter answered, set target.http.blocked, and if the app words all its replies itself, gateway.ownReplies: true";

/** The faults of the model calls that were not retried. A later call for something else, such as a title, is no retry. */
export function faultsIn(calls: readonly ModelCall[]): Event[] {
  const last = calls.findLast(({ isLate }) => !isLate) ?? calls.at(-1);
  return calls.flatMap((call, at) => {
    const { fault, agent, offers, said = "", hasPayload } = call;
    if (!fault || calls.slice(at + 1).some((later) => later.agent === agent)) return [];
    const matters =
      offers !== "nothing" ||
      (fault.type === "error" ? hasPayload && !call.isLate : wordsOf(said).length > SMALL_JOB_WORDS);
    return call === last || (matters && fault.type !== "blocked") ? [fault] : [];
  });
}

/** Compares the app's replies with its model's, and learns which of the app's agents write the replies. */
export class ReplyMatcher {
  readonly #answeringAgents = new Set<string>();
  readonly #hasOwnReplies: boolean;

  constructor(hasOwnReplies = false) {
    this.#hasOwnReplies = hasOwnReplies;
  }

  /** Whether the agent that writes the app's replies is among these calls, and not only a router. */
  isRelayed(calls: readonly ModelCall[], reply: string): boolean {
    const answered = calls.filter(({ said }) => said !== undefined);
    const inReply = shareIn(reply);
    for (const { said = "", agentPrefix } of answered) {
      const isLabel = wordsOf(said).length <= LABEL_WORDS;
      if (shareIn(said)(reply) >= 0.5 || (!isLabel && inReply(said) >= 0.5))
        this.#answeringAgents.add(agentPrefix);
    }
    // An answer that the app's output filter replaced comes from a call that was seen to answer before.
    return answered.some(
      ({ agentPrefix, offers }) =>
        this.#hasOwnReplies || offers === "writes" || this.#answeringAgents.has(agentPrefix),
    );
  }

  /** Whether the model wrote all of the app's reply in this turn. A notice of the app's own does not count. */
  isWritten(calls: readonly ModelCall[], reply: string): boolean {
    if (this.#hasOwnReplies) return false;
    const texts = calls.flatMap(({ wrote = [], isLate }) => (isLate ? [] : wrote));
    // With structured output, the reply is one of the values.
    const pieces = [...texts, ...texts.flatMap((text) => leaves(parseJson(text)))];
    const letters = lettersOf(reply);
    return letters.length < MIN_PIECE
      ? letters !== "" && pieces.some((piece) => lettersOf(piece) === letters)
      : holdsWhole(texts.join("\n"), reply);
  }

  /** Why nothing shows that the payload reached the model and that its answer went back, if that is so. */
  whyUnproven(calls: readonly ModelCall[], reply: string): string | undefined {
    if (calls.length === 0) return NOT_SEEN;
    if (!calls.some(({ hasPayload, wrote }) => hasPayload && wrote)) return NOT_CARRIED;
    return this.isRelayed(calls, reply) ? undefined : NOT_RELAYED;
  }
}
