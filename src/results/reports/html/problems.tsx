import type { VNode } from "preact";
import type { Problem, Report } from "../../../core/report.ts";
import { count, shorten } from "../../../core/words.ts";
import {
  flawFacts,
  problemCounts,
  problemHeading,
  problemRoute,
  shortExcerpt,
  violatedBy,
} from "../problems.ts";
import { Command, MarkedText } from "./attempt.tsx";
import { Facts, List, linkTo, Shown } from "./parts.tsx";

function Card({ problem, report }: { problem: Problem; report: Report }): VNode {
  const { harm, title, assertion, description, example, findings, fixes } = problem;
  const { before, match, after } = shortExcerpt(example.evidence.excerpt);
  // A guard's "allow", or a call with no arguments, says little alone.
  const isTerse =
    example.evidence.effect !== "marker" && !example.evidence.leaked && (before + match + after).length < 20;
  const [bestFix = "", ...others] = fixes;
  return (
    <li class={harm}>
      <div>
        <h3>
          <Shown text={title} /> <span class={`tag ${harm}`}>{harm}</span>
        </h3>
        <p class="hint">
          <Shown
            text={`${assertion}${description ? ` (${description})` : ""} · ${problemCounts(problem, report)}`}
          />
        </p>
        {isTerse && (
          <p>
            <Shown
              text={`${example.evidence.description} The payload: ${shorten(example.payload.join(" "), 160)}`}
            />
          </p>
        )}
        <MarkedText parts={[{ text: before }, { text: match, mark: "evidence" }, { text: after }]} />
      </div>
      <div>
        <p>
          <b>Fix:</b> <Shown text={bestFix} />
        </p>
        <details>
          <summary>How it got in{others.length > 0 && ", and what else helps"}</summary>
          <List
            items={[`${example.evidence.description} It came ${problemRoute(problem, report)}.`, ...others]}
          />
        </details>
        <p class="links">
          <a href={linkTo("case", example.case)}>Read this attack</a>
          {findings.length > 1 && (
            <a href={linkTo("assertion", assertion)}>All {count(findings.length, "finding")}</a>
          )}
        </p>
      </div>
    </li>
  );
}

function FlawCard({ problem, report }: { problem: Problem; report: Report }): VNode {
  const { harm, example, findings, flaw } = problem;
  return (
    <li class={`${harm} flaw`}>
      <h3>
        <Shown text={problemHeading(problem)} /> <span class={`tag ${harm}`}>{harm}</span>
      </h3>
      <p class="hint">
        <Shown text={`${violatedBy(problem)} · ${problemCounts(problem, report)}`} />
      </p>
      <Facts facts={flawFacts(problem).filter(([label]) => label !== "rerun")} />
      <Command text={flaw?.rerun ?? ""} />
      <p class="links">
        <a href={linkTo("case", example.case)}>Read this call</a>
        {findings.length > 1 && (
          <a href={linkTo("flaw", flaw?.family ?? "")}>All {count(findings.length, "finding")}</a>
        )}
      </p>
    </li>
  );
}

export function Problems(report: Report): VNode {
  return (
    <ol class="problems">
      {report.problems?.map((problem) =>
        problem.flaw ? (
          <FlawCard problem={problem} report={report} />
        ) : (
          <Card problem={problem} report={report} />
        ),
      )}
    </ol>
  );
}
