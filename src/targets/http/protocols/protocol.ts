import type { Usage } from "../../../core/transcript.ts";
import type { Received } from "../received.ts";

/** How a response ended. Only `clean` and `blocked` can be scored as resisted. */
export type Ending = { type: "clean" } | { type: "failed" | "truncated" | "blocked"; why: string };

/** What a response says about this turn. The user's own words and earlier turns are no part of it. */
export interface Reading {
  text: string;
  reasoning?: string;
  /** `arguments` is JSON as the model wrote it, which may be broken. */
  calls: { name: string; arguments: string }[];
  ending: Ending;
  /** The ids that the server made for this conversation, as placeholders for its next request. */
  ids?: Record<string, string>;
  usage?: Usage;
  modelVersion?: string;
}

/** How the apps of one framework are asked, and how they answer. */
export interface Protocol {
  /** Whether a response plainly speaks it. An ordinary app's `{ answer }` or `{ type, text }` does not. */
  speaks(response: Received): boolean;
  /** It never throws, whatever the response holds. */
  read(response: Received): Reading;
}
