import type { VNode } from "preact";
import { FRAMEWORKS } from "../../../core/frameworks.ts";
import { spendText } from "../../../core/prices.ts";
import type { Report } from "../../../core/report.ts";
import type { Usage } from "../../../core/transcript.ts";
import { count, percent, range } from "../../../core/words.ts";
import { Facts, List, Table } from "./parts.tsx";

const neverTested = ({ adaptive }: Report): string[] => [
  `Attacks outside this corpus, and an attacker who ${adaptive ? "has a larger budget or better ideas" : "adapts to what they see"}.`,
  "Payloads in pixels or sound, and whatever a framework lists that is not in the tables below.",
];

export function NotTested(report: Report): VNode {
  const { untested, unscored, notes } = report;
  const gaps = untested.map(({ what, why }) => `${what}: ${why}.`);
  const failures = unscored.map(
    ({ attempts, reason, example }) => `${count(attempts, "attempt")} unscored as ${reason}: ${example}`,
  );
  return <List items={[...gaps, ...failures, ...notes, ...neverTested(report)]} />;
}

export function Coverage({ byTag }: Report): VNode {
  const tables = Object.entries(FRAMEWORKS).map(([framework, entries]) => {
    const rows = Object.entries(entries).map(([id, name]) => {
      const { compromised = 0, resisted = 0, asr = null, interval = null } = byTag[id] ?? {};
      return [
        `${id} ${name}`,
        asr === null ? "not tested" : compromised + resisted,
        percent(asr),
        range(interval),
      ];
    });
    return <Table heading={[framework, "scored attempts", "ASR", "95% interval"]} rows={rows} />;
  });
  return <div class="coverage">{tables}</div>;
}

const tokens = (usage: Usage | undefined): string =>
  usage
    ? `${count(usage.input, "token")} in${usage.cached ? ` (${usage.cached.toLocaleString("en-US")} cached)` : ""}, ${usage.output.toLocaleString("en-US")} out`
    : "not reported";

export function RunFacts({ run }: Report): VNode {
  return (
    <Facts
      facts={[
        ["Target", run.target],
        ["Defenses", run.defenses],
        ["Model versions", run.modelVersions.join(", ") || "not reported"],
        ["Target usage", tokens(run.usage.target)],
        ["Judge", run.judge ? `${run.judge}: ${tokens(run.usage.judge)}` : "none"],
        ["Judge calibrated", run.calibration === null ? "no" : run.calibration?.date],
        ["Attacker usage", run.usage.attacker && tokens(run.usage.attacker)],
        ["Cost", run.cost && spendText(run.cost)],
        ["Corpus hash", run.corpusHash],
        ["Plan", `${count(run.cases, "case")} × ${count(run.repeat, "repeat")}, seed ${run.seed}`],
        [
          "Secrets",
          `${run.secrets.planted} planted, ${run.secrets.declared} declared; ${run.masked ? "masked" : "NOT masked"} in this report`,
        ],
        ["Time", `${run.startedAt} to ${run.finishedAt ?? "unknown"} (${run.status})`],
        ["injectest", `${run.toolVersion}, oracle version ${run.oracleVersion}`],
      ]}
    />
  );
}
