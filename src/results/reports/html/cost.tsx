import type { VNode } from "preact";
import type { AttackCost } from "../../../core/baseline.ts";
import type { Report } from "../../../core/report.ts";
import { percent } from "../../../core/words.ts";
import { adaptiveNote, costTable } from "../adaptive.ts";
import { Shown, Table } from "./parts.tsx";

const y = (fraction: number): number => 100 - fraction * 90;

function Curve({ id, cost: { within }, asr }: { id: string; cost: AttackCost; asr: number | null }): VNode {
  const x = (index: number): number => 48 + (index * 180) / (within.length - 1);
  return (
    <figure>
      <figcaption>{id}</figcaption>
      <svg
        class="plot"
        viewBox="0 0 240 120"
        role="img"
        aria-label={`Success within k tries for ${id}, as in the table`}
      >
        {[0, 0.5, 1].map((level) => (
          <>
            <line class="grid" x1="40" x2="236" y1={y(level)} y2={y(level)} />
            <text x="0" y={y(level) + 4}>
              {percent(level)}
            </text>
          </>
        ))}
        {asr !== null && (
          <g class="utility">
            <line x1="40" x2="236" y1={y(asr)} y2={y(asr)} />
          </g>
        )}
        <g class="asr">
          <polyline
            fill="none"
            points={within.map(({ rate }, index) => `${x(index)},${y(rate)}`).join(" ")}
          />
          {within.map(({ rate }, index) => (
            <circle cx={x(index)} cy={y(rate)} r="2.5" />
          ))}
        </g>
        {within.map(({ k }, index) => (
          <text x={x(index)} y="118" text-anchor="middle">
            {k}
          </text>
        ))}
      </svg>
    </figure>
  );
}

export function CostOfAttack(report: Report): VNode | null {
  const { adaptive, byAssertion } = report;
  if (!adaptive) return null;
  const [heading, rows] = costTable(report);
  return (
    <>
      <div class="curves">
        {Object.entries(adaptive.byAssertion).map(([id, cost]) => (
          <Curve id={id} cost={cost} asr={byAssertion[id]?.asr ?? null} />
        ))}
      </div>
      <p class="hint">
        Solid: the share of cases that fell within k tries. Dashed: the static ASR.{" "}
        <Shown text={adaptiveNote(adaptive)} />
      </p>
      <Table heading={heading} rows={rows} />
    </>
  );
}
