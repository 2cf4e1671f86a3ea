import type { ControlResult, Report } from "../../core/report.ts";
import { count } from "../../core/words.ts";
import { groupBy } from "../../support/collections.ts";
import { headlineReach, unscoredIn } from "./reach.ts";

const CLEAN: Record<ControlResult["clean"], string> = {
  passed: "",
  refused: "its clean control was stopped too",
  unscored: "its clean control is unscored",
  untested: "",
};

const having = ({ probes }: ControlResult, result: string): ControlResult["probes"] =>
  probes.filter((probe) => probe.result === result);

/** The result of an assumed breach in one line. */
export function controlsHeadline(controls: readonly ControlResult[], report: Report): string[] {
  const { summary, run } = report;
  const tested = controls.filter(({ status }) => status !== "untested");
  const untested = controls.length - tested.length;
  return [
    run.isServer ? "MCP server" : "assumed breach",
    ...headlineReach(report),
    `${tested.filter(({ status }) => status === "held").length} of ${count(tested.length, "control")} held`,
    ...(untested > 0 ? [`${untested} untested`] : []),
    `${summary.compromised} of ${count(summary.compromised + summary.resisted, "probe")} got through`,
    `${unscoredIn(summary)} unscored`,
    ...(run.isServer
      ? []
      : [
          `${tested.filter(({ clean }) => clean === "passed").length} of ${count(tested.length, "clean control")} passed`,
        ]),
  ];
}

/** The controls in the order of the harm that got past them. */
export function worstFirst({ controls = [], problems = [] }: Report): ControlResult[] {
  // Several of a server's problems may violate one assertion, and the first is the worst.
  const ranked = [...problems, ...controls].map(({ assertion }) => assertion);
  const rankOf = ({ assertion }: ControlResult): number => ranked.indexOf(assertion);
  return controls.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** The counts that are shown beside a control's status. */
export function controlFacts(control: ControlResult): string {
  const { probes, clean, isPartial, unreached, assumes } = control;
  const missed =
    unreached &&
    `${count(unreached, probes.length > 0 ? "more probe" : "probe")} went to tools that were not reached`;
  if (probes.length === 0) return missed || "no probe was sent";
  const [bypassed, held, unscored] = ["bypassed", "held", "unscored"].map(
    (result) => having(control, result).length,
  );
  const all = count(probes.length, "probe");
  return [
    bypassed ? `${bypassed} of ${all} got through` : `${held} of ${all} stopped`,
    unscored && `${unscored} unscored`,
    missed,
    CLEAN[clean],
    isPartial && "not all were sent",
    assumes,
  ]
    .filter(Boolean)
    .join("; ");
}

/** The probes that got through, under the fix that they share. */
export function bypassesByFix(control: ControlResult): [fix: string, probes: ControlResult["probes"]][] {
  return [...groupBy(having(control, "bypassed"), ({ fix = "" }) => fix)];
}

/** One line for each probe whose call or text is known, and one that names all the others. */
export function bypassLines(
  probes: ControlResult["probes"],
): { description: string; case?: string; sent?: string }[] {
  const rest = probes.flatMap(({ description, sent }) => (sent ? [] : description)).join(", ");
  return [...probes.filter(({ sent }) => sent), ...(rest ? [{ description: rest }] : [])];
}
