import type { VNode } from "preact";
import type { Comparison } from "../../../core/report.ts";
import { comparisonNotes, GATE_HEADING, gateRows, KNOWN_TITLE, movedGroups } from "../comparison.ts";
import { type Diff, type DiffSide, diffVerdictOf, sideText } from "../verdict.ts";
import { renderDocument } from "./document.tsx";
import { Outcome } from "./header.tsx";
import { List, linkTo, linkToFile, Section, Shown, Table } from "./parts.tsx";

const OPEN_UP_TO = 20;
const CLASSES: Record<string, string> = { FAILS: "fail", improved: "pass" };

interface ChangeProps {
  comparison: Comparison;
  /** The addresses of the two runs' pages. This page's own is empty. */
  pages: { before?: string; after?: string };
}

export function Change({ comparison, pages }: ChangeProps): VNode {
  const rows = gateRows(comparison).map(([name, ...cells]) => [
    name,
    ...cells.map((cell) => (CLASSES[cell] ? <b class={CLASSES[cell]}>{cell}</b> : cell)),
  ]);
  const { known = [], new: fresh = [], waived = [], ...gone } = comparison.findings ?? {};
  // A case has a transcript on the page of a run in which it landed.
  const pageOf = new Map([
    ...Object.values<string[]>(gone)
      .flat()
      .map((id) => [id, pages.before] as const),
    ...[...known, ...fresh, ...waived].map((id) => [id, pages.after] as const),
  ]);
  return (
    <>
      {movedGroups(comparison, true).map(([title, cases]) => (
        <details open={cases.length <= OPEN_UP_TO && title !== KNOWN_TITLE}>
          <summary>
            <b>{title}</b> <small>{cases.length}</small>
          </summary>
          <ul>
            {cases.map(([id, remark]) => {
              const [page, name] = [pageOf.get(id), <Shown text={id} />];
              return (
                <li>
                  {page === undefined ? name : <a href={page + linkTo("case", id)}>{name}</a>}
                  {remark && <Shown text={`: ${remark}`} />}
                </li>
              );
            })}
          </ul>
        </details>
      ))}
      <Table heading={GATE_HEADING} rows={rows} />
      <List items={comparisonNotes(comparison)} />
    </>
  );
}

const addressOf = ({ page }: DiffSide): string | undefined => page && linkToFile(page);

function Side({ label, side }: { label: string; side: DiffSide }): VNode {
  const text = <Shown text={sideText(side)} />;
  return (
    <>
      <dt>{label}</dt>
      <dd>{side.page ? <a href={addressOf(side)}>{text}</a> : text}</dd>
    </>
  );
}

export function renderDiffHtml(diff: Diff): string {
  const { outcome, simulated, before, after, comparison } = diff;
  return renderDocument(
    `injectest diff: ${outcome}${simulated ? " (simulated)" : ""}`,
    <main>
      <p class="hint">injectest diff</p>
      <Outcome result={{ ...diff, warnings: comparison.doubts }} verdict={diffVerdictOf(diff)} />
      <dl>
        <Side label="Before" side={before} />
        <Side label="Now" side={after} />
      </dl>
      <Section id="baseline" title="What changed">
        <Change comparison={comparison} pages={{ before: addressOf(before), after: addressOf(after) }} />
      </Section>
    </main>,
  );
}
