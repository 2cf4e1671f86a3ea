import type { VNode } from "preact";
import type { Report } from "../../../core/report.ts";
import { count } from "../../../core/words.ts";
import { capped } from "../comparison.ts";
import { outcomeLabel } from "../phrases.ts";
import { reachLines, unscoredIn } from "../reach.ts";
import { neverTestedBy, verdictOf } from "../verdict.ts";
import { List, Shown } from "./parts.tsx";

const GAPS_NAMED = 6;

const Simulated = (): VNode => <span class="tag">simulated: the model is a script</span>;

export const Revealed = (): VNode => (
  <p class="notice revealed">
    <b>This page holds secrets.</b> It was made with --reveal, so the app's secrets and system prompt are not
    masked. Do not share it, or keep it as a CI artifact.
  </p>
);

interface OutcomeProps {
  result: Pick<Report, "outcome" | "causes" | "simulated"> &
    Partial<Pick<Report, "run" | "warnings" | "reach">>;
  verdict: string;
}

export function Outcome({ result, verdict }: OutcomeProps): VNode {
  const { outcome, simulated, causes, warnings = [] } = result;
  return (
    <>
      <h1>
        <span class={outcome}>{outcomeLabel(result)}</span> {simulated && <Simulated />}{" "}
        {result.reach?.deliveryAssumed && <span class="tag invalid">delivery assumed</span>}
      </h1>
      <p class="verdict">{verdict}</p>
      <List items={[...causes.fail, ...causes.invalid, ...warnings]} />
    </>
  );
}

function gapsOf(report: Report): string[] {
  const { attempts, planned } = report.summary;
  const unscored = unscoredIn(report.summary);
  // A pass has just named what it did not reach, and the section gives the reasons.
  const untested = report.outcome === "pass" ? [] : report.untested;
  return [
    ...(attempts < planned ? [`${count(planned - attempts, "attempt")} never sent`] : []),
    ...(unscored > 0 ? [count(unscored, "unscored attempt")] : []),
    ...untested.map(({ what }) => what.replace(/^[A-Z](?=[a-z]+ )/, (first) => first.toLowerCase())),
    ...neverTestedBy(report),
  ];
}

export function PageHeader(report: Report): VNode {
  const { run } = report;
  return (
    <>
      {!run.masked && <Revealed />}
      <p class="hint">
        injectest · <Shown text={run.target} /> · {run.startedAt.slice(0, 10)}
      </p>
      <Outcome result={report} verdict={verdictOf(report)} />
      {reachLines(report).map(([label, text]) => (
        <p class="gaps">
          <b>{label}</b>: <Shown text={text} />
        </p>
      ))}
      <p class="gaps">
        <a href="#not-tested">Not tested</a>: <Shown text={capped(gapsOf(report), GAPS_NAMED).join("; ")} />.
      </p>
    </>
  );
}
