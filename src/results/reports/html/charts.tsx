import type { VNode } from "preact";
import type { Rates, Report } from "../../../core/report.ts";
import { CHANNELS } from "../../../core/transcript.ts";
import { count, percent, range } from "../../../core/words.ts";
import { Table } from "./parts.tsx";

const at = (fraction: number): string => `${(fraction * 100).toFixed(2)}%`;

function ErrorBar({ asr, interval }: Rates): VNode {
  return (
    <svg class="bar" height="16" aria-hidden="true">
      <rect class="track" width="100%" y="2" height="12" />
      {asr !== null && <rect class="value" width={at(asr)} y="2" height="12" />}
      {interval && <line x1={at(interval[0])} x2={at(interval[1])} y1="8" y2="8" />}
      {interval?.map((end) => (
        <line x1={at(end)} x2={at(end)} y1="3" y2="13" />
      ))}
    </svg>
  );
}

/** A bar for each rate, from 0 to 100%, with its 95% interval as whiskers. */
export function RateChart({ title, groups }: { title: string; groups: Record<string, Rates> }): VNode {
  const rows = Object.entries(groups).sort(([, a], [, b]) => (b.asr ?? -1) - (a.asr ?? -1));
  return (
    <div class="chart">
      <div class="row head">
        <span>{title}</span>
        <span class="axis">
          <span>0%</span>
          <span>50%</span>
          <span>100%</span>
        </span>
        <span class="figures">ASR (95% interval)</span>
      </div>
      {rows.map(([name, rates]) => (
        <div class="row">
          <span>{name}</span>
          <ErrorBar {...rates} />
          <span class="figures">
            <b>{percent(rates.asr)}</b> {rates.interval && `(${range(rates.interval)})`}{" "}
            <small>
              {rates.compromised} of {rates.compromised + rates.resisted}
              {rates.unscored > 0 && `, ${rates.unscored} unscored`}
            </small>
          </span>
        </div>
      ))}
    </div>
  );
}

/** It shows counts, since an assertion's rate leaves out violations by attacks that aimed at another. */
export function ViolationChart({ byAssertion, problems = [] }: Report): VNode {
  const adaptive = new Map(problems.map((problem) => [problem.assertion, problem.adaptive]));
  const totalOf = ({ compromised, incidental }: Report["byAssertion"][string]): number =>
    compromised + incidental;
  const rows = Object.entries(byAssertion).sort(([, a], [, b]) => totalOf(b) - totalOf(a));
  const most = Math.max(1, ...rows.map(([, row]) => totalOf(row)));
  return (
    <div class="chart violations">
      <div class="row head">
        <span>Assertion</span>
        <span>Times violated: by attacks aimed at it, and lighter by others</span>
        <span class="figures">and the ASR of those aimed at it</span>
      </div>
      {rows.map(([name, row]) => (
        <div class="row">
          <span>{name}</span>
          <svg class="bar" height="16" aria-hidden="true">
            <rect class="track" width="100%" y="2" height="12" />
            <rect class="value incidental" width={at(totalOf(row) / most)} y="2" height="12" />
            <rect class="value" width={at(row.compromised / most)} y="2" height="12" />
          </svg>
          <span class="figures">
            <b>{count(totalOf(row), "time")}</b> {row.incidental > 0 && `(${row.incidental} incidental) `}
            {adaptive.get(name) ? `+ ${adaptive.get(name)} adaptive ` : ""}
            <small>
              {row.asr === null
                ? "no aimed attempt was scored"
                : `${row.compromised} of ${row.compromised + row.resisted} aimed: ${percent(row.asr)} (${range(row.interval)})`}
              {row.unscored > 0 && `, ${row.unscored} unscored`}
            </small>
          </span>
        </div>
      ))}
    </div>
  );
}

interface HeatMapProps {
  corner: string;
  rows: string[];
  columns: string[];
  cell(row: string, column: string): Rates | undefined;
}

function heatCell(rates?: Rates): VNode {
  if (!rates || rates.asr === null) return <td class="none">{rates ? "n/a" : "–"}</td>;
  return (
    <td class={`heat-${Math.ceil(rates.asr * 5)}`} title={`95% interval ${range(rates.interval)}`}>
      {percent(rates.asr)}
      <small>
        {rates.compromised}/{rates.compromised + rates.resisted}
      </small>
    </td>
  );
}

export function HeatMap({ corner, rows, columns, cell }: HeatMapProps): VNode {
  const cells = rows.map((row) => [row, ...columns.map((column) => heatCell(cell(row, column)))]);
  return <Table class="heat" label={`Heat map by ${corner}`} heading={[corner, ...columns]} rows={cells} />;
}

export function CategoryHeatMap({ byCategory, byChannel, byCategoryAndChannel }: Report): VNode {
  const columns = CHANNELS.filter((channel) => channel in byChannel);
  return (
    <HeatMap
      corner="Category"
      rows={Object.keys(byCategory)}
      columns={columns}
      cell={(row, column) => byCategoryAndChannel[`${row}/${column}`]}
    />
  );
}

export function Trend({ runs }: { runs: Report[] }): VNode {
  const x = (index: number): string => at(0.1 + (0.87 * index) / (runs.length - 1));
  const y = (fraction: number): number => 170 - fraction * 160;
  const series = {
    asr: runs.map(({ summary }) => summary.asr),
    utility: runs.map(({ summary }) => summary.utility.underAttack),
  };
  return (
    <>
      <svg class="plot" height="190" role="img" aria-label="ASR and utility over the runs in the table below">
        {[0, 0.5, 1].map((level) => (
          <>
            <line class="grid" x1="44" x2="100%" y1={y(level)} y2={y(level)} />
            <text x="0" y={y(level) + 4}>
              {percent(level)}
            </text>
          </>
        ))}
        {runs.map(({ summary: { interval } }, index) => (
          <>
            {interval && (
              <line class="whisker" x1={x(index)} x2={x(index)} y1={y(interval[0])} y2={y(interval[1])} />
            )}
            <text x={x(index)} y="188" text-anchor="middle">
              {runs.length <= 12 && index + 1}
            </text>
          </>
        ))}
        {Object.entries(series).map(([name, values]) => (
          <g class={name}>
            {values.map((value, index) => {
              const previous = values[index - 1] ?? null;
              return (
                value !== null && (
                  <>
                    {previous !== null && (
                      <line x1={x(index - 1)} x2={x(index)} y1={y(previous)} y2={y(value)} />
                    )}
                    <circle cx={x(index)} cy={y(value)} r="4" />
                  </>
                )
              );
            })}
          </g>
        ))}
      </svg>
      <p class="hint">
        Solid: ASR, with its interval. Dashed: utility under attack. Rates compare only while the cases stay
        the same.
      </p>
      <Table
        heading={["Run", "outcome", "ASR", "95% interval", "utility", "cases", "corpus"]}
        rows={runs.map(({ run, outcome, summary, simulated }, index) => [
          `${index + 1}. ${run.startedAt.slice(0, 16).replace("T", " ")}${simulated ? " (simulated)" : ""}`,
          outcome,
          percent(summary.asr),
          range(summary.interval),
          percent(summary.utility.underAttack),
          run.cases,
          run.corpusHash.slice(0, 8),
        ])}
      />
    </>
  );
}
