import type { VNode } from "preact";
import type { Report } from "../../../core/report.ts";
import { notTestedText } from "../not-tested.ts";
import { outcomeLabel } from "../phrases.ts";
import { testedSentences } from "../reach.ts";
import { verdictOf } from "../verdict.ts";
import { List, Shown } from "./parts.tsx";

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

export function PageHeader(report: Report): VNode {
  const { run } = report;
  return (
    <>
      {!run.masked && <Revealed />}
      <p class="hint">
        injectest · <Shown text={run.target} /> · {run.startedAt.slice(0, 10)}
      </p>
      <Outcome result={report} verdict={verdictOf(report)} />
      <p class="gaps">
        <Shown text={[...testedSentences(report), notTestedText(report)].join(" ")} />{" "}
        <a href="#not-tested">See why</a>
      </p>
    </>
  );
}
