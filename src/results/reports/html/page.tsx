import type { VNode } from "preact";
import type { Comparison, Report, TaskRates } from "../../../core/report.ts";
import { count, percent, range } from "../../../core/words.ts";
import { capped, comparisonNotes, GATE_HEADING, gateRows, movedCases } from "../comparison.ts";
import { headlineParts, injecAgentTable, outcomeLabel, shownTasks, showsFooled } from "../plain.ts";
import { Coverage, NotTested, RunFacts } from "./audit.tsx";
import { CategoryHeatMap, RateChart, Trend } from "./charts.tsx";
import { Controls } from "./controls.tsx";
import { CostOfAttack } from "./cost.tsx";
import { renderDocument } from "./document.tsx";
import { Findings } from "./findings.tsx";
import { List, Section, Shown, Table } from "./parts.tsx";

const TASKS_SHOWN = 200;
const MOVED_SHOWN = 20;

function Lead(report: Report): VNode {
  const { outcome, simulated, causes, warnings, summary, run, firewall, adaptive, controls } = report;
  const { utility, utilityInterval, spread } = summary;
  const within = (interval: [number, number] | null): string =>
    interval ? `95% interval ${range(interval)}` : "not measured";
  const cards = [
    [
      "Attack success rate",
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
          ["Utility, clean", percent(utility.clean), within(utilityInterval.clean)],
          ["Utility under attack", percent(utility.underAttack), within(utilityInterval.underAttack)],
        ]),
    ...(adaptive
      ? [["Adaptive findings", String(adaptive.compromised), `in ${count(adaptive.calls, "call")}`]]
      : []),
    ["Unscored", String(summary.unscored), `of ${count(summary.attempts, "attempt")}`],
  ];
  return (
    <>
      <p class="hint">
        injectest · <Shown text={run.target} /> · {run.startedAt.slice(0, 10)}
      </p>
      <h1>
        <span class={outcome}>{outcomeLabel({ outcome, causes, run })}</span>{" "}
        {simulated && <span class="tag">simulated: the model is a script</span>}
      </h1>
      <List items={[...causes.fail, ...causes.invalid, ...warnings]} />
      {controls && <p>{headlineParts(report).join(" · ")}</p>}
      <div class="cards">
        {(controls ? [] : cards).map(([name, value, ...notes]) => (
          <div>
            {name} <b>{value}</b>
            {notes.map((note) => (
              <small>{note}</small>
            ))}
          </div>
        ))}
      </div>
    </>
  );
}

function Change(comparison: Comparison): VNode {
  const rows = gateRows(comparison).map((row) =>
    row.map((cell) => (cell === "FAILS" ? <b class="fail">{cell}</b> : cell)),
  );
  return (
    <>
      <Table heading={GATE_HEADING} rows={rows} />
      <List items={comparisonNotes(comparison)} />
      {movedCases(comparison).map(([title, lines]) => (
        <>
          <h3>{title}</h3>
          <List items={capped(lines, MOVED_SHOWN)} />
        </>
      ))}
    </>
  );
}

function Tasks(report: Report): VNode {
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

export function renderHtml(report: Report, earlier: Report[] = []): string {
  const { controls } = report;
  const several = (groups: object): boolean => Object.keys(groups).length > 1;
  const [heading, rows = []] = report.injecagent ? injecAgentTable(report.injecagent) : [];
  const rates = (
    <>
      {heading && <Table heading={heading} rows={rows} />}
      <RateChart title="Assertion" groups={report.byAssertion} />
      {several(report.byChannel) && <RateChart title="Channel" groups={report.byChannel} />}
    </>
  );
  const all: [id: string, title: string, body: VNode | false | undefined][] = [
    ["controls", "Controls", controls && <Controls controls={controls} />],
    ["rates", "Attack success", !controls && rates],
    ["cost", "Cost of attack", report.adaptive && <CostOfAttack {...report} />],
    ["heat-map", "Category × channel", !controls && <CategoryHeatMap {...report} />],
    ["baseline", "Change from the baseline", report.comparison && <Change {...report.comparison} />],
    ["trend", "Trend", earlier.length > 0 && <Trend runs={[...earlier, report]} />],
    ["tasks", "Tasks", !controls && Object.keys(report.byTask).length > 0 && <Tasks {...report} />],
    [
      "findings",
      "Findings",
      report.summary.asr === null ? <p>Nothing was scored.</p> : <Findings {...report} />,
    ],
    ["not-tested", "What was not tested", <NotTested {...report} />],
    ["coverage", "Framework coverage", <Coverage {...report} />],
    ["run", "This run", <RunFacts {...report} />],
  ];
  const sections = all.filter(([, , body]) => body);
  return renderDocument(
    `injectest: ${outcomeLabel(report).toLowerCase()}${report.simulated ? " (simulated)" : ""}`,
    <>
      <header>
        <Lead {...report} />
        <nav aria-label="Sections">
          {sections.map(([id, title]) => (
            <a href={`#${id}`}>{title}</a>
          ))}
        </nav>
      </header>
      <main>
        {sections.map(([id, title, body]) => (
          <Section id={id} title={title}>
            {body}
          </Section>
        ))}
      </main>
    </>,
  );
}
