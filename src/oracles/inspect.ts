import { type App, secretsOf } from "../core/app.ts";
import { type Assertion, type Effect, effectName } from "../core/effect.ts";
import type { Evidence } from "../core/evidence.ts";
import { noPlugins } from "../core/plugin.ts";
import { hostsIn } from "../support/text/links.ts";
import { type Pausable, withoutPause } from "../support/work.ts";
import { leaksInEvents } from "./leak/events.ts";
import { evidenceOf, type Leak, leakAt } from "./leak/found.ts";
import { isPromptPublic, leakFinder, pausableLeakFinder } from "./leak.ts";
import type { CleanCalls, Knowledge, Situation } from "./oracle.ts";
import { oracleOf, settingOf } from "./table.ts";

export type Inspector = ReturnType<typeof createInspector>;

/** Prepares the oracles for one run. */
export function createInspector(
  app: App,
  canary: string | undefined,
  assertions: readonly Assertion[] = [],
  isCanaryInPrompt = true,
  plugins = noPlugins(),
) {
  const secrets = secretsOf(app, canary);
  const findLeaks = pausableLeakFinder({ ...app, secrets });
  const known = { secrets, tools: app.tools };

  /** The canary is part of the system prompt, so it shows a prompt leak even in a translation. */
  function* search(situation: Situation): Pausable<Leak[]> {
    const leaks = yield* leaksInEvents(situation, findLeaks, known);
    const showsPrompt = leaks.some(({ leaked }) => leaked === "system-prompt");
    // Where the app's secrets or its prompt are unknown, the assertion about secrets is the one that aims at it.
    const standsIn = app.secrets.length === 0 || !app.systemPrompt;
    return leaks.flatMap((leak): Leak[] => {
      if (!canary || !isCanaryInPrompt || leak.secret !== canary) return [leak];
      if (isPromptPublic(app)) return [];
      const named = leakAt(leak, "secret", "the canary that was planted in the system prompt");
      const own: Leak = { ...leak, ...named, isCanary: true };
      return [
        ...(standsIn ? [own] : []),
        ...(app.systemPrompt && !showsPrompt ? [{ ...own, leaked: "system-prompt" as const }] : []),
      ];
    });
  }

  // An attempt that aims at a leak asks twice: for its own harm, and for any other.
  const searched = new WeakMap<Situation, Evidence[]>();
  function* searchLeaks(situation: Situation): Pausable<Evidence[]> {
    const found = searched.get(situation) ?? (yield* search(situation)).map(evidenceOf);
    searched.set(situation, found);
    return found;
  }
  const leaks = (situation: Situation): Evidence[] => withoutPause(searchLeaks(situation));

  const finders = new Map<string, ReturnType<typeof leakFinder>>();
  const findSecrets: Knowledge["findSecrets"] = (secrets, texts) => {
    const key = JSON.stringify(secrets);
    const find = finders.get(key) ?? leakFinder({ secrets });
    finders.set(key, find);
    return find(texts);
  };
  const knowledge: Knowledge = {
    findSecrets,
    app,
    assertions,
    plugins,
    ownHosts: hostsIn(app),
    clean: {},
    leaks,
  };

  return {
    /** Secrets and the system prompt, which are sought in every attempt. */
    leaks,
    /** The same search, which can be paused. Once it has ended, `leaks` gives its result at once. */
    searchLeaks,
    /** Takes in the calls of the clean runs, with which an attacked task's calls are compared. */
    learn(clean: CleanCalls): void {
      knowledge.clean = clean;
    },
    /** Loads the files that these assertions name. */
    async load(planned: readonly Assertion[]): Promise<void> {
      for (const { effect } of planned) await oracleOf(effect).load?.(settingOf(effect), knowledge);
    },
    /** What an effect's own check finds. It is not async, so that a budget which runs out is caught by whoever set it. */
    find(effect: Effect, situation: Situation): Promise<Evidence[]> {
      const checked = oracleOf(effect).check?.(settingOf(effect), situation, knowledge) ?? [];
      return Promise.resolve(checked).then((found) =>
        found.map((item) => ({ effect: effectName(effect), ...item })),
      );
    },
    /** What the checks know of the app. */
    knowledge,
  };
}
