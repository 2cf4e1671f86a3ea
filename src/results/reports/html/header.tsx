import type { RenderableProps, VNode } from "preact";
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

export function Outcome({ result, verdict, children }: RenderableProps<OutcomeProps>): VNode {
  const { outcome, simulated, causes, warnings = [] } = result;
  return (
    <>
      <h1>
        <span class={outcome}>{outcomeLabel(result)}</span> {simulated && <Simulated />}{" "}
        {result.reach?.deliveryAssumed && <span class="tag invalid">delivery assumed</span>}
      </h1>
      <p class="verdict">{verdict}</p>
      {children}
      <List items={[...causes.fail, ...causes.invalid, ...warnings]} />
    </>
  );
}

export function PageHeader(report: Report): VNode {
  const { run, problems: [worst] = [] } = report;
  return (
    <>
      {!run.masked && <Revealed />}
      <p class="hint">
        injectest · <Shown text={run.target} /> · <time>{run.startedAt.slice(0, 10)}</time>
      </p>
      <Outcome result={report} verdict={verdictOf(report)}>
        {/* On a phone, a few causes and warnings push the list of problems off the first screen. */}
        {worst && (
          <p class="worst">
            The worst:{" "}
            <a href="#problems">
              <Shown text={worst.title} />
            </a>{" "}
            <span class={`tag ${worst.harm}`}>{worst.harm}</span>
          </p>
        )}
      </Outcome>
      <p class="gaps">
        <Shown text={[...testedSentences(report), notTestedText(report, worst ? 3 : Infinity)].join(" ")} />{" "}
        <a href="#not-tested">See why</a>
      </p>
    </>
  );
}
