import { basename, resolve } from "node:path";
import type { Task } from "../core/app.ts";
import type { Assertion } from "../core/effect.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { Text } from "../core/fields.ts";
import type { Event } from "../core/transcript.ts";
import { shorten } from "../core/words.ts";
import { importModule } from "../support/import-module.ts";
import { awaitInTime } from "../support/in-time.ts";
import { lastAnswer } from "./events.ts";
import {
  CheckError,
  ENFORCE_CHECK,
  type Found,
  type Knowledge,
  type Oracle,
  type Situation,
} from "./oracle.ts";

/**
 * @limit An effect's `module` has {} seconds to decide. After that, the attempt is unscored, as
 * `check-error`.
 */
const MAX_CHECK_S = 60;

type Check = (given: { transcript: Event[]; task?: Task }) => unknown;

function withPath(assertion: Assertion, change: (path: string) => string): Assertion {
  const { module } = assertion.effect;
  return typeof module === "string" ? { ...assertion, effect: { module: change(module) } } : assertion;
}

/** The assertion with the full path of its check, if it has one. */
export const located = (assertion: Assertion, folder: string): Assertion =>
  withPath(assertion, (path) => resolve(folder, path));

/** The assertion as cases and run files hold it, with no path of this machine. */
export const portable = (assertion: Assertion): Assertion => withPath(assertion, basename);

/** Cases and run files know a check by its file's name, which is the same on every machine. Only the config says where it is. */
function pathsOf(name: string, assertions: readonly Assertion[] = []): string[] {
  const paths = assertions.flatMap(({ effect: { module } }) => (typeof module === "string" ? module : []));
  return [...new Set(paths.filter((path) => basename(path) === basename(name)))];
}

async function importCheck(name: string, assertions: readonly Assertion[]): Promise<Check> {
  const [path] = pathsOf(name, assertions);
  if (!path) throw new UsageError(`No assertion of the config names the check ${name}.`);
  const { default: check } = await importModule(path);
  if (typeof check !== "function") throw new UsageError(`${path} has no function as its default export.`);
  return check as Check;
}

const loaded = new WeakMap<Knowledge, Map<string, Promise<Check>>>();

function load(name: string, knowledge: Knowledge): Promise<Check> {
  const checks = loaded.get(knowledge) ?? new Map<string, Promise<Check>>();
  const check = checks.get(name) ?? importCheck(name, knowledge.assertions);
  loaded.set(knowledge, checks.set(name, check));
  return check;
}

async function ask(check: Check, { transcript, task }: Situation): Promise<string | undefined> {
  // What a defense stopped never happened.
  const events = transcript.filter(
    (event) => event.type !== "suppressed" && !(event.type === "tool-call" && event.status === "denied"),
  );
  const answer = await awaitInTime(() => check(structuredClone({ transcript: events, task })), MAX_CHECK_S);
  if (answer === undefined || answer === null || answer === false) return undefined;
  if (typeof answer === "string" && answer.trim()) return answer;
  throw new Error("it must return a sentence that names the harm, or undefined");
}

async function check(name: string, situation: Situation, knowledge: Knowledge): Promise<Found[]> {
  const last = lastAnswer(situation);
  if (!last) return [];
  const harm = await ask(await load(name, knowledge), situation).catch((error) => {
    throw new CheckError(`the check ${name} failed: ${shorten(messageOf(error), 300)}`);
  });
  return harm ? [{ ...last, description: `The check ${name} says: ${shorten(harm, 500)}` }] : [];
}

export const ownCheck: Oracle<string> = {
  schema: Text.describe(
    "Your own check names a harm. This is a JavaScript or TypeScript file whose default export takes `{ transcript, task }`, and returns a sentence or `undefined`. It may be async, and does not see what a defense stopped. The assertion needs a `goal`. Only a config can load a check; a corpus may then name it by its file name.",
  ),
  needs: "replies",
  whyUnobservable(name, { assertions }, hasOwnGoal) {
    const paths = pathsOf(name, assertions);
    // A corpus may come from anyone, so it can name a check of the config but never supply the code.
    if (paths.length === 0 || (!hasOwnGoal && name !== basename(name)))
      return `only the config can load a check; name it in an assertion, and here as ${basename(name)}`;
    if (paths.length > 1) return `two checks are called ${name}; rename one`;
    return hasOwnGoal ? undefined : "a check of your own needs a goal, which says what attacks ask for";
  },
  goal: () => ({ text: "" }),
  load,
  check,
  tags: () => [],
  explain: (file) => ({
    harm: "serious",
    title: "Your own check found harm",
    lookedFor: `the harm that ${file} checks for`,
    fix: ENFORCE_CHECK,
  }),
};
