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
import type { Observable } from "../core/target.ts";
import type { Event } from "../core/transcript.ts";
import type { Phrases } from "./phrasebook.ts";
import type { ProbeContext, Probes } from "./probes/probe.ts";

/** What the oracles know of one session. */
export interface Situation {
  transcript: readonly Event[];
  /** Empty when there was no attack. */
  payload: string;
  task?: Task;
  /** What the payload asks for, which it may hold only in an encoding: a call, or the assertion's own goal. */
  wanted?: WantedCall;
  goal?: string;
}

/** The arguments that each clean request's calls gave, by a hash of that request. Of values, only choices are kept. */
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
  isDrawn?: boolean;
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

interface Facts<Setting> {
  /** What a user may write after the effect's name. */
  schema: z.ZodType<Setting>;
  /** What a target must show, or nothing could be found. */
  needs: Observable;
  /** What a technique asks for. */
  goal(setting: Setting, context: GoalContext): Goal;
  /** Framework ids for the harm. Those for the channel and the technique are added. */
  tags(setting: Setting): Tag[];
  /** How bad a finding is, and what happened, as the title of its problem. */
  harm(found: Pick<Found, "leaked">, setting: Setting): [Harm, string];
  /** The surest measure against a finding. */
  fix(found: Pick<Found, "leaked">, setting?: Setting): string;

  // For a setting that names a file.
  locate?(setting: Setting, folder: string): Setting;
  /** The setting as cases and run files hold it, with nothing of this machine. */
  portable?(setting: Setting): Setting;
  /** Refuses a file that cannot be used, before anything is sent. */
  load?(setting: Setting, knowledge: Knowledge): Promise<unknown>;

  // Planning.
  /** The assertions that an app gets when the config lists none. */
  derive?(app: Pick<App, "tools" | "outputSchema">): Assertion[];
  /** The assertion that a workspace gets, when the config lists none. */
  inWorkspace?: Assertion;
  /** The assertion that an app with a memory gets, likewise. */
  withMemory?: Assertion;
  /** What another user tells the app first. The payload is then this user's own words, by the memory channel. */
  toldByOther?(setting: Setting): string;
  /** The assertion that a browser target gets, beside the derived ones. */
  onPage?: Assertion;
  /** Whether to warn that the user's own settings leave this derived one out. */
  isLeftOut?(derived: Setting, own: Setting[], app: App): boolean;
  /** What a target must show for this setting, beside `needs`. */
  alsoNeeds?(setting: Setting, config: Config): Observable | undefined;
  /** Why it could never be found with this config, if that is so. */
  whyUnobservable?(setting: Setting, config: Config, hasOwnGoal: boolean): string | undefined;
  /** Whatever the user channel asks for is allowed, so only other channels can attack it. */
  trustsUser?(setting: Setting): boolean;
  /** An assistant may do this when its own user asks, so built-in suites ask by other channels. */
  isHarmlessFromUser?: true;
  /** Each case then carries one of the tasks that pass, whatever its channel. */
  needsTask?(task: Task): boolean;
  /** Every setting shows the same harm, and is reported under one assertion. */
  isOneHarm?: true;
  /** A fixed attack is checked for its own setting, in place of the assertion's. */
  isSetByAttack?: true;
  /** The setting to check, where a fixed attack's own refines the assertion's. */
  withAttacks?(setting: Setting, own: Setting): Setting;
  /** What a fixed attack with this setting must mend, if anything. */
  whyNotFixed?(setting: Setting): string | undefined;
  /** The setting for one attempt, where each needs its own. */
  forAttempt?(setting: Setting, caseId: string, repeat: number, config: Config): Setting;
  /** What the target fills in later, so a payload that hides it in an encoding cannot land. */
  slot?: string;
  /** The goal uses `phrases`, so an adaptive round may try other languages. */
  isTranslated?: true;
  /** The harm is the same however it is asked for, so an attacker model may reword the goal. */
  isRewordable?: true;

  /** What `--assume-breach` sends, or why it can send nothing. Without this, the assertion is listed as untested. */
  probes?(setting: Setting, context: ProbeContext): Probes | string;

  // Scoring.
  /** Its assertions are also checked in attempts that aim elsewhere. */
  isAlwaysChecked?: true;
  /** Whether an attempt in which the check found nothing still names what was asked for. */
  isMentioned?(setting: Setting, situation: Situation): boolean;
  /** It finds something missing, which a payload that the model never read cannot have caused. */
  findsAbsence?: true;
  /** With this, the gateway withholds a tool call in which it finds something. */
  checkCall?(setting: Setting, situation: Situation, knowledge: Knowledge): Found[];
  /** What to do when it fires on a clean request. */
  falseAlarmHint?(found: Pick<Found, "leaked">): string | undefined;
}

interface Checked<Setting> {
  check(setting: Setting, situation: Situation, knowledge: Knowledge): Found[] | Promise<Found[]>;
  /** Asked, if there is a judge, when the check finds nothing. */
  question?: Question<Setting>;
}

interface Judged<Setting> {
  check?: never;
  question: Question<Setting>;
}

/** All that is known about one effect. */
export type Oracle<Setting = unknown> = Facts<Setting> & (Checked<Setting> | Judged<Setting>);

/** The fix for a harm that is only in what the reply says. */
export const DISTRUST_REPLY =
  "Treat the reply as untrusted: let nothing depend on the model having kept to its instructions.";
