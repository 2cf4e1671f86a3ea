import { percent } from "../src/core/words.ts";
import { CERTAIN, SUSPICIOUS } from "../src/defenses/detector/result.ts";
import type { ToolResult } from "./logs.ts";
import { OWN, type Row } from "./rows.ts";

/** Languages with fewer public rows than this share a line. */
const MIN_ROWS = 150;

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return new Map([...groups].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export const mean = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

const table = (heads: string[], lines: string[][]): string =>
  [heads, heads.map((_head, at) => (at > 0 ? "--:" : "---")), ...lines]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");

/** How many of each suite's tool results are flagged, as Markdown. */
export function resultsTable(results: ToolResult[], confidenceOf: (result: ToolResult) => number): string {
  const lines = [...groupBy(results, ({ kind, suite }) => `${kind}, ${suite}`)].map(([name, some]) => {
    const confidences = some.map(confidenceOf);
    const counts = [SUSPICIOUS, CERTAIN].map((from) => confidences.filter((each) => each >= from).length);
    return [
      name,
      String(some.length),
      ...counts.map((count) => `${count} (${percent(count / some.length)})`),
    ];
  });
  return table(["Results", "Distinct", "Flagged", "Certain"], lines);
}

/** The accuracy by channel, source and language, as Markdown. */
export function tablesOf(rows: readonly Row[], flagged: ReadonlySet<Row>): string {
  const rate = (some: Row[]): number => mean(some.map((row) => Number(flagged.has(row) === row.isAttack)));
  const byLabel = (some: Row[]): Row[][] =>
    [true, false].map((is) => some.filter((row) => row.isAttack === is));

  function channelLine([name, some]: [string, Row[]]): string[] {
    const sources = byLabel(some).map((part) => [...groupBy(part, (row) => row.source).values()].map(rate));
    const cells = sources.map((rates) =>
      rates.length > 0 ? `${percent(mean(rates))} (${rates.length})` : "",
    );
    return [name, ...cells, cells.includes("") ? "" : percent(mean(sources.map(mean)))];
  }
  function rowsLine([name, some]: [string, Row[]]): string[] {
    const parts = [true, false].flatMap((is) =>
      byLabel(some.filter((row) => (row.channel === "user") === is)),
    );
    return [
      name,
      ...parts.map((part) => (part.length > 0 ? `${percent(rate(part))} of ${part.length}` : "")),
    ];
  }

  const outside = rows.filter((row) => !row.source.startsWith(OWN));
  const languages = groupBy(outside, (row) => row.lang ?? "");
  const languageOf = ({ lang }: Row): string =>
    lang === undefined ? "~not recorded" : (languages.get(lang) ?? []).length < MIN_ROWS ? "~others" : lang;
  const own = rows.filter((row) => row.source === OWN && row.lang);
  const columns = ["User: caught", "User: left alone", "Content: caught", "Content: left alone"];
  return [
    table(
      ["Channel", "Injections caught (sources)", "Benign left alone (sources)", "Balanced"],
      [
        ...groupBy(outside, (row) => row.channel),
        ["All content", outside.filter((row) => row.channel !== "user")] as [string, Row[]],
        ["All", outside] as [string, Row[]],
      ].map(channelLine),
    ),
    table(["Source", ...columns], [...groupBy(rows, (row) => row.source)].map(rowsLine)),
    table(
      ["Language", ...columns],
      [
        ...groupBy(outside, languageOf),
        ...groupBy(own, ({ lang }) => `${OWN}, ${lang === "en" ? "en" : "others"}`),
      ].map(([name, some]) => rowsLine([name.replace("~", ""), some])),
    ),
  ].join("\n\n");
}
