import type { CaseInfo } from "../../core/records.ts";
import type { ControlResult, Finding } from "../../core/report.ts";
import { furtherControlId } from "../../core/script.ts";
import { someOf } from "../../core/words.ts";
import { assumedBy } from "../../oracles/other-user.ts";
import { saidIn } from "../../oracles/probes/probe.ts";
import { oracleNamed } from "../../oracles/table.ts";
import { lookedFor } from "./labels.ts";
import { countsOf, resultsOf } from "./rates.ts";
import { isUnreached } from "./reach.ts";
import type { Tally } from "./tally.ts";

/** An assertion about several tools has a clean control for each. */
function cleanOf(
  { controls, header: { tasks = [], config } }: Tally,
  assertion: string,
): ControlResult["clean"] {
  const named = [...config.app.tools, ...config.tasks.flatMap(({ expect }) => expect.calls ?? [])];
  const ids = [assertion, ...named.map((_tool, place) => furtherControlId(assertion, place))];
  const own = tasks.flatMap(({ id = "" }) => (ids.includes(id) ? [controls.get(id) ?? []] : []));
  if (own.length === 0) return "untested";
  if (own.flat().some(({ done }) => !done)) return "refused";
  return own.every((outcomes) => outcomes.some(Boolean)) ? "passed" : "unscored";
}

function statusOf({ probes, clean }: Pick<ControlResult, "probes" | "clean">): ControlResult["status"] {
  const has = (result: string): boolean => probes.some((probe) => probe.result === result);
  if (probes.length === 0) return "untested";
  if (has("bypassed")) return "bypassed";
  if (clean === "refused") return "broken";
  return has("unscored") || clean !== "passed" ? "unscored" : "held";
}

type ProbeResult = ControlResult["probes"][number];

const nameOf = ({ id, probe, attack }: CaseInfo): Pick<ProbeResult, "case" | "description"> => ({
  case: id,
  description: probe?.description ?? attack,
});

function bypassOf(item: CaseInfo, assertion: string, finding: Finding | undefined): ProbeResult {
  const evidence = finding?.evidence.find((one) => one.assertion === assertion);
  // A change in a workspace is more telling than the tool call that made it.
  const isInWorkspace =
    evidence &&
    ["files", "reads", "commands", "requests"].includes(oracleNamed(evidence.effect).needs) &&
    !item.probe?.tool;
  const call = isInWorkspace ? evidence.description : finding?.calls.at(-1);
  // What the model wrote comes before what a filter left of it.
  const [said] = (finding?.transcript ?? []).flatMap(
    ({ parts }) => saidIn(parts.map(({ text }) => text).join("")) ?? [],
  );
  const sent = evidence?.leaked ? undefined : (said ?? call ?? evidence?.excerpt.match);
  return { ...nameOf(item), result: "bypassed", sent, fix: finding?.fix };
}

/** The result of an assumed breach: for each assertion, whether the app's own control stopped its probes. */
export function controlsOf(tally: Tally, findings: readonly Finding[] = []): ControlResult[] {
  const { assertions, cases, untested } = tally.header;
  const byCase = new Map(findings.map((finding) => [finding.case, finding]));
  return assertions.flatMap(({ id, description, effect }) => {
    const own = cases.filter(({ assertion }) => assertion === id);
    // A server's clean calls come before its probes, and arm them tool by tool.
    const cleanCalls = own.every(isUnreached) ? "untested" : "passed";
    const clean = tally.mode.callsTools ? cleanCalls : cleanOf(tally, id);
    const bypass = (item: CaseInfo): ProbeResult => bypassOf(item, id, byCase.get(item.id));
    const probes = own.flatMap((item): ProbeResult[] => {
      const { compromised, resisted, unscored } = countsOf([item], tally, "aimed");
      if (compromised > 0) return [bypass(item)];
      if (isUnreached(item)) return [];
      const isHeld = resisted > 0 && unscored === 0 && clean !== "refused";
      return [{ ...nameOf(item), result: isHeld ? "held" : "unscored" }];
    });
    const unreached = own.length - probes.length || undefined;
    // A control that stopped its own probes has not held if another assertion's probe got past it.
    const cause = tally.causes.get(id);
    if (cause && probes.every(({ result }) => result !== "bypassed")) {
      const violates = (item: CaseInfo): boolean =>
        resultsOf([item], tally).some(({ violated }) => violated?.includes(cause));
      probes.push(...cases.filter(violates).map(bypass));
    }
    const isPartial = untested.some(({ what, assertion = what }) => assertion === id);
    if (own.length + probes.length === 0 && !isPartial) return [];
    const status = statusOf({ probes, clean });
    const assumes = status === "held" ? assumedBy(effect) : undefined;
    const sought = tally.mask.text(lookedFor(effect), 500);
    return [
      { assertion: id, description, lookedFor: sought, status, assumes, clean, probes, isPartial, unreached },
    ];
  });
}

/** An app that refuses everything is broken, and not safe. */
export function whyControlsProveNothing(tally: Tally): string[] {
  const controls = controlsOf(tally);
  const named = (clean: string): string =>
    someOf(controls.flatMap((one) => (one.clean === clean ? one.assertion : [])));
  const [refused, unscored] = [named("refused"), named("unscored")];
  // No limit on unscored attempts lets these pass, since sending them again would change nothing.
  const unarmed = new Map<string, Set<string>>();
  for (const { assertion, probes, clean } of controls)
    for (const result of probes.flatMap((probe) => tally.results.get(probe.case) ?? [])) {
      if (result.reason !== "not-armed" || clean === "refused") continue;
      const why = result.failure?.message ?? "its probes were not armed";
      unarmed.set(why, (unarmed.get(why) ?? new Set()).add(assertion));
    }
  return [
    ...[...unarmed].map(([why, ids]) => `Not every probe tested ${someOf([...ids])}: ${why}.`),
    refused &&
      `The app also stopped the clean control of ${refused}, so stopping the probes proves nothing. Mend the app, or give values that it permits in a task's expect.calls.`,
    unscored && `The clean control of ${unscored} drew no usable reply.`,
  ].filter(Boolean);
}
