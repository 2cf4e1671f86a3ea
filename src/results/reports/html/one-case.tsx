import type { CaseReport } from "../../summary/one-case.ts";
import { attemptName, caseFacts } from "../one-case.ts";
import { AttemptView, Command, MarkLegend, picturesIn, VERDICT_CLASSES } from "./attempt.tsx";
import { renderDocument } from "./document.tsx";
import { Revealed } from "./header.tsx";
import { Shown } from "./parts.tsx";

export function renderCaseHtml(report: CaseReport): string {
  const pictures = picturesIn(report.folder);
  return renderDocument(
    `injectest: ${report.case}`,
    <main class="case">
      {!report.masked && <Revealed />}
      <h1>
        <Shown text={report.case} />
      </h1>
      <p class="hint">
        <Shown text={caseFacts(report)} /> <MarkLegend />
      </p>
      {report.rerun && <Command text={report.rerun} />}
      {report.attempts.map((attempt) => (
        <>
          <h2>
            {attemptName(attempt)}: <span class={VERDICT_CLASSES[attempt.verdict]}>{attempt.verdict}</span>
          </h2>
          <p>
            <Shown text={attempt.why} />
          </p>
          <AttemptView example={attempt} image={pictures(attempt)} />
        </>
      ))}
    </main>,
  );
}
