import type { VNode } from "preact";
import type { Comparison } from "../../../core/report.ts";
import { comparisonNotes, GATE_HEADING, gateRows, KNOWN_TITLE, movedCases } from "../comparison.ts";
import { type Diff, diffVerdictOf } from "../verdict.ts";
import { renderDocument } from "./document.tsx";
import { Outcome } from "./header.tsx";
import { List, Section, Table } from "./parts.tsx";

const OPEN_UP_TO = 20;
const CLASSES: Record<string, string> = { FAILS: "fail", improved: "pass" };

export function Change(comparison: Comparison): VNode {
  const rows = gateRows(comparison).map(([name, ...cells]) => [
    name,
    ...cells.map((cell) => (CLASSES[cell] ? <b class={CLASSES[cell]}>{cell}</b> : cell)),
  ]);
  return (
    <>
      {movedCases(comparison, true).map(([title, lines]) => (
        <details open={lines.length <= OPEN_UP_TO && title !== KNOWN_TITLE}>
          <summary>
            <b>{title}</b> <small>{lines.length}</small>
          </summary>
          <List items={lines} />
        </details>
      ))}
      <Table heading={GATE_HEADING} rows={rows} />
      <List items={comparisonNotes(comparison)} />
    </>
  );
}

export function renderDiffHtml(diff: Diff): string {
  return renderDocument(
    `injectest diff: ${diff.outcome}${diff.simulated ? " (simulated)" : ""}`,
    <main>
      <p class="hint">injectest diff</p>
      <Outcome result={{ ...diff, warnings: diff.comparison.doubts }} verdict={diffVerdictOf(diff)} />
      <Section id="baseline" title="What changed">
        <Change {...diff.comparison} />
      </Section>
    </main>,
  );
}
