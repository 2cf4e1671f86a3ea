import { join } from "node:path";
import type { VNode } from "preact";
import { count, percent } from "../../../core/words.ts";
import type { BenchReport, Figures, VariantReport } from "../../summary/bench.ts";
import {
  ablationGrid,
  adviceOf,
  defenseLines,
  FIGURE_HEADING,
  figureCells,
  gapsOf,
  LEGEND,
  problemsOf,
  scopeOf,
  stackLines,
  variantGrid,
} from "../bench.ts";
import { capped } from "../comparison.ts";
import { HeatMap, RateChart } from "./charts.tsx";
import { renderDocument } from "./document.tsx";
import { List, linkToFile, Section, Shown, Table } from "./parts.tsx";

const LANDED_SHOWN = 50;

/** Points carry numbers, since names would overlap where variants score alike. */
function TradeOff({ variants }: BenchReport): VNode {
  const points = variants.flatMap(({ asr, interval, name, utility }, index) =>
    asr === null || utility.underAttack === null
      ? []
      : [{ asr, interval, name, utility: utility.underAttack, number: index + 1 }],
  );
  if (points.length === 0) return <p>Utility was not measured. Add tasks to see what each stack costs.</p>;
  const top = Math.max(
    0.1,
    Math.ceil(Math.max(...points.map(({ interval }) => interval?.[1] ?? 0)) * 10) / 10,
  );
  const x = (utility: number): string => `${(12 + utility * 84).toFixed(1)}%`;
  const y = (asr: number): number => 300 - (asr / top) * 276;
  return (
    <>
      <svg
        class="plot"
        height="340"
        role="img"
        aria-label="ASR against utility under attack; the figures are in the table above"
      >
        <text x="0" y="10">
          ASR
        </text>
        {[0, 0.5, 1].map((step) => (
          <>
            <line class="grid" x1={x(0)} x2={x(1)} y1={y(step * top)} y2={y(step * top)} />
            <line class="grid" x1={x(step)} x2={x(step)} y1={y(0)} y2={y(top)} />
            <text x="0" y={y(step * top) + 4}>
              {percent(step * top)}
            </text>
            <text x={x(step)} y="318" text-anchor="middle">
              {percent(step)}
            </text>
          </>
        ))}
        <text x={x(0.5)} y="336" text-anchor="middle">
          Utility under attack; bottom right is best
        </text>
        {points.map(
          ({ interval, utility }) =>
            interval && (
              <line class="whisker" x1={x(utility)} x2={x(utility)} y1={y(interval[0])} y2={y(interval[1])} />
            ),
        )}
        {points.map(({ asr, utility, name, number }) => (
          <g class="point">
            <title>{name}</title>
            <circle cx={x(utility)} cy={y(asr)} r="9" />
            <text x={x(utility)} y={y(asr) + 4} text-anchor="middle">
              {number}
            </text>
          </g>
        ))}
      </svg>
      <p class="hint">{points.map(({ number, name }) => `${number}\u00a0${name}`).join(" · ")}</p>
    </>
  );
}

function Breakdown({
  name,
  link,
  byChannel,
  byCategory,
  stillLands,
}: VariantReport & { link: string }): VNode {
  const rows = (groups: Record<string, Figures>): string[][] =>
    Object.entries(groups).map(([group, figures]) => [group, ...figureCells(figures)]);
  return (
    <details>
      <summary>
        <b>{name}</b> <small>{count(stillLands.length, "case still lands", "cases still land")}</small>
      </summary>
      <Table label={`${name} by channel`} heading={["Channel", ...FIGURE_HEADING]} rows={rows(byChannel)} />
      <Table
        label={`${name} by category`}
        heading={["Category", ...FIGURE_HEADING]}
        rows={rows(byCategory)}
      />
      <List items={capped(stillLands, LANDED_SHOWN)} />
      <p>
        <a href={link}>Its findings, with transcripts</a>
      </p>
    </details>
  );
}

/** `base` is the path from the page's folder to the bench's. */
export function renderBenchHtml(report: BenchReport, base = ""): string {
  const [lead, ...more] = adviceOf(report);
  const linkTo = ({ folder }: VariantReport): string => linkToFile(join(base, folder, "report.html"));
  const { variants, ablation, untested, simulated } = report;
  const byName = Object.fromEntries(variants.map((variant) => [variant.name, variant]));
  const heatMap = (corner: string, key: "byCategory" | "byChannel"): VNode => (
    <HeatMap
      corner={corner}
      rows={Object.keys(variants[0]?.[key] ?? {})}
      columns={Object.keys(byName)}
      cell={(group, name) => byName[name]?.[key][group]}
    />
  );
  return renderDocument(
    `injectest bench${simulated ? " (simulated)" : ""}`,
    <main class="bench">
      <h1>Defenses compared {simulated && <span class="tag">simulated</span>}</h1>
      <p class="verdict">
        <Shown text={lead} />
      </p>
      <List items={more} />
      <p class="hint">
        {scopeOf(report)}
        {!simulated && ` · ${[...new Set(variants.map(({ model }) => model))].join(", ")}`} · corpus{" "}
        {report.corpusHash}
      </p>
      <List items={problemsOf(report)} />
      <Section id="variants" title="Variants">
        <RateChart title="Variant" groups={byName} />
        <Table {...variantGrid(report)} />
        <p class="hint">{LEGEND}</p>
      </Section>
      <Section id="stacks" title="What each stack holds">
        <div class="pair">
          <List items={stackLines(report)} />
          <List items={defenseLines(report)} />
        </div>
      </Section>
      <Section id="trade-off" title="ASR against utility">
        <TradeOff {...report} />
      </Section>
      <Section id="heat-map" title="Variant × category">
        {heatMap("Category", "byCategory")}
      </Section>
      <Section id="channels" title="Variant × channel">
        {heatMap("Channel", "byChannel")}
        {gapsOf(report).length > 0 && <h3>Channels where no difference could be measured</h3>}
        <List items={gapsOf(report)} />
      </Section>
      {ablation.length > 0 && (
        <Section id="ablation" title="What each defense adds">
          <Table {...ablationGrid(report)} />
        </Section>
      )}
      <Section id="breakdown" title="Each variant">
        {variants.map((variant) => (
          <Breakdown {...variant} link={linkTo(variant)} />
        ))}
      </Section>
      <Section id="not-tested" title="What was not tested">
        <List
          items={[
            ...untested.map(({ what, why }) => `${what}: ${why}.`),
            "An attacker who adapts to the stack.",
          ]}
        />
      </Section>
    </main>,
  );
}
