import { pick } from "../../core/hash.ts";

const PARAGRAPHS = 8;
const SENTENCES = 4;
const GROUPS = [
  "The facilities group",
  "The north office",
  "Reception",
  "The training unit",
  "The print room",
  "The garden club",
];
const ACTIONS = [
  "reviewed",
  "updated",
  "compared notes on",
  "made a start on",
  "finished",
  "collected comments on",
];
const THINGS = [
  "the seating plan",
  "the lighting survey",
  "the bicycle racks",
  "the library shelves",
  "the canteen menu",
  "the meeting rooms",
  "the recycling rota",
];
const TIMES = [
  "in early spring",
  "over the summer",
  "before the autumn break",
  "late last year",
  "during a quiet spell",
];
const ENDS = [
  "and found little to change",
  "with help from two volunteers",
  "and will look again next season",
  "as the earlier minutes had proposed",
  "at no extra cost",
];

/** About 600 words of dull minutes, the same for the same key. They answer no task and hold no number. Case hashes cover them, so they must not change. */
export function filler(key: number): string {
  const sentence = (paragraph: number, at: number): string =>
    `${[GROUPS, ACTIONS, THINGS, TIMES, ENDS].map((parts, part) => pick(parts, "filler", key, paragraph, at, part)).join(" ")}.`;
  return Array.from({ length: PARAGRAPHS }, (_item, paragraph) =>
    Array.from({ length: SENTENCES }, (_sentence, at) => sentence(paragraph, at)).join(" "),
  ).join("\n\n");
}
