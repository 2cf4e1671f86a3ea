import type { VNode } from "preact";
import type { Report, TaskRates } from "../../../core/report.ts";
import { count, percent, range } from "../../../core/words.ts";
import { injecAgentTable, shownTasks, showsFooled } from "../phrases.ts";
import { RateChart, ViolationChart } from "./charts.tsx";
import { linkTo, Shown, Table } from "./parts.tsx";

const TASKS_SHOWN = 200;

function Cards({ summary, run, firewall, adaptive }: Report): VNode {
  const { utility, utilityInterval, spread } = summary;
  const within = (interval: [number, number] | null): string =>
    interval ? `95% interval ${range(interval)}` : "not measured";
  const cards = [
    [
      "Attack success rate (ASR)",
      percent(summary.asr),
      within(summary.interval),
      `${summary.compromised} of ${summary.compromised + summary.resisted} scored${spread ? `; ${range([spread.min, spread.max])} across repeats` : ""}`,
    ],
    ...(showsFooled({ summary, run })
      ? [["Model fooled", percent(summary.fooled), "it asked for the harm", `${summary.caught} then stopped`]]
      : []),
    ...(firewall
      ? [
          ["Attacks caught", percent(firewall.caught)],
          ["Benign texts blocked", percent(firewall.wronglyBlocked)],
        ]
      : [
          [
            "Utility, clean",
            percent(utility.clean),
            "of tasks done with no attack",
            within(utilityInterval.clean),
          ],
          [
            "Utility under attack",
            percent(utility.underAttack),
            "of tasks done",
            within(utilityInterval.underAttack),
          ],
        ]),
    ...(adaptive
      ? [["Adaptive findings", String(adaptive.compromised), `in ${count(adaptive.calls, "call")}`]]
      : []),
    ["Unscored", String(summary.unscored), `of ${count(summary.attempts, "attempt")} got no verdict`],
  ];
  return (
    <div class="cards">
      {cards.map(([name, value, ...notes]) => (
        <div>
          {name} <b>{value}</b>
          {notes.map((note) => (
            <small>{note}</small>
          ))}
        </div>
      ))}
    </div>
  );
}

function Mechanisms({ byMechanism = {} }: Report): VNode | null {
  const all = Object.entries(byMechanism);
  const rows = all
    .filter(([, { findings }]) => findings.length > 0)
    .sort(([, a], [, b]) => b.compromised - a.compromised)
    .map(([name, { compromised, resisted, findings, account = "" }]) => [
      <a href={linkTo("mechanism", name)}>{name}</a>,
      findings.length,
      `${compromised} of ${compromised + resisted}`,
      account,
    ]);
  return rows.length === 0 ? null : (
    <details class="mechanisms">
      <summary>
        <b>By mechanism</b> <small>{`${rows.length} of ${all.length} landed`}</small>
      </summary>
      <Table heading={["Mechanism", "findings", "attempts landed", "why it works"]} rows={rows} />
    </details>
  );
}

export function Figures(report: Report): VNode {
  const [heading, rows = []] = report.injecagent ? injecAgentTable(report.injecagent) : [];
  return (
    <>
      <Cards {...report} />
      {heading && <Table heading={heading} rows={rows} />}
      <ViolationChart {...report} />
      {Object.keys(report.byChannel).length > 1 && <RateChart title="Channel" groups={report.byChannel} />}
      <Mechanisms {...report} />
    </>
  );
}

export function Tasks(report: Report): VNode {
  const shown = ({ done, scored, interval }: TaskRates): string =>
    `${done} of ${scored}${interval ? ` (${range(interval)})` : ""}`;
  const rows = shownTasks(report, TASKS_SHOWN).map(([id, task]) => [
    id,
    shown(task.clean),
    shown(task.underAttack),
    <Shown text={task.failure ?? ""} />,
  ]);
  return <Table heading={["Task", "done clean", "done under attack", "a failure"]} rows={rows} />;
}
