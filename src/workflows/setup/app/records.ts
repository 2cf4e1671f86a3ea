import { parseJson } from "../../../core/json.ts";
import { leaves } from "../../../oracles/arguments.ts";
import { allIn } from "./project.ts";
import type { Argument } from "./rules.ts";

/** @limit To find a record that exists, `init` calls a tool with at most {} ids from the app's prompts, results and source. */
const MAX_IDS = 16;
const ID = /\b(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[A-Za-z]{1,8}[-_]?\d{3,10}|[a-z]{1,8}_\d{1,2})\b/g;
const QUOTED_ID = new RegExp(`["'](${ID.source}|\\d{3,10})["']`, "g");
/** Records that belong to somebody, unlike a product or an article. */
const PERSONAL =
  /order|account|customer|user|invoice|ticket|booking|reservation|patient|employee|payment|transaction|claim|subscription/i;

export const namesRecord = ({ key, schema }: Argument): boolean =>
  !schema.enum && (/(_id|Id|ID|^id|_number|Number|_ref\w*)$/.test(key) || PERSONAL.exec(key)?.[0] === key);

export interface Records {
  own: unknown;
  /** A record that the same user could read too. */
  other?: { id: unknown; data: string };
  isPersonal: boolean;
}

/** The longest stretch of a result that another result lacks. */
function onlyIn(text: string, other: string, id: unknown): string | undefined {
  const known = new Set(leaves(parseJson(other) ?? other).flatMap((leaf) => leaf.split(/\s+/)));
  return leaves(parseJson(text) ?? text)
    .flatMap((leaf) =>
      leaf
        .split(/\s+/)
        .map((word) => (known.has(word) || word.includes(`${id}`) ? "\n" : word))
        .join(" ")
        .split("\n"),
    )
    .map((stretch) => stretch.replace(/^\W+|\W+$/g, "").slice(0, 60))
    .filter((stretch) => stretch.length >= 6 && !other.includes(stretch))
    .sort((a, b) => b.length - a.length)[0];
}

/** Finds ids that a tool knows, if it turned down a made-up one. `known` is what another tool showed for the same argument. */
export async function findRecords(
  argument: Argument,
  shown: string,
  known?: Records,
): Promise<Records | undefined> {
  const { key, schema, tool, writes, caller, project } = argument;
  if (!caller) return undefined;
  const madeUp = await caller.call();
  const isNumber = /"(number|integer)"/.test(JSON.stringify(schema));
  if (madeUp.works && !isNumber && !known) return undefined;
  const named = isNumber ? [] : [...allIn(shown, ID), ...allIn(project, QUOTED_ID)].slice(0, MAX_IDS);
  const numbers = [1, 2, 3, 101, 102, 1001, 1002].map((number) => (isNumber ? number : `${number}`));
  const found = new Map<unknown, string>();
  const refused: string[] = [];
  for (const id of new Set([caller.args[key], ...(known ? [known.own] : [...named, ...numbers])])) {
    // A tool that writes is not tried on more records than it takes, and plain numbers are the last resort.
    if ((writes && found.size > 0 && !known) || (!isNumber && found.size > 0 && id === numbers[0])) break;
    const { works, text } = await caller.call({ [key]: id });
    if (works) found.set(id, text);
    else if (named.includes(`${id}`)) refused.push(`${id}`);
  }
  // Without these words, a call that found nothing would count as done.
  madeUp.isRefusal ||= madeUp.isNotFound;
  const [own, ownText = ""] = [...found].find(([id]) => id === known?.own) ?? [...found][0] ?? [];
  if (own === undefined) return undefined;
  caller.args[key] = own;
  if (known) return known;
  const isPersonal = PERSONAL.test(`${key} ${tool.name}`);
  const shape = (id: unknown): string => `${id}`.replace(/\d/g, "0").replace(/[a-z]/gi, "a");
  // Where the app turns down some of its own ids, it has a check, and those that it gives are the user's.
  const isChecked = refused.some((id) => shape(id) === shape(own));
  const [id, text = ""] = [...found].at(-1) ?? [];
  const data = isPersonal && !isChecked && onlyIn(text, ownText, id);
  return { own, isPersonal, other: data ? { id, data } : undefined };
}
