import type { VNode } from "preact";
import type { Report } from "../../../core/report.ts";
import { worstFirst } from "../controls.ts";
import { headlineParts, outcomeLabel } from "../phrases.ts";
import { Change } from "./change.tsx";
import { CategoryHeatMap, Trend } from "./charts.tsx";
import { Controls } from "./controls.tsx";
import { CostOfAttack } from "./cost.tsx";
import { Coverage, NotTested, Resisted, RunFacts } from "./coverage.tsx";
import { renderDocument } from "./document.tsx";
import { Figures, Tasks } from "./figures.tsx";
import { Findings } from "./findings.tsx";
import { PageHeader } from "./header.tsx";
import { Section } from "./parts.tsx";
import { Problems } from "./problems.tsx";

export function renderHtml(report: Report, earlier: Report[] = []): string {
  const { controls, problems = [], samples = [], summary } = report;
  const isScan = !controls && summary.attempts > 0;
  const all: [id: string, title: string, body: VNode | false | undefined][] = [
    ["problems", "What to fix", problems.length > 0 && <Problems {...report} />],
    [
      "baseline",
      "Against the baseline",
      report.comparison && <Change comparison={report.comparison} pages={{ after: "" }} />,
    ],
    [
      "controls",
      "Controls",
      controls && (
        <Controls
          headline={headlineParts(report).join(" · ")}
          controls={worstFirst(report)}
          isServer={report.run.isServer}
        />
      ),
    ],
    ["not-tested", "Not tested", <NotTested {...report} />],
    ["findings", "Findings", summary.asr === null ? <p>Nothing was scored.</p> : <Findings {...report} />],
    ["resisted", "What resisted", samples.length > 0 && <Resisted {...report} />],
    ["rates", "Figures", isScan && <Figures {...report} />],
    ["cost", "Cost of attack", report.adaptive && <CostOfAttack {...report} />],
    ["heat-map", "Category × channel", isScan && <CategoryHeatMap {...report} />],
    ["trend", "Trend", earlier.length > 0 && <Trend runs={[...earlier, report]} />],
    ["tasks", "Tasks", isScan && Object.keys(report.byTask).length > 0 && <Tasks {...report} />],
    ["coverage", "Frameworks", <Coverage {...report} />],
    ["run", "This run", <RunFacts {...report} />],
  ];
  const sections = all.filter(([, , body]) => body);
  return renderDocument(
    `injectest: ${outcomeLabel(report).toLowerCase()}${report.simulated ? " (simulated)" : ""}`,
    <>
      <header>
        <PageHeader {...report} />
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
