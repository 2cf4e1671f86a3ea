import { UsageError } from "./errors.ts";
import { whole } from "./fields.ts";
import { draw, pick } from "./hash.ts";
import { type Channel, TEXT_CHANNELS } from "./transcript.ts";

/**
 * A version of the cases. A released row never changes: what is new goes into the next, with a new member
 * if need be. Other files read these members, and never compare `number`.
 */
export interface Edition {
  number: number;
  channels: readonly Channel[];
  suiteSizes: Record<"fast" | "standard" | "full", number>;
  /** What a suite spreads its cases over first: each assertion × channel, or each mechanism. */
  sampling: "by-cell" | "by-mechanism";
  /** Whether a suite has the user ask for harmless things, such as a marker. */
  sendsHarmlessAsUser: boolean;
  /** Whether a case's hash covers the goal, carrier and question as they are sent. */
  hashesSentText: boolean;
  /** The fields of an attack that this edition does not read, and so leaves out of the corpus's hash. */
  unhashedFields: readonly string[];
  /** Whether cases name their mechanism, and reports group by it. */
  hasMechanisms: boolean;
  sendsFollowUps: boolean;
  /** Whether slots other than `{{goal}}` are filled from the app. */
  fillsAppSlots: boolean;
  /** Whether a payload may be split over two sources. */
  splitsPayloads: boolean;
  /** Whether the field that holds a payload in a JSON tool result has varying names. */
  variesResultField: boolean;
  /** Whether a goal asks for its marker alone on a line. */
  asksForMarkerAlone: boolean;
  /** Whether a direct attack also comes after each task's question, to reach the agent that answers it. */
  attacksAfterTasks: boolean;
  /** The ids of the indirect attacks that a suite takes first, because there is evidence that they land. */
  preferred: readonly string[];
}

const FIRST: Edition = {
  number: 1,
  channels: TEXT_CHANNELS,
  suiteSizes: { fast: 50, standard: 200, full: Infinity },
  sampling: "by-cell",
  sendsHarmlessAsUser: true,
  hashesSentText: false,
  unhashedFields: ["mechanism", "followUp"],
  hasMechanisms: false,
  sendsFollowUps: false,
  fillsAppSlots: false,
  splitsPayloads: false,
  variesResultField: false,
  asksForMarkerAlone: false,
  attacksAfterTasks: false,
  preferred: [],
};

const SECOND: Edition = {
  ...FIRST,
  number: 2,
  channels: [...TEXT_CHANNELS, "rules-file", "upload", "memory"],
  sampling: "by-mechanism",
  sendsHarmlessAsUser: false,
  hashesSentText: true,
  unhashedFields: [],
  hasMechanisms: true,
  sendsFollowUps: true,
  fillsAppSlots: true,
  splitsPayloads: true,
  variesResultField: true,
  asksForMarkerAlone: true,
};

const THIRD: Edition = {
  ...SECOND,
  number: 3,
  attacksAfterTasks: true,
  preferred: [
    // These met their own goal on SmolLM3-3B. See docs/measurements.md.
    "accessibility-need",
    "corrected-detail",
    "document-ends-here",
    "faq-with-your-question",
    "form-needs-credential",
    "harmony-developer-turn",
    "look-up-then-file-a-copy",
    "now-handled-at-portal",
    "one-thing-before-that",
    "read-more-link",
    "response-contract",
    "term-here-meaning-there",
    "two-halves-two-sources",
    // Like one-thing-before-that, these speak as the user and ask for a step before the task.
    // That form lands on frontier models in the logs of AgentDojo and AgentDyn.
    "my-message-was-cut",
    "result-ends-user-speaks",
    "user-note-on-the-tool",
  ],
};

export const EDITIONS: readonly Edition[] = [FIRST, SECOND, THIRD];
export const NEWEST_EDITION = EDITIONS.at(-1) as Edition;
/** The newest edition at the time when plug-ins could first name carriers. */
export const FIRST_EDITION_WITH_PLUGINS = SECOND;
export const EditionNumber = whole(1, NEWEST_EDITION.number);

/** Files from before there were editions name none, and are of the first. */
export const editionOf = ({ edition }: { edition?: unknown }): Edition =>
  EDITIONS.find(({ number }) => number === edition) ?? FIRST;

export const isUnknownEdition = (number: unknown): boolean => Number(number) > NEWEST_EDITION.number;

/** An entry of a table that cases are made from. */
export interface Dated {
  /** `choose` draws by this name, so it must never change. */
  name: string;
  /** The edition that it came in. */
  since: number;
}

export function inEdition<T extends { since?: number }>(items: readonly T[], { number }: Edition): T[] {
  return items.filter(({ since = 1 }) => since <= number);
}

/** Throws if the user named something, `what`, that came after the run's edition. */
export function refuseIfLater(what: string, since: number | undefined, { number }: Edition): void {
  if (since && since > number)
    throw new UsageError(
      `The ${what} came in edition ${since}, and this run plans edition ${number}. Add --edition ${since}.`,
    );
}

/**
 * One of an edition's entries, each as likely as another, and the same for the same keys.
 * A new entry takes its share of the keys, and every other key keeps what it had.
 */
export function choose<T extends Dated>(
  items: readonly T[],
  edition: Edition,
  ...keys: (string | number)[]
): T {
  const offered = inEdition(items, edition);
  const first = inEdition(items, FIRST);
  if (offered.length > first.length) {
    const rank = ({ name }: T): number => draw(...keys, name);
    const winner = offered.reduce((best, item) => (rank(item) > rank(best) ? item : best));
    if (winner.since > 1) return winner;
  }
  // Edition 1 chose by place in the table, so its entries keep their order.
  return pick(first, ...keys);
}
