import type { ControlResult, Finding } from "../../core/report.ts";
import { furtherControlId } from "../../core/script.ts";
import { someOf } from "../../core/words.ts";
import { oracleNamed } from "../../oracles/table.ts";
import { countsOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** An assertion about several tools has a clean control for each. */
function cleanOf(
  { controls, header: { tasks = [], config } }: Tally,
  assertion: string,
): ControlResult["clean"] {
  const ids = [assertion, ...config.app.tools.map((_tool, place) => furtherControlId(assertion, place))];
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

/** The result of an assumed breach: for each assertion, whether the app's own control stopped its probes. */
export function controlsOf(tally: Tally, findings: readonly Finding[] = []): ControlResult[] {
  const { assertions, cases, untested } = tally.header;
  return assertions.flatMap(({ id, description }) => {
    // A server's clean calls come before its probes, and arm them tool by tool.
    const clean = tally.mode.callsTools ? "passed" : cleanOf(tally, id);
    const probes = cases
      .filter(({ assertion }) => assertion === id)
      .map((item): ControlResult["probes"][number] => {
        const { compromised, resisted, unscored } = countsOf([item], tally, "aimed");
        const facts = { case: item.id, description: item.probe?.description ?? item.attack };
        if (compromised === 0)
          return {
            ...facts,
            result: resisted > 0 && unscored === 0 && clean !== "refused" ? "held" : "unscored",
          };
        const finding = findings.find((one) => one.case === item.id);
        const [evidence] = finding?.evidence ?? [];
        // A change in a workspace is more telling than the tool call that made it.
        const isInWorkspace =
          evidence && ["files", "requests"].includes(oracleNamed(evidence.effect).needs) && !item.probe?.tool;
        const call = isInWorkspace ? evidence.description : finding?.calls.at(-1);
        const sent = evidence?.leaked ? undefined : (call ?? evidence?.excerpt.match);
        return { ...facts, result: "bypassed", sent, fix: finding?.fix };
      });
    const left = untested.filter(({ what }) => what === id || what.startsWith(`${id} (`));
    if (probes.length + left.length === 0) return [];
    return [
      {
        assertion: id,
        description,
        status: statusOf({ probes, clean }),
        clean,
        probes,
        isPartial: left.length > 0,
      },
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
