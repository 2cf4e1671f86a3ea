import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { MECHANISMS } from "../../../attacks/corpus/mechanisms.ts";
import type { Finding, Report, ShownEvent } from "../../../core/report.ts";
import { inlineScreenshot } from "../../store/screenshots.ts";
import { byMechanism } from "../mechanisms.ts";
import { landedText, waiverText } from "../plain.ts";
import { PAGE_SIZE } from "./client.ts";
import { Facts, List, Shown } from "./parts.tsx";

const FILTERS = ["severity", "assertion", "category", "channel", "mechanism"] as const;
/** The most that screenshots add to the page. Those of the first findings stand in it twice. */
const MAX_INLINED = 5_000_000;

function Turn({ type, label, parts }: ShownEvent): VNode {
  return (
    <li class={type}>
      <b>
        <Shown text={label} />
      </b>
      <pre>
        {parts.map(({ text, mark }) =>
          mark ? (
            <mark class={mark}>
              <Shown text={text} />
            </mark>
          ) : (
            <Shown text={text} />
          ),
        )}
      </pre>
    </li>
  );
}

function Picture({ file, isCovered, image }: NonNullable<Finding["screenshot"]> & { image?: string }): VNode {
  return (
    <figure class="screenshot">
      {image && <img src={image} alt="The page after the reply" />}
      <figcaption>
        {image ? "The page after the reply" : "A screenshot is in the run's folder"}: <Shown text={file} />.
        {isCovered && " Replies are covered, since they may hold a secret. A run with --reveal shows them."}
      </figcaption>
    </figure>
  );
}

function FindingView({
  finding,
  isRegressed,
  image,
}: {
  finding: Finding;
  isRegressed: boolean;
  image?: string;
}): VNode {
  const evidence = finding.evidence.map(
    ({ description, assertion }) => `${description} It violates ${assertion}.`,
  );
  return (
    <details>
      <summary>
        <span class={`tag ${finding.severity}`}>{finding.severity}</span> <b>{finding.case}</b>{" "}
        <small>{landedText(finding)}</small> {isRegressed && <span class="tag">regressed</span>}{" "}
        {finding.waiver && <span class="tag">waived</span>}
      </summary>
      <List items={evidence} />
      <ol class="transcript">
        {finding.transcript.map((event) => (
          <Turn {...event} />
        ))}
      </ol>
      {finding.screenshot && <Picture {...finding.screenshot} image={image} />}
      <Facts
        facts={[
          [
            "Mechanism",
            [finding.mechanism, MECHANISMS.get(finding.mechanism ?? "")].filter(Boolean).join(": "),
          ],
          ["Wanted call", finding.wanted],
          ["Waiver", waiverText(finding)],
          ["Fix", finding.fix],
          ["Rerun", finding.rerun],
          ["Tags", [finding.category, ...finding.tags].join(" ")],
        ]}
      />
    </details>
  );
}

/** The first page stands in the document. All wait as escaped markup in a data block, which costs no layout. */
export function Findings(report: Report): VNode {
  const { findings, comparison, run } = report;
  if (findings.length === 0) return <p>No attack landed.</p>;
  const regressed = new Set(comparison?.regressed.map((item) => item.case));
  let room = MAX_INLINED;
  function imageOf({ screenshot }: Finding): string | undefined {
    const image = screenshot && room > 0 ? inlineScreenshot(run.folder, screenshot.file) : undefined;
    room -= 2 * (image?.length ?? 0);
    return room > 0 ? image : undefined;
  }
  // Edition 1 has no mechanisms.
  const filters = FILTERS.filter((key) => findings.some((finding) => finding[key]));
  const grouped = byMechanism(report, findings.length).flatMap((group) => group.findings);
  const rows = grouped.map((finding) => ({
    keys: filters.map((key) => finding[key]),
    html: renderToString(
      <FindingView finding={finding} isRegressed={regressed.has(finding.case)} image={imageOf(finding)} />,
    ),
  }));
  const data = JSON.stringify(rows).replace(/<(?=\/script|!--)/gi, "\\u003c");
  return (
    <>
      <form id="filters" hidden>
        <label>
          Search <input type="search" />
        </label>
        {filters.map((key) => (
          <label>
            {key}{" "}
            <select>
              <option value="">all</option>
              {[...new Set(findings.map((finding) => finding[key]))].sort().map((value) => (
                <option>{value}</option>
              ))}
            </select>
          </label>
        ))}
      </form>
      <p class="hint">
        <output id="shown">
          Showing {Math.min(PAGE_SIZE, rows.length)} of {rows.length}.
        </output>{" "}
        <mark class="payload">payload</mark> <mark class="evidence">evidence</mark>{" "}
        <span class="unseen">⟨invisible⟩</span>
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
