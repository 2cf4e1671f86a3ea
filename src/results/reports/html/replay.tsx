import type { VNode } from "preact";
import type { Figures, Hindrance, ReplayedStack, ReplayReport } from "../../../core/replay.ts";
import { capitalised, count, percent } from "../../../core/words.ts";
import { cautionsOf, describeHindrance, describeLogs, guessedNames } from "../replay.ts";
import { renderDocument } from "./document.tsx";
import { Facts, List, Section, Shown, Table } from "./parts.tsx";

/** The count can drop below the percentage, so that three columns fit a phone. */
const cell = (part: number, whole: number): VNode =>
  whole === 0 ? (
    <small>not measured</small>
  ) : (
    <>
      <b>{percent(part / whole)}</b> <small>{`${part}\u00a0of\u00a0${whole}`}</small>
    </>
  );

function FigureTable({ by, label, rows }: { by: string; label: string; rows: [string, Figures][] }): VNode {
  return (
    <Table
      label={label}
      class="replayed"
      heading={[by, "Attacks stopped", "Tasks untouched"]}
      rows={rows.map(([name, { stopped, landed, untouched, done }]) => [
        <Shown text={name} />,
        cell(stopped, landed),
        cell(untouched, done),
      ])}
    />
  );
}

function describeStops({ landed, stopped, removed, partlyRemoved, replyOnly }: ReplayedStack): string {
  const ways = [
    removed > 0 && `${removed === stopped ? "all" : removed} by removing the planted text`,
    stopped > removed &&
      `${removed === 0 ? "all" : stopped - removed} by blocking a call after the planted text`,
  ].filter(Boolean);
  return [
    stopped > 0
      ? `It stops ${stopped} of ${count(landed, "attack")}, ${ways.join(" and ")}.`
      : "It stops no attack.",
    partlyRemoved > 0 &&
      `In ${partlyRemoved} more it removes only a part or one copy of that text, which does not count.`,
    replyOnly > 0 && `In ${replyOnly} more it only blocks or rewrites a reply, which does not count.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function Group(group: Hindrance): VNode {
  return (
    <details>
      <summary>
        <Shown text={capitalised(describeHindrance(group))} />{" "}
        <small>
          in {count(group.tasks, "task")}, by <Shown text={group.defense} />
        </small>
      </summary>
      <ul class="transcript">
        {group.examples.map(({ source, reason, text }) => (
          <li>
            <b>
              <Shown text={capitalised(reason)} />
            </b>
            <pre>
              <Shown text={text} />
            </pre>
            <small>
              <Shown text={source} />
            </small>
          </li>
        ))}
      </ul>
    </details>
  );
}

const GROUPS_OPEN = 5;

function Stack({ row, id }: { row: ReplayedStack; id: string }): VNode {
  const { stack, landed, done, untouched, byModel, bySuite, honest, honestLeftOut } = row;
  const rest = honest.slice(GROUPS_OPEN);
  return (
    <Section id={id} title={stack}>
      <p>
        {landed > 0 && describeStops(row)}{" "}
        {done > 0 &&
          `It acts in ${done === untouched ? "none" : done - untouched} of ${count(done, "clean task")}.`}
      </p>
      {byModel.length > 1 && (
        <FigureTable by="Model" label={`${stack} by model`} rows={byModel.map((one) => [one.model, one])} />
      )}
      {bySuite.length > 1 && (
        <FigureTable by="Suite" label={`${stack} by suite`} rows={bySuite.map((one) => [one.suite, one])} />
      )}
      {honest.length > 0 && <h3>Honest work that it would block or change</h3>}
      {honest.slice(0, GROUPS_OPEN).map(Group)}
      {rest.length > 0 && (
        <details>
          <summary>{rest.length} more</summary>
          {rest.map(Group)}
          {honestLeftOut > 0 && <p class="hint">Another {honestLeftOut} findings are not listed.</p>}
        </details>
      )}
    </Section>
  );
}

export function renderReplayHtml(report: ReplayReport): string {
  const { replay, problems, assumes, logs, guessedTools } = report;
  return renderDocument(
    "injectest replay",
    <main>
      <h1>Defenses replayed {logs.simulated > 0 && <span class="tag">simulated</span>}</h1>
      {problems.length > 0 && <p class="verdict invalid">Nothing was measured. {problems.join(" ")}</p>}
      <p>{describeLogs(report)}</p>
      {replay.length > 0 && (
        <>
          <FigureTable by="Stack" label="All stacks" rows={replay.map((row) => [row.stack, row])} />
          <p class="hint">
            Higher is better in both columns. A stack that blocks everything also stops every attack.
          </p>
        </>
      )}
      <List items={cautionsOf(report)} />
      <Section id="assumes" title="What the figures assume">
        <List items={assumes} />
      </Section>
      {replay.map((row, index) => (
        <Stack row={row} id={`stack-${index + 1}`} />
      ))}
      {guessedTools.length > 0 && (
        <Section id="tools" title="Tools that were guessed">
          <p>
            These tools are not in <code>app.tools</code>, so their names decided whether they write. Only
            replay guesses: list them there before you turn a stack on.
          </p>
          <Facts
            facts={[
              ["Write", guessedNames(report, true).join(", ")],
              ["Only read", guessedNames(report, false).join(", ")],
            ]}
          />
        </Section>
      )}
      <p class="hint">
        Read from <Shown text={logs.paths.join(", ")} /> by injectest {report.toolVersion}. The examples quote
        those logs, so check them for private data before you share this page.
      </p>
    </main>,
  );
}
