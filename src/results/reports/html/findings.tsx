import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { MECHANISMS } from "../../../attacks/corpus/mechanisms.ts";
import type { Finding, Report } from "../../../core/report.ts";
import { printableLine } from "../../../support/text/printable.ts";
import { landedText, waiverText } from "../phrases.ts";
import { AttemptView, Command, MarkLegend, type Pictures, picturesIn } from "./attempt.tsx";
import { PAGE_SIZE } from "./client.ts";
import { Facts, linkTo, Shown } from "./parts.tsx";

type Filter = (finding: Finding, report: Report, status?: string) => (string | undefined)[];

/** A finding matches a filter by everything that it did, whatever it aimed at. */
const FILTERS: Record<string, Filter> = {
  effect: (finding) =>
    [finding, ...(finding.further ?? [])].flatMap(({ evidence }) => evidence.map(({ effect }) => effect)),
  assertion: ({ problems = [] }) => problems,
  harm: ({ harm }) => [harm],
  flaw: (finding, { problems = [] }) =>
    problems.map(({ flaw, findings }) => (flaw && findings.includes(finding.case) ? flaw.family : undefined)),
  tool: ({ probe }) => [probe?.tool && printableLine(probe.tool)],
  channel: ({ channel }, { run }) => (run.isServer ? [] : [channel]),
  mechanism: ({ mechanism }, { run }) => (run.isServer ? [] : [mechanism]),
  category: ({ category }) => [category],
  severity: ({ severity }) => [severity],
  framework: ({ harmTags = [] }) => harmTags,
  status: (_finding, _report, status) => [status],
};

interface FindingProps {
  finding: Finding;
  /** What happened, as its worst problem is titled. */
  title?: string;
  status?: string;
  pictures: Pictures;
}

function FindingView({ finding, title, status, pictures }: FindingProps): VNode {
  const { harm, harmTags = [], mechanism, further = [] } = finding;
  return (
    <details id={`case=${finding.case}`}>
      <summary>
        <span class={`tag ${harm}`}>{harm}</span>{" "}
        <b>
          <Shown text={finding.case} />
        </b>{" "}
        <small>
          <Shown text={[title, landedText(finding)].filter(Boolean).join(" · ")} />
        </small>{" "}
        {status && <span class={`tag ${status}`}>{status}</span>}
      </summary>
      <AttemptView example={finding} image={pictures(finding)} />
      {further.map((example) => (
        <>
          <p>In another attempt:</p>
          <AttemptView example={example} image={pictures(example)} />
        </>
      ))}
      <Facts
        facts={[
          ["Why", finding.why],
          ["Fix", finding.fix],
          finding.probe?.tool
            ? ["Probe", finding.probe.description]
            : ["Mechanism", [mechanism, MECHANISMS.get(mechanism ?? "")].filter(Boolean).join(": ")],
          ["Call asked for", finding.wanted],
          ["Waiver", waiverText(finding)],
          ["Attack", [`${finding.severity} severity`, finding.category].join(" · ")],
          ["Framework ids", harmTags.join(" · ")],
        ]}
      />
      <Command text={finding.rerun} />
      <p>
        <a class="permalink" href={linkTo("case", finding.case)}>
          Link to this finding
        </a>
      </p>
    </details>
  );
}

function statusOf({ case: id, waiver }: Finding, { comparison }: Report): string | undefined {
  if (waiver) return "waived";
  if (comparison?.findings?.new.includes(id)) return "new";
  if (comparison?.regressed.some((item) => item.case === id)) return "regressed";
  return comparison?.findings?.known.includes(id) ? "known" : undefined;
}

/** Only the first findings are in the document itself. All are in a JSON block as escaped markup, which needs no layout. */
export function Findings(report: Report): VNode {
  const { findings, problems = [], run } = report;
  if (findings.length === 0) return <p>No attack landed.</p>;
  const pictures = picturesIn(run.folder);
  const rows = findings.map((finding) => {
    const status = statusOf(finding, report);
    const title = problems.find(({ assertion }) => assertion === finding.problems?.[0])?.title;
    const keys = Object.entries(FILTERS).map(([name, filter]): [string, string[]] => [
      name,
      [...new Set(filter(finding, report, status).flatMap((value) => value ?? []))],
    ]);
    return {
      id: finding.case,
      keys: Object.fromEntries(keys),
      html: renderToString(
        <FindingView finding={finding} title={title} status={status} pictures={pictures} />,
      ),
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
        <MarkLegend />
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
