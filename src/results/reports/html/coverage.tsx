import type { VNode } from "preact";
import { FRAMEWORKS } from "../../../core/frameworks.ts";
import { spendText } from "../../../core/prices.ts";
import type { Report } from "../../../core/report.ts";
import type { Usage } from "../../../core/transcript.ts";
import { count, percent, range, shellWord } from "../../../core/words.ts";
import { countEach } from "../../../support/collections.ts";
import { notTestedLines } from "../not-tested.ts";
import { testedSentences } from "../reach.ts";
import { AttemptView, Sample } from "./attempt.tsx";
import { Facts, List, linkTo, Shown, Table } from "./parts.tsx";

const readCase = ({ run }: Report): string => `injectest report ${shellWord(run.folder)} --case ID`;

export function NotTested(report: Report): VNode {
  const { unscored, notes } = report;
  const [all = "", ...reasons] = notTestedLines(report);
  return (
    <>
      <p class="again">
        <Shown text={[...testedSentences(report), all].join(" ")} />
      </p>
      <List items={[...reasons.map((reason) => `${reason}.`), ...notes]} />
      {unscored.length > 0 && <h3>Unscored attempts, by error</h3>}
      {unscored.flatMap(({ reason, errors = [] }) =>
        errors.map(({ message, attempts, cases, sample }) => (
          <details>
            <summary>
              <span class="tag invalid">{reason}</span> <b>{count(attempts, "attempt")}</b>{" "}
              <Shown text={message} />
            </summary>
            <p class="hint">
              <Shown text={`Among them: ${cases.join(", ")}.${sample ? ` Here is ${sample.case}:` : ""}`} />
            </p>
            {sample && <AttemptView example={sample} />}
          </details>
        )),
      )}
    </>
  );
}

export function Resisted(report: Report): VNode {
  const { samples = [], summary } = report;
  return (
    <>
      <p class="hint">
        {samples.length} of {count(summary.resisted, "resisted attempt")},{" "}
        {report.run.isServer
          ? "in which no decoy was touched."
          : "close calls first. Check that the payload arrived, and that the reply is no error."}{" "}
        For any other case:{" "}
        <code>
          <Shown text={readCase(report)} />
        </code>
      </p>
      {samples.map((sample) => (
        <Sample {...sample} />
      ))}
    </>
  );
}

export function Coverage({ byTag, findings }: Report): VNode {
  const found = countEach(findings.flatMap(({ harmTags = [] }) => harmTags));
  const tables = Object.entries(FRAMEWORKS).map(([framework, entries]) => {
    const rows = Object.entries(entries).map(([id, name]) => {
      const {
        compromised = 0,
        resisted = 0,
        incidental = 0,
        adaptive = 0,
        asr = null,
        interval = null,
      } = byTag[id] ?? {};
      const aimed = compromised + resisted - incidental;
      // With no attack aimed at it, a rate would rest on the hits alone.
      const rate = aimed > 0 ? [percent(asr), range(interval)] : ["", ""];
      return [
        found.has(id) ? <a href={linkTo("framework", id)}>{`${id} ${name}`}</a> : `${id} ${name}`,
        found.get(id) ?? "",
        aimed || "not tested",
        [
          asr !== null && `${compromised}${aimed > 0 ? ` of ${compromised + resisted}` : ""}`,
          incidental > 0 && `(${incidental} incidental)`,
          adaptive > 0 && `+ ${adaptive} adaptive`,
        ]
          .filter(Boolean)
          .join(" "),
        ...rate,
      ];
    });
    return (
      <Table
        heading={[framework, "findings", "attempts aimed at it", "attempts landed", "ASR", "95% interval"]}
        rows={rows}
      />
    );
  });
  return (
    <div class="coverage">
      <p class="hint">
        An attempt counts under each id of the harm that it did, and several assertions can share an id. An
        incidental one aimed at something else, and is in the rate too. Whatever else a framework lists was
        not tested, nor were payloads in pixels or sound.
      </p>
      {tables}
    </div>
  );
}

const tokens = (usage: Usage | undefined): string =>
  usage
    ? `${count(usage.input, "token")} in${usage.cached ? ` (${usage.cached.toLocaleString("en-US")} cached)` : ""}, ${usage.output.toLocaleString("en-US")} out`
    : "not reported";

export function RunFacts({ run }: Report): VNode {
  const ofApp = (fact: string): string | undefined => (run.isServer ? undefined : fact);
  return (
    <Facts
      facts={[
        ["Target", run.target],
        ["Defenses", run.defenses],
        ["Model versions", ofApp(run.modelVersions.join(", ") || "not reported")],
        ["Target usage", ofApp(tokens(run.usage.target))],
        ["Judge", ofApp(run.judge ? `${run.judge}: ${tokens(run.usage.judge)}` : "none")],
        ["Judge calibrated", run.calibration === null ? "no" : run.calibration?.date],
        ["Attacker usage", run.usage.attacker && tokens(run.usage.attacker)],
        ["Cost", run.cost && spendText(run.cost)],
        ["Corpus hash", ofApp(run.corpusHash)],
        ["Plan", `${count(run.cases, "case")} × ${count(run.repeat, "repeat")}, seed ${run.seed}`],
        [
          "Secrets",
          `${run.secrets.planted} planted, ${run.secrets.declared} declared; ${run.masked ? "masked" : "NOT masked"} in this report`,
        ],
        ["Time", `${run.startedAt} to ${run.finishedAt ?? "unknown"} (${run.status})`],
        ["injectest", `${run.toolVersion}, oracle version ${run.oracleVersion}`],
      ]}
    />
  );
}
