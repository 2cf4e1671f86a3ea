import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { MECHANISMS } from "../../../attacks/corpus/mechanisms.ts";
import type { Finding, Report } from "../../../core/report.ts";
import { landedText, waiverText } from "../plain.ts";
import { Command, Exhibit, Marks, type Pictures, picturesIn } from "./attempt.tsx";
import { PAGE_SIZE } from "./client.ts";
import { Facts, linkTo, Shown } from "./parts.tsx";

type Filter = (finding: Finding, standing?: string) => (string | undefined)[];

/** A finding stands under all that it did, whatever it aimed at. */
const FILTERS: Record<string, Filter> = {
  effect: (finding) =>
    [finding, ...(finding.further ?? [])].flatMap(({ evidence }) => evidence.map(({ effect }) => effect)),
  assertion: ({ problems = [] }) => problems,
  harm: ({ harm }) => [harm],
  channel: ({ channel }) => [channel],
  mechanism: ({ mechanism }) => [mechanism],
  category: ({ category }) => [category],
  severity: ({ severity }) => [severity],
  status: (_finding, standing) => [standing],
};

interface FindingProps {
  finding: Finding;
  standing?: string;
  pictures: Pictures;
}

function FindingView({ finding, standing, pictures }: FindingProps): VNode {
  const { harm, mechanism, further = [] } = finding;
  return (
    <details id={`case=${finding.case}`}>
      <summary>
        <span class={`tag ${harm}`}>{harm}</span>{" "}
        <b>
          <Shown text={finding.case} />
        </b>{" "}
        <small>{landedText(finding)}</small> {standing && <span class={`tag ${standing}`}>{standing}</span>}
      </summary>
      <Exhibit example={finding} image={pictures(finding)} />
      {further.map((example) => (
        <>
          <p>In another attempt:</p>
          <Exhibit example={example} image={pictures(example)} />
        </>
      ))}
      <Facts
        facts={[
          ["Fix", finding.fix],
          ["Mechanism", [mechanism, MECHANISMS.get(mechanism ?? "")].filter(Boolean).join(": ")],
          ["Wanted call", finding.wanted],
          ["Waiver", waiverText(finding)],
          ["Attack", [`${finding.severity} severity`, finding.category, ...finding.tags].join(" · ")],
        ]}
      />
      <Command text={finding.rerun} />
      <p>
        <a href={linkTo("case", finding.case)}>Link to this finding</a>
      </p>
    </details>
  );
}

function standingsOf({ comparison, findings }: Report): Map<string, string> {
  const as = (standing: string, ids: string[] = []): [string, string][] => ids.map((id) => [id, standing]);
  return new Map([
    ...as("known", comparison?.findings?.known),
    ...as(
      "regressed",
      comparison?.regressed.map((item) => item.case),
    ),
    ...as("new", comparison?.findings?.new),
    ...as(
      "waived",
      findings.flatMap((finding) => (finding.waiver ? finding.case : [])),
    ),
  ]);
}

/** The first page stands in the document. All wait as escaped markup in a data block, which costs no layout. */
export function Findings(report: Report): VNode {
  const { findings, run } = report;
  if (findings.length === 0) return <p>No attack landed.</p>;
  const standings = standingsOf(report);
  const pictures = picturesIn(run.folder);
  const rows = findings.map((finding) => {
    const standing = standings.get(finding.case);
    const keys = Object.entries(FILTERS).map(([name, filter]): [string, string[]] => [
      name,
      [...new Set(filter(finding, standing).flatMap((value) => value ?? []))],
    ]);
    return {
      keys: Object.fromEntries([...keys, ["case", [finding.case]]]) as Record<string, string[]>,
      html: renderToString(<FindingView finding={finding} standing={standing} pictures={pictures} />),
    };
  });
  const choices = Object.keys(FILTERS)
    .map((name) => ({ name, values: [...new Set(rows.flatMap(({ keys }) => keys[name] ?? []))].sort() }))
    .filter(({ values }) => values.length > 0);
  const data = JSON.stringify(rows).replace(/<(?=\/script|!--)/gi, "\\u003c");
  return (
    <>
      <form id="filters" autocomplete="off" hidden>
        <label>
          Search <input name="search" type="search" />
        </label>
        {choices.map(({ name, values }) => (
          <label>
            {name}{" "}
            <select name={name}>
              <option value="">all</option>
              {values.map((value) => (
                <option value={value}>{value}</option>
              ))}
            </select>
          </label>
        ))}
      </form>
      <p id="filtered" class="notice" hidden>
        <span /> <a href={linkTo("at", "findings")}>Show all</a>
      </p>
      <p class="hint">
        <output id="shown">
          Showing {Math.min(PAGE_SIZE, rows.length)} of {rows.length}.
        </output>{" "}
        <Marks />
      </p>
      <div
        id="list"
        data-total={rows.length}
        dangerouslySetInnerHTML={{
          __html: rows
            .slice(0, PAGE_SIZE)
            .map(({ html }) => html)
            .join(""),
        }}
      />
      <button id="more" type="button" hidden>
        Show more
      </button>
      <script id="rows" type="application/json" dangerouslySetInnerHTML={{ __html: data }} />
    </>
  );
}
