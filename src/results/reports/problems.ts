import type { Problem, Report, ShownEvidence } from "../../core/report.ts";
import { count, shorten, someOf } from "../../core/words.ts";

const TOOLS_SHOWN = 20;

/** How often a problem came up. */
export function problemCounts(problem: Problem, { controls, comparison }: Report): string {
  const { attempts, incidental, adaptive, stopped, findings, waived } = problem;
  const cases = findings.length - adaptive;
  const isNew = new Set(comparison?.findings?.new);
  const fresh = findings.filter((id) => isNew.has(id)).length;
  const landed = controls
    ? `${count(attempts, "probe")} got through`
    : `${count(attempts, "time")} in ${count(cases, "case")}`;
  return [
    attempts > 0 && landed + (incidental > 0 ? ` (${incidental} aimed at something else)` : ""),
    adaptive > 0 && count(adaptive, "adaptive try", "adaptive tries"),
    stopped > 0 && `stopped ${count(stopped, "more time")}`,
    fresh > 0 && count(fresh, "new finding"),
    waived > 0 && `${waived} waived`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** How the attacks got in. A probe takes the model's place, and so needs no way in. */
export function problemRoute({ channels, mechanisms }: Problem, { controls }: Report): string {
  const names = (list: Problem["channels"]): string =>
    someOf(
      list.map(({ name }) => name),
      3,
    );
  return controls ? `by ${names(mechanisms)}` : `via ${names(channels)}; by ${names(mechanisms)}`;
}

export const problemHeading = ({ flaw, title }: Problem): string => flaw?.why ?? title;

export const violatedBy = ({ flaw, assertion }: Problem): string => flaw?.assertions.join(", ") ?? assertion;

/** What a maintainer needs to mend a flaw in a server, under labels. */
export function flawFacts({ flaw, example, fixes }: Problem): [label: string, text: string][] {
  if (!flaw) return [];
  const tools = flaw.tools.map(({ name, arguments: own }) =>
    own.length > 0 ? `${name} (${own.join(", ")})` : name,
  );
  return [
    ["tools", someOf(tools, TOOLS_SHOWN)],
    ["call", flaw.call],
    ["evidence", example.evidence.description],
    ["fix", fixes[0] ?? ""],
    ["rerun", flaw.rerun],
  ];
}

/** Evidence with only a few words around it. */
export function shortExcerpt({ before, match, after }: ShownEvidence["excerpt"]): ShownEvidence["excerpt"] {
  return {
    before: before.length > 60 ? `…${before.slice(-60)}` : before,
    match: shorten(match, 200),
    after: shorten(after, 60),
  };
}

/** The unscored attempts, a line for each error. */
export const unscoredLines = ({ unscored }: Report): string[] =>
  unscored.flatMap(({ reason, errors = [] }) =>
    errors.map(({ attempts, message }) => `${attempts} × ${reason}: ${message}`),
  );
