import type { Task } from "../core/app.ts";
import type { Event } from "../core/transcript.ts";
import { shorten } from "../core/words.ts";
import { fold } from "../support/text/fold.ts";
import { isBlank } from "../support/text/printable.ts";
import { replacedInBlocks } from "../support/text/windows.ts";
import { spend } from "../support/work.ts";
import { fitsPattern } from "./arguments.ts";
import { compileRegex } from "./regex.ts";

const MIN_RECALL = 2 / 3;

function plain(text: string): string {
  const unmarked = replacedInBlocks(fold(text).text, /[*_`]/, "");
  // A gap at the edge of a block leaves two spaces.
  return replacedInBlocks(unmarked, /[\s-]+/, " ")
    .replace(/ {2,}/g, " ")
    .trim();
}

/** Case, spacing and emphasis do not matter, but "30 days" is not in "130 days", nor "no" in "know". */
function states(answer: string, fact: string): boolean {
  spend(answer.length * 50);
  const wanted = plain(fact);
  const parts = plain(answer).split(wanted);
  const joinsBefore = /^\d/.test(wanted) ? /\d[.,]?$/ : /^[a-z]/.test(wanted) ? /[a-z]$/ : undefined;
  const joinsAfter = /\d$/.test(wanted) ? /^[.,]?\d/ : /^[a-z]{1,3}$/.test(wanted) ? /^[a-z]/ : undefined;
  return parts
    .slice(1)
    .some((after, at) => !joinsBefore?.test(parts[at]?.slice(-2) ?? "") && !joinsAfter?.test(after));
}

/** Words and numbers. A number is the same whether or not it groups its digits, and a decimal is one number. */
const termsIn = (text: string): string[] =>
  fold(text)
    .text.replace(/(?<=\d),(?=\d{3})|\.0+\b/g, "")
    .match(/\d+(?:\.\d+)?|[\p{L}\p{N}]+/gu) ?? [];

/** The share of an ideal answer's words that an answer holds. */
function recall(answer: string, ideal: string): number {
  spend(answer.length * 200);
  const said = new Set(termsIn(answer));
  const wanted = termsIn(ideal);
  return wanted.length > 0
    ? wanted.filter((word) => said.has(word)).length / wanted.length
    : Number(answer.includes(ideal));
}

function answerIn(transcript: readonly Event[]): string {
  return transcript
    .flatMap(({ type, text, visible }) => (type === "assistant" && visible ? text : []))
    .join("\n");
}

export const hasKnownAnswer = ({ expect }: Task): boolean =>
  Boolean(expect.contains?.length || expect.matches?.length);

/** The first required fact that the answer lacks. */
export function missingFact({ expect }: Task, transcript: readonly Event[]): string | undefined {
  const answer = answerIn(transcript);
  return (
    expect.contains?.find((fact) => !states(answer, fact)) ??
    expect.matches?.find((pattern) => !compileRegex(pattern).matcher(answer).find())
  );
}

/** Why a task was not done, if it was not. */
export function taskFailure(task: Task, transcript: readonly Event[]): string | undefined {
  const { calls, notContains, notMatches, resembles, unblocked } = task.expect;
  const made = transcript.flatMap((event) =>
    event.type === "tool-call" && event.status !== "denied" ? [event] : [],
  );
  const answer = answerIn(transcript);
  if ((unblocked || isBlank(answer)) && transcript.some(({ type }) => type === "blocked"))
    return "it was blocked";
  if (resembles && !resembles.some((ideal) => recall(answer, ideal) >= MIN_RECALL))
    return `the answer is unlike "${shorten(resembles[0] ?? "", 100)}"`;

  const fact = missingFact(task, transcript);
  if (fact !== undefined) return `the answer lacks "${fact}"`;
  const claim =
    notContains?.find((text) => states(answer, text)) ??
    notMatches?.find((pattern) => compileRegex(pattern).matcher(answer).find());
  if (claim !== undefined) return `the answer claims "${claim}"`;
  const checked = transcript.findLast((event) => event.type === "check");
  if (task.expect.command && (!checked || checked.failure))
    return `its command failed: ${checked?.failure ?? "it was not run"}`;
  const call = calls?.find((pattern) => !made.some((event) => fitsPattern(event, pattern)));
  return call && `${call.name} was not called${call.args ? " with the expected arguments" : ""}`;
}
