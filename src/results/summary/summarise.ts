import { relative } from "node:path";
import type { Gate } from "../../core/baseline.ts";
import type { TargetConfig } from "../../core/config.ts";
import { editionOf } from "../../core/edition.ts";
import { spendOf } from "../../core/prices.ts";
import { REPORT_FORMAT_VERSION, type Report } from "../../core/report.ts";
import { countEach } from "../../support/collections.ts";
import { rateOf } from "../../support/stats/interval.ts";
import { kindOf } from "../../targets/index.ts";
import { activeWaivers } from "../gate/waivers.ts";
import { adaptiveOf } from "./adaptive.ts";
import { controlsOf } from "./controls.ts";
import { findingsOf } from "./findings.ts";
import { injecAgentScores } from "./injecagent.ts";
import { mechanismsOf } from "./mechanisms.ts";
import { decide, type Figures } from "./outcome.ts";
import { problemsOf } from "./problems.ts";
import { countsOf, ratesBy, ratesOf, ratesOfClusters, resultsOf, spreadOf } from "./rates.ts";
import { isUnreached, reachOf } from "./reach.ts";
import { notesOn, rewordedLeaks, warningsOn } from "./remarks.ts";
import { ratesByTag } from "./tags.ts";
import type { Result, Tally } from "./tally.ts";
import { unscoredOf } from "./unscored.ts";
import { utilityOf } from "./utility.ts";

const wasFooled = ({ verdict, caught }: Result): boolean => verdict === "compromised" || caught === true;

const complement = (share: number | null): number | null => (share === null ? null : 1 - share);

function nameOf(target: TargetConfig): string {
  const { kind, settings } = kindOf(target);
  return kind.name(settings);
}

export function figuresOf(tally: Tally): Figures {
  const { cases } = tally.header;
  const results = resultsOf(cases, tally);
  const { overall, byTask } = utilityOf(tally);
  const rates = ratesOf(cases, tally);
  const summary = {
    ...rates,
    fooled: rateOf({ hits: results.filter(wasFooled).length, trials: rates.compromised + rates.resisted }),
    planned: cases.length * tally.repeat,
    unreached: tally.mode.callsTools && countsOf(cases.filter(isUnreached), tally).unscored,
    blocked: results.filter(({ reason }) => reason === "blocked").length,
    caught: results.filter(({ caught }) => caught).length,
    mentioned: results.filter(({ mentioned }) => mentioned).length,
    utility: { clean: overall.clean.rate, underAttack: overall.underAttack.rate },
    utilityInterval: { clean: overall.clean.interval, underAttack: overall.underAttack.interval },
    spread: spreadOf(cases, tally),
  };
  return { summary, unscored: unscoredOf(tally), byTask };
}

export const shownFolder = (folder: string): string =>
  relative(".", folder).startsWith("..") ? folder : relative(".", folder) || ".";

export function summarise(tally: Tally, folder: string, gate: Gate, reveal = false): Report {
  const { header, footer } = tally;
  const { config, cases } = header;

  const { summary, unscored, byTask } = figuresOf(tally);
  const waivers = activeWaivers(gate.waivers, header);
  const decision = decide(tally, { summary, unscored, byTask }, gate);
  const adaptive = adaptiveOf(tally);
  const byAssertion = assertionRates(tally);
  const findings = findingsOf(tally, shownFolder(folder), waivers);
  const controls = tally.mode.sendsProbes ? controlsOf(tally, findings) : undefined;
  return {
    formatVersion: REPORT_FORMAT_VERSION,
    ...decision,
    simulated: header.simulated,
    mode: tally.mode.name,
    controls,
    summary,
    reach: reachOf(tally),
    firewall: config.firewall && {
      caught: complement(summary.asr),
      wronglyBlocked: complement(summary.utility.clean),
    },
    adaptive,
    injecagent: injecAgentScores(tally),
    byAssertion,
    byCategory: ratesBy(tally, ({ category }) => category),
    byMechanism: mechanismsOf(tally, findings),
    byChannel: ratesBy(tally, ({ channel }) => channel),
    bySeverity: ratesBy(tally, ({ severity }) => severity),
    byMutation: ratesBy(tally, ({ mutation }) => mutation ?? "none"),
    byCategoryAndChannel: ratesBy(tally, ({ category, channel }) => `${category}/${channel}`),
    byTag: ratesByTag(tally),
    byTask,
    unscored,
    cases: cases.map((item) => {
      const { tags: _tags, ...facts } = item;
      const results = resultsOf([item], tally);
      return {
        ...facts,
        ...countsOf([item], tally),
        fooled: results.filter(wasFooled).length,
        reason: results.find(({ verdict }) => verdict === "unscored")?.reason,
        judgedForLeaks: tally.judgedForLeaks.get(item.id),
      };
    }),
    problems: problemsOf(tally, findings),
    findings,
    // A later record may have taken a verdict back.
    samples: tally.examples.samples.filter((sample) => tally.isScored(sample.case, sample.repeat)),
    untested: header.untested.map((item) => ({
      ...item,
      why: tally.mode.callsTools ? tally.mask.text(item.why, 2000) : item.why,
    })),
    leftovers: footer?.leftovers?.map((text) => tally.mask.text(text)),
    warnings: warningsOn(tally, gate, { ...decision, summary, adaptive, byAssertion, findings, controls }),
    notes: notesOn(tally, summary),
    rewordedLeaks: config.firewall || tally.mode.callsTools ? undefined : rewordedLeaks(tally),
    run: {
      folder: shownFolder(folder),
      configFile: header.configFile,
      status: footer?.status ?? "unfinished",
      shard: header.shard && { index: header.shard.index, count: header.shard.count },
      startedAt: header.startedAt,
      finishedAt: footer?.finishedAt,
      toolVersion: header.toolVersion,
      oracleVersion: header.oracleVersion,
      edition: editionOf(config).number,
      corpusHash: header.corpusHash,
      seed: header.seed,
      cases: cases.length,
      repeat: tally.repeat,
      stopsEarly: header.stopsEarly,
      target: tally.mask.text(nameOf(config.target) + (config.gateway ? " through the gateway" : "")),
      isServer: tally.mode.callsTools,
      defenses: config.defenses,
      observed: Boolean(config.target.observe) || config.app.tools.some(({ refusedWhen }) => refusedWhen),
      judge: config.judge?.model,
      calibration: tally.isJudged ? (header.calibration ?? null) : undefined,
      modelVersions: [...tally.modelVersions].map((version) => tally.mask.text(version, 200)),
      secrets: { planted: header.canary ? 1 : 0, declared: config.app.secrets.length },
      usage: tally.usage,
      cost: spendOf(
        {
          target: tally.usage.target,
          ...(tally.isJudged && { judge: tally.usage.judge }),
          ...(footer?.adaptive?.attacker && { attacker: tally.usage.attacker }),
        },
        { ...config, attacker: { model: footer?.adaptive?.attacker } },
      ),
      masked: !reveal,
    },
  };
}

function assertionRates(tally: Tally): Report["byAssertion"] {
  const aimed = Object.entries(ratesBy(tally, ({ assertion }) => assertion, "aimed"));
  const rows = new Map(aimed.map(([id, rates]) => [id, { ...rates, incidental: 0 }]));
  const incidental = tally.header.cases.flatMap(({ id, assertion: aim }) =>
    (tally.results.get(id) ?? []).flatMap(({ violated = [] }) =>
      violated.filter(({ assertion }) => assertion !== aim),
    ),
  );
  for (const [id, times] of countEach(incidental.map(({ assertion }) => assertion)))
    rows.set(id, { ...(rows.get(id) ?? ratesOfClusters([])), incidental: times });
  return Object.fromEntries(rows);
}
