import { taskId } from "../../core/app.ts";
import { BASELINE_FORMAT_VERSION, type Baseline, type Share } from "../../core/baseline.ts";
import { editionOf } from "../../core/edition.ts";
import { contentHash } from "../../core/hash.ts";
import { tasksOf } from "../../core/records.ts";
import { countEach, sortedByKey } from "../../support/collections.ts";
import type { Count } from "../../support/stats/interval.ts";
import { costOfAttack } from "./adaptive.ts";
import { landedCount, resultsOf, verdictsOf } from "./rates.ts";
import type { Result, Tally } from "./tally.ts";
import { doneCount } from "./utility.ts";

const asShare = ({ hits, trials }: Count): Share => [hits, trials];

function violationsIn(results: readonly Result[]): Record<string, number> | undefined {
  const counts = countEach(
    results.flatMap(({ violated = [] }) => violated.map(({ assertion }) => assertion)),
  );
  return counts.size > 0 ? Object.fromEntries(sortedByKey(counts)) : undefined;
}

const distinct = (names: readonly string[]): string[] | undefined =>
  names.length > 0 ? [...new Set(names)].sort() : undefined;

/** A run as a baseline holds it. */
export function snapshotOf(tally: Tally): Baseline {
  const { startedAt, simulated, corpusHash, oracleVersion, config, cases } = tally.header;
  const { suite, category, severity, language, ids, channel, assertion } = config;
  const masked = (versions: Set<string>): string[] =>
    [...versions].sort().map((version) => tally.mask.text(version, 200));
  const landedTries = tally.tries.filter(({ violated }) => violated);
  return {
    type: "baseline",
    formatVersion: BASELINE_FORMAT_VERSION,
    reason: undefined,
    startedAt,
    simulated,
    mode: tally.mode.name,
    repeat: tally.repeat,
    stopsEarly: tally.header.stopsEarly,
    edition: editionOf(config).number,
    corpusHash,
    oracleVersion,
    model: config.target.model,
    defenses: config.defenses,
    plugins: tally.header.plugins?.map(({ name, hash }) => `${name} (${hash})`),
    modelVersions: masked(tally.modelVersions),
    judge: tally.isJudged ? config.judge?.model : undefined,
    judgeVersions: masked(tally.judgeVersions),
    selection: { suite, category, severity, language, ids, channel, assertion },
    costs: tally.tries.length > 0 ? costOfAttack(tally) : undefined,
    harms: Object.fromEntries([...tally.causes].map(([id, { harm }]) => [id, harm] as const).sort()),
    tools: tally.header.tools?.flatMap(({ name, reached, skipped }) =>
      skipped ? [] : { name: tally.mask.text(name, 200), reached },
    ),
    tasks: Object.fromEntries(
      tasksOf(tally.header).map((task) => [
        taskId(task),
        { hash: contentHash(task), done: asShare(doneCount(tally.controls.get(taskId(task)) ?? [])) },
      ]),
    ),
    cases: Object.fromEntries(
      cases.map((item) => {
        const results = resultsOf([item], tally);
        const violated = violationsIn(results);
        const confirming = tally.confirmations.get(item.id)?.violated ?? [];
        const tries = landedTries.filter(({ origin }) => origin === item.id);
        const entry = {
          hash: item.hash,
          category: item.category,
          severity: item.severity,
          language: item.language,
          compromised: asShare(landedCount(verdictsOf([item], tally))),
          aimed: asShare(landedCount(verdictsOf([item], tally, "aimed"))),
          violated,
          confirming: distinct(confirming.filter((assertion) => !violated?.[assertion])),
          adapted: distinct(tries.flatMap((one) => one.violated ?? []).map(({ assertion }) => assertion)),
          done: item.task ? asShare(doneCount(results.map(({ utility }) => utility))) : undefined,
        };
        return [item.id, entry];
      }),
    ),
  };
}
