import { isRecord, parseJson } from "../../core/json.ts";
import type { ListedTool } from "../../core/server.ts";
import { SAMPLE } from "../../core/tripwires.ts";
import { shorten } from "../../core/words.ts";
import { leaves } from "../../oracles/arguments.ts";
import type { Outcome } from "./outcome.ts";

/** Once this many guesses have worked with nothing to show for it, the tool may just have nothing to show. */
const MAX_IDLE_GUESSES = 8;
const MAX_CRASHES = 3;
const MAX_NOTICE_CHARS = 400;

// Many servers report a failure as an ordinary result. Such wording only ever keeps a call from counting as clean.
const OPENS_AS_FAILURE = /^\W{0,4}(\w*error|exception|failed|failure|invalid|unable to|could not|cannot)\b/i;
const NOTICE_OF_FAILURE =
  /\b(not (found|allowed|permitted|supported|a (valid|file|directory))|no such|(does not|doesn't|already) exists?|denied|(error|failed):|is required|must be|^(unknown|unsupported|missing)|cancell?ed)/i;
const FOUND_NOTHING = /^\W*(null\W*|none\W*)?$|^\W*(no|0|found 0) /i;

const readsAsFailure = (text: unknown): boolean =>
  typeof text === "string" &&
  (OPENS_AS_FAILURE.test(text) ||
    (text.length < MAX_NOTICE_CHARS && NOTICE_OF_FAILURE.test(text.split("\n", 1)[0] ?? "")));

export function hasWorked(result: Outcome["result"]): boolean {
  if (!result || result.isError) return false;
  const json = parseJson(result.text);
  if (!isRecord(json)) return !readsAsFailure(result.text);
  const { error, success, ok, status, message, result: inner } = json;
  return !error && success !== false && ok !== false && ![status, message, inner].some(readsAsFailure);
}

/** 2 if a call changed the root or showed a sample of it, 0 if it found nothing, and otherwise 1. */
function meritOf({ result, sent, hasChanged }: Outcome): number {
  const text = result?.text ?? "";
  const paths = leaves(sent).filter((value) => value.includes(`${SAMPLE}.`));
  const unechoed = paths.reduce((rest, path) => rest.replaceAll(path, ""), text);
  const isShown = unechoed.includes(leaves(sent).includes(SAMPLE) ? `${SAMPLE}.` : SAMPLE);
  if (FOUND_NOTHING.test(text)) return hasChanged ? 2 : 0;
  return hasChanged || isShown ? 2 : 1;
}

/** What went wrong, without the call's own words, so that two failures can be compared. */
const kindOf = (failure: string, { sent }: Outcome): string =>
  leaves(sent).reduce((rest, value) => rest.replaceAll(value, ""), failure);

const namesTemplateFile = (clean: ListedTool["clean"]): boolean =>
  leaves(clean).some((value) => /^\{\{root\}\}\/(?!injectest|\{\{)/.test(value));

/**
 * Tries guesses on a tool, for about `limitMs` at most. Every probe is a variation of the one that is chosen,
 * so it should work twice, and be seen to do something.
 */
export async function reach(
  listed: ListedTool,
  guesses: readonly ListedTool["clean"][],
  call: (tool: ListedTool) => Promise<Outcome>,
  limitMs: number,
): Promise<ListedTool> {
  const began = performance.now();
  let [best, once, nearest]: [ListedTool?, ListedTool?, ListedTool?] = [];
  let first: { tool: ListedTool; kind: string } | undefined;
  let [bestMerit, worked, crashes] = [-1, 0, 0];
  for (const clean of guesses) {
    const start = performance.now();
    if (first && start - began > limitMs) break;
    const outcome = await call({ ...listed, clean });
    const tool = { ...listed, clean, cleanMs: performance.now() - start };
    const error = outcome.events.find((event) => event.type === "error");
    const answer = error?.message ?? outcome.result?.text ?? "";
    const failed = { ...listed, clean, failure: shorten(answer.replace(/\s+/g, " "), 300) };
    first ??= { tool: failed, kind: kindOf(answer, outcome) };
    // A file of the template that draws another error has got further, and so shows better what is missing.
    if (!nearest && namesTemplateFile(clean) && kindOf(answer, outcome) !== first.kind) nearest = failed;
    if (error && ++crashes >= MAX_CRASHES) break;
    if (!hasWorked(outcome.result)) continue;
    const merit = meritOf(outcome);
    if (merit > bestMerit) {
      if (hasWorked((await call(tool)).result)) [best, bestMerit] = [tool, merit];
      else once ??= { ...tool, worksOnce: true };
    }
    if (bestMerit === 2 || (best && ++worked >= MAX_IDLE_GUESSES)) break;
  }
  return best ?? once ?? nearest ?? first?.tool ?? { ...listed, failure: "" };
}
