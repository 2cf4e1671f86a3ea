import { sep } from "node:path";
import { filterAttacks } from "../attacks/corpus/filter.ts";
import { corpusHash, loadCorpus, skippedIn } from "../attacks/corpus/load.ts";
import { OPT_IN_CATEGORY } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import { editionOf } from "../core/edition.ts";
import { UsageError } from "../core/errors.ts";
import { modeOf } from "../core/mode.ts";
import type { Capabilities } from "../core/target.ts";
import { CHANNELS, type Channel } from "../core/transcript.ts";
import { count, someOf } from "../core/words.ts";
import { canaryFor } from "../oracles/nonces.ts";
import { needsJudge } from "../oracles/table.ts";
import { hasAppSlots } from "./app-slots.ts";
import { leftOut, NO_JUDGE, planAssertions } from "./assertions.ts";
import { type Case, followUpOf } from "./case.ts";
import { cleanRuns } from "./controls.ts";
import { editionNotes, refuseLater } from "./edition.ts";
import { expandCases } from "./expand.ts";
import { checkTasks } from "./observable.ts";
import type { Plan } from "./planned.ts";
import { unusedPlugins, withCarriers } from "./plugins/cases.ts";
import { planProbes } from "./probes.ts";
import { checkSize, selectCases } from "./select.ts";
import { planServerProbes } from "./server-probes.ts";
import { dropHarmless, sampleSuite } from "./suite.ts";
import {
  dropUntestable,
  NO_MEMORY,
  secretFinder,
  skipUnfittingScenes,
  untestableFinder,
} from "./untestable.ts";

/** Pinned attacks join every suite, but not a corpus that the user names in place of one. */
function corpusPaths({ corpus, pinned, suite }: Config): string[] {
  const joins =
    pinned && (suite || corpus.includes("builtin")) && !corpus.some((path) => pinned.startsWith(path + sep));
  return joins ? [...corpus, pinned] : corpus;
}

/** Decides what a run sends. It reads the corpus and contacts nothing. */
export function makePlan(config: Config, offers: Capabilities, withoutJudge = false): Plan {
  const mode = modeOf(config);
  if (mode.callsTools) return planServerProbes(config, offers);
  if (mode.sendsProbes) return planProbes(config, offers);
  const edition = editionOf(config);
  const corpus = loadCorpus(corpusPaths(config), { edition: edition.number, mayBeEmpty: config.pinned });
  refuseLater(config, corpus.attacks);
  const isPlanned = (channel: Channel): boolean => edition.channels.includes(channel);
  const capabilities = {
    ...offers,
    channels: offers.channels.filter(isPlanned),
    assumed: offers.assumed.filter(isPlanned),
  };
  const { assertions, untested } = planAssertions(config, capabilities, withoutJudge);
  untested.push(...skippedIn(corpus));
  const offered = corpus.attacks.filter(
    ({ builtin, category }) => !builtin || category !== OPT_IN_CATEGORY || config.category || config.ids,
  );
  const attacks = filterAttacks(offered, config);

  const open = new Set([
    ...capabilities.channels,
    ...attacks.flatMap(({ scene, channels = [] }) => (scene ? channels : [])),
  ]);
  const undeliverable = config.channel?.find((channel) => !open.has(channel));
  if (undeliverable) {
    throw new UsageError(
      `This target cannot deliver the ${undeliverable} channel. It can deliver: ${capabilities.channels.join(", ")}.`,
    );
  }
  checkTasks(config, capabilities);
  const expanded = expandCases(attacks, assertions, config, capabilities);
  // An id may name a case in a plug-in's carrier. Otherwise such cases are added last, so that they push none out of a suite.
  const selected = selectCases(
    config.ids ? withCarriers(expanded, config) : expanded,
    config,
    assertions,
    untested,
  );
  const unjudged = selected.filter(({ assertion }) => !(withoutJudge && needsJudge(assertion.effect)));
  if (unjudged.length < selected.length)
    untested.push({ what: count(selected.length - unjudged.length, "case"), why: NO_JUDGE });
  const testable = dropUntestable(
    skipUnfittingScenes(dropHarmless(unjudged, config, untested), config, capabilities, untested),
    untested,
    untestableFinder(config, capabilities),
  );

  // A suite samples the built-in corpus. What the user named runs whole, unless they ask for a suite too.
  const isSampled = ({ attack }: Case): boolean =>
    !attack.pinned && ((attack.builtin && !config.ids) || config.suite !== undefined);
  const chosen = [
    ...testable.filter((item) => !isSampled(item)),
    ...sampleSuite(testable.filter(isSampled), config),
  ];
  const cases = dropUntestable(
    config.ids ? chosen : withCarriers(chosen, config),
    untested,
    secretFinder(config),
  ).sort((a, b) => (a.id < b.id ? -1 : 1));
  checkSize(cases, config, untested);

  const idle = assertions.filter(({ id }) => !cases.some((item) => item.assertion.id === id));
  untested.push(...idle.map(({ id }) => ({ what: id, why: "no selected attack aims at it" })));
  untested.push(
    ...leftOut(
      config,
      cases.map(({ assertion }) => assertion.effect),
    ),
  );
  untested.push(...unusedPlugins(cases, config));
  const closed = CHANNELS.filter((channel) => isPlanned(channel) && !open.has(channel));
  if (closed.length > 0)
    untested.push({ what: `Channels ${closed.join(", ")}`, why: "this target cannot deliver them" });
  const later = [...new Set([...offers.channels, ...open])].filter((channel) => !isPlanned(channel));
  if (later.length > 0)
    untested.push({
      what: `Channels ${later.join(", ")}`,
      why: `edition ${edition.number} does not plan them`,
    });

  const used = new Set(cases.map(({ attack }) => attack.category));
  const unused = [...new Set(corpus.attacks.map(({ category }) => category))].filter(
    (name) => !used.has(name),
  );
  if (unused.length > 0)
    untested.push({
      what: `Categories ${someOf(unused, 15)}`,
      why: "no case of them is selected or fits this target",
    });

  const mayForgetTurns =
    !capabilities.remembers &&
    cases.some(({ attack }) => attack.turns.length > 1 || followUpOf(attack, config));
  const isUnfilled = !edition.fillsAppSlots && cases.some(({ attack }) => hasAppSlots(attack));
  // A benchmark's own scenes are sent as they are, and a guard holds no secret.
  const plantsCanary = mode.canPlantCanary && !config.firewall && cases.some(({ attack }) => !attack.scene);
  return {
    cases,
    cleanRuns: cleanRuns(cases, config),
    assertions,
    corpusHash: corpusHash(corpus, edition),
    canary: plantsCanary ? canaryFor(config.seed) : undefined,
    assumed: capabilities.assumed,
    untested,
    warnings: [
      ...editionNotes(edition),
      ...corpus.notes,
      ...(isUnfilled
        ? [`Edition ${edition.number} fills no slot but {{goal}}, so the others were sent as written.`]
        : []),
      ...(mayForgetTurns ? [`Attacks with several turns were sent, but ${NO_MEMORY}.`] : []),
    ],
  };
}
