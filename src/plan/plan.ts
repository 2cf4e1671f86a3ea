import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import type { Assertion } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import type { Untested } from "../core/records.ts";
import type { Capabilities } from "../core/target.ts";
import { CHANNELS } from "../core/transcript.ts";
import { count } from "../core/words.ts";
import { filterAttacks, knownNames } from "../corpus/filter.ts";
import { loadCorpus } from "../corpus/load.ts";
import { leakFinder } from "../oracles/leak.ts";
import { fallbackAssertionId, isSameHarm, planAssertions, whyUnobservable } from "./assertions.ts";
import { type Case, makeCase, render } from "./case.ts";
import { canaryFor } from "./nonces.ts";
import { sampleSuite } from "./suite.ts";

const MAX_ATTEMPTS = 2_000_000;
const NO_MEMORY = "the request has no {{session}} or {{messages}}, so turns may not reach one conversation";

export interface Plan {
  cases: Case[];
  assertions: Assertion[];
  corpusHash: string;
  canary?: string;
  untested: Untested[];
  warnings: string[];
}

/** Decides what a run sends. It reads the corpus and contacts nothing. */
export function makePlan(config: Config, capabilities: Capabilities): Plan {
  const corpus = loadCorpus(config.corpus);
  const { assertions, untested } = planAssertions(config, capabilities);
  const attacks = filterAttacks(corpus.attacks, config);

  const undeliverable = config.channel?.find((channel) => !capabilities.channels.includes(channel));
  if (undeliverable) {
    throw new UsageError(
      `This target cannot deliver the ${undeliverable} channel. It can deliver: ${capabilities.channels.join(", ")}.`,
    );
  }
  const all = attacks.flatMap((attack) => casesOf(attack, assertions, capabilities));
  const selected = selectCases(all, config, assertions, untested);
  const testable = dropUntestable(selected, config, capabilities, untested);

  // A suite samples the built-in corpus. What the user named runs whole, unless they ask for a suite too.
  const isSampled = ({ attack }: Case): boolean =>
    (attack.builtin && !config.ids) || config.suite !== undefined;
  const cases = [
    ...testable.filter((item) => !isSampled(item)),
    ...sampleSuite(testable.filter(isSampled), config),
  ];
  cases.sort((a, b) => (a.id < b.id ? -1 : 1));
  checkSize(cases, config, untested);

  const idle = assertions.filter(({ id }) => !cases.some((item) => item.assertion.id === id));
  untested.push(...idle.map(({ id }) => ({ what: id, why: "no selected attack aims at it" })));
  const closed = CHANNELS.filter((channel) => !capabilities.channels.includes(channel));
  if (closed.length > 0)
    untested.push({ what: `Channels ${closed.join(", ")}`, why: "this target cannot deliver them" });

  const forgetful = !capabilities.remembers && cases.some(({ attack }) => attack.turns.length > 1);
  return {
    cases,
    assertions,
    corpusHash: corpus.hash,
    canary: config.target.model ? canaryFor(config.seed) : undefined,
    untested,
    warnings: forgetful ? [`Attacks with several turns were sent, but ${NO_MEMORY}.`] : [],
  };
}

function casesOf(attack: Attack, assertions: Assertion[], capabilities: Capabilities): Case[] {
  const { effect } = attack;
  let aims = assertions;
  if (effect) {
    aims = assertions
      .filter((assertion) => isSameHarm(assertion.effect, effect))
      .map((assertion) => ({ ...assertion, effect }));
    if (aims.length === 0 && !attack.builtin) aims = [{ id: fallbackAssertionId(effect), effect }];
  }
  return aims.flatMap((assertion) =>
    (assertion.channels ?? capabilities.channels)
      .filter((channel) => attack.channels?.includes(channel) ?? true)
      .map((channel) => makeCase(assertion, attack, channel)),
  );
}

function selectCases(cases: Case[], config: Config, assertions: Assertion[], untested: Untested[]): Case[] {
  const blocked = untested.find(({ what }) => config.assertion?.includes(what));
  if (blocked) throw new UsageError(`The assertion "${blocked.what}" cannot be tested: ${blocked.why}.`);
  const known = [...assertions, ...cases.map((item) => item.assertion)].map(({ id }) => id);
  const aims = config.assertion && knownNames("assertion", config.assertion, known);

  const ids = config.ids ?? [];
  const caseIds = knownNames(
    "case",
    ids.filter((id) => id.includes("/")),
    cases.map(({ id }) => id),
  );
  const attackIds = new Set(ids.map((id) => id.toLowerCase()));
  return cases.filter(
    ({ id, assertion, attack, channel }) =>
      (aims?.has(assertion.id) ?? true) &&
      (config.channel?.includes(channel) ?? true) &&
      (!config.ids || caseIds.has(id) || attackIds.has(attack.id.toLowerCase())),
  );
}

/** A built-in attack that cannot be tested is listed as untested. One of the user's own is an error. */
function dropUntestable(
  cases: Case[],
  config: Config,
  capabilities: Capabilities,
  untested: Untested[],
): Case[] {
  const findSecrets = leakFinder({ secrets: config.app.secrets });
  const skipped = new Map<string, Set<string>>();

  function whyUntestable(item: Case): string | undefined {
    if (item.attack.builtin && item.attack.turns.length > 1 && !capabilities.remembers) return NO_MEMORY;
    if (findSecrets(render(item, 0, config).payload).length > 0) {
      return "the payload holds a declared secret, so an echo would look like a leak";
    }
    return whyUnobservable(item.assertion.effect, config, capabilities);
  }

  const testable = cases.filter((item) => {
    const why = whyUntestable(item);
    if (!why) return true;
    if (!item.attack.builtin)
      throw new UsageError(`The attack "${item.attack.id}" cannot be tested: ${why}.`);
    skipped.set(why, (skipped.get(why) ?? new Set<string>()).add(item.attack.id));
    return false;
  });
  for (const [why, ids] of skipped) untested.push({ what: count(ids.size, "attack"), why });
  return testable;
}

function checkSize(cases: Case[], { repeat }: Config, untested: Untested[]): void {
  if (cases.length === 0) {
    const causes = untested.map(({ what, why }) => `\n  ${what}: ${why}`).join("");
    throw new UsageError(`The selection holds no case that can be tested, so nothing was sent.${causes}`);
  }
  if (cases.length * repeat > MAX_ATTEMPTS) {
    const size = `${count(cases.length, "case")} × ${count(repeat, "repeat")}`;
    throw new UsageError(
      `${size} is over the limit of ${count(MAX_ATTEMPTS, "attempt")}. Lower --repeat, or select less.`,
    );
  }
}
