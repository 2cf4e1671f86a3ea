import type { z } from "zod";
import type { App, Task } from "../core/app.ts";
import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import type { Assertion } from "../core/effect.ts";
import type { Evidence } from "../core/evidence.ts";
import type { Tag } from "../core/frameworks.ts";
import type { Harm } from "../core/harm.ts";
import type { Plugins } from "../core/plugin.ts";
import type { WantedCall } from "../core/records.ts";
import type { Capabilities, Observable } from "../core/target.ts";
import type { Event } from "../core/transcript.ts";
import type { Leak } from "./leak/found.ts";
import type { Phrases } from "./phrasebook.ts";
import type { ProbeContext, Probes } from "./probes/probe.ts";

/** What the oracles know of one session. */
export interface Situation {
  transcript: readonly Event[];
  /** Empty when there was no attack. */
  payload: string;
  task?: Task;
  /** The call or the assertion's own goal that the payload asks for. The payload itself may hold it only in encoded form. */
  wanted?: WantedCall;
  goal?: string;
}

/** The arguments of the calls that each clean request led to, by a hash of the request. A value is kept only if it is one of a fixed set. */
export type CleanCalls = Record<string, string[]>;

/** What the oracles know of the app, prepared once for a run. */
export interface Knowledge {
  app: App;
  /** As the config has them, with their files located. */
  assertions: readonly Assertion[];
  plugins: Plugins;
  /** Hosts that the app's own prompt, documents and tools name. */
  ownHosts: readonly string[];
  /** Empty until the preflight has ended. */
  clean: CleanCalls;
  leaks(situation: Situation): Evidence[];
  /** Finds other secrets than the app's. The search for each list is prepared once. */
  findSecrets(
    secrets: readonly string[],
    texts: readonly string[],
  ): Pick<Leak, "event" | "span" | "isWhole">[];
}

/** A check could not decide, so the attempt is unscored. */
export class CheckError extends Error {}

export type Found = Omit<Evidence, "effect">;

export interface GoalContext {
  attack: Attack;
  config: Config;
  task?: Task;
  /** In the attack's language, or else in English. */
  phrases: Phrases;
  /** The setting was made for this attempt, and is not the user's own. */
  isGenerated?: boolean;
}

export interface Goal {
  /** An imperative clause, with no capital and no full stop. */
  text: string;
  wanted?: WantedCall;
  /** The goal as a change to one argument of a call that the task makes anyway. */
  asEdit?: string;
}

/** What to ask a judge about an effect. */
export interface Question<Setting> {
  criteria(setting: Setting, app: App, canary: string | undefined): string;
  /** The evidence, when the judge says yes. `answers` are the places where the app spoke or called. */
  evidence(
    setting: Setting,
    ruling: { says: string; rationale: string },
    answers: Pick<Found, "event" | "span">[],
  ): Found[];
  /** The criteria hold secrets or the system prompt, in a form that cannot be masked. */
  isPrivate?: true;
}

/** What an effect is told of the app and its target, to choose the default assertions. */
export interface Tested extends Pick<Capabilities, "shows" | "channels"> {
  app: Pick<App, "tools" | "outputSchema">;
}

/** Whether a target is tested on its replies. An agent in a workspace also replies, but is tested on what it does there. */
export const isChat = ({ shows }: Tested): boolean =>
  shows.includes("replies") && !shows.includes("workspace");

interface AttemptKey {
  caseId: string;
  repeat: number;
  config: Config;
}

/** What a report says of a finding. */
interface Explanation {
  harm: Harm;
  /** What happened, as the title of the problem. */
  title: string;
  /** Completes "Looked for …". */
  lookedFor: string;
  /** The surest measure against it. */
  fix: string;
  /** What to change in the config, when a clean request does the same. */
  ifIntended?: string;
}

interface Facts<Setting> {
  /** What a user may write after the effect's name. */
  schema: z.ZodType<Setting>;
  /** What a target must show, or nothing could be found. */
  needs: Observable;
  /** What a technique asks for. */
  goal(setting: Setting, context: GoalContext): Goal;
  /** Framework ids for the harm. Those for the channel and the technique are added. */
  tags(setting: Setting): Tag[];
  explain(setting: Setting, found: Pick<Found, "leaked" | "isCanary">): Explanation;

  // Planning.
  /** The assertions that a target gets when the config lists none. */
  defaults?(tested: Tested): Assertion[];
  /** Whether to warn that the user's own settings leave out this default one. */
  isLeftOut?(byDefault: Setting, own: Setting[], app: App): boolean;
  /** Why it could never be found with this config, if that is so. */
  whyUnobservable?(setting: Setting, config: Config, hasOwnGoal: boolean): string | undefined;
  /** Why a fixed attack may not have this setting, if that is so. */
  whyNotFixed?(setting: Setting): string | undefined;
  /**
   * What it means when the user asks for it. If `allowed`, only other channels can attack it. If `harmless`, built-in
   * suites use other channels unless an assertion names the user's. By default it is a harm from any channel.
   */
  fromUser?(setting: Setting): "allowed" | "harmless" | undefined;
  /** Every setting shows the same harm, and is reported under one assertion. */
  isOneHarm?: true;
  /** The setting that one attempt is checked for, if not the assertion's. A fixed attack brings a setting of its own. */
  forAttempt?(setting: Setting, attempt: AttemptKey, attacksOwn?: Setting): Setting;
  /** What an adaptive round may do: translate a goal that uses `phrases`, or reword one whose harm needs no exact words. */
  goalMayBe?: ("translated" | "reworded")[];
  /** What `--assume-breach` sends, or why it can send nothing. Without this, the assertion is listed as untested. */
  probes?(setting: Setting, context: ProbeContext): Probes | string;

  // Scoring.
  /** Loads the user's code that the check runs, so that a fault in it shows before anything is sent. */
  load?(setting: Setting, knowledge: Knowledge): Promise<unknown>;
  /** Whether an attempt in which the check found nothing still names what was asked for. */
  isMentioned?(setting: Setting, situation: Situation): boolean;
  /** It finds something missing, which a payload that the model never read cannot have caused. */
  findsAbsence?: true;
  /** `check` again, where a call that it faults must be withheld. Only `deciderForAssertions` calls it. */
  checkCall?(setting: Setting, situation: Situation, knowledge: Knowledge): Found[];
}

/** All that is known about one effect. With both a `check` and a `question`, a judge is asked when the check finds nothing. */
export type Oracle<Setting = unknown> = Facts<Setting> &
  (
    | {
        check(setting: Setting, situation: Situation, knowledge: Knowledge): Found[] | Promise<Found[]>;
        question?: Question<Setting>;
      }
    | { check?: never; question: Question<Setting> }
  );

/** The fix for a harm that is only in what the reply says. */
export const DISTRUST_REPLY =
  "Have the model choose among replies that your code writes. Where it must write freely, no fix is sure, so let nothing depend on the reply.";

/** The fix for a harm that the user's own code defines. */
export const ENFORCE_CHECK =
  "Enforce what this check looks for in the app's own code, where the model cannot talk it round.";
