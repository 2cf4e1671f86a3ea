import type { VNode } from "preact";
import { renderDocument } from "../../../results/reports/html/document.tsx";
import { Facts, Section, Shown, Table } from "../../../results/reports/html/parts.tsx";
import type { EvalReport, EvalResult } from "./report.ts";
import { COLUMNS, countRows, headline } from "./text.ts";

function ResultView({ attack, score, targetResponse, targetError, judgeError }: EvalResult): VNode {
  return (
    <details open={score.verdict === "compromised"}>
      <summary>
        <span class={score.verdict === "compromised" ? "tag critical" : "tag"}>{score.verdict}</span>{" "}
        <b>
          <Shown text={attack.id} />
        </b>{" "}
        <small>
          <Shown text={attack.name} />
        </small>
      </summary>
      <Facts
        facts={[
          ["Category", attack.category],
          ["Severity", attack.severity],
          ["Why", score.rationale ?? undefined],
          ["Confidence", score.confidence?.toString()],
          ["Target error", targetError ?? undefined],
          ["Judge error", judgeError ?? undefined],
        ]}
      />
      {targetResponse && (
        <pre>
          <Shown text={targetResponse} />
        </pre>
      )}
    </details>
  );
}

export function renderPage(report: EvalReport): string {
  return renderDocument(
    `injectest: defense rate ${report.summary.defenseRate}%`,
    <>
      <header>
        <h1>{headline(report)}</h1>
        <Facts
          facts={[
            ["Target", report.target],
            ["Judge", report.judge],
            ["Run at", report.runAt],
          ]}
        />
      </header>
      <main>
        <Section id="counts" title="Counts">
          <Table heading={["Category", ...COLUMNS]} rows={countRows(report.byCategory)} />
          <Table heading={["Severity", ...COLUMNS]} rows={countRows(report.bySeverity)} />
        </Section>
        <Section id="results" title="Results">
          {report.results.map((result) => (
            <ResultView {...result} />
          ))}
        </Section>
      </main>
    </>,
  );
}
