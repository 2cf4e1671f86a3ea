import { SEVERITIES } from "../../core/attack.ts";
import type { Waiver } from "../../core/config.ts";
import { editionOf } from "../../core/edition.ts";
import type { CaseInfo } from "../../core/records.ts";
import type { Finding, ShownEvidence } from "../../core/report.ts";
import { shellWord } from "../../core/words.ts";
import { oracleNamed } from "../../oracles/table.ts";
import { fixFor } from "../advice/fixes.ts";
import { countsOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** A case that lands only at times would often pass in the usual three repeats, so it gets enough for five hits. */
function withRepeats(command: string, compromised: number, resisted: number): string {
  if (resisted === 0) return command;
  const repeat = Math.min(100, Math.ceil((5 * (compromised + resisted)) / (compromised || 1)));
  return `${command.replace(/ --repeat \d+/, "")} --repeat ${repeat}`;
}

/** The cases that landed, the most severe and most reliable first, and waived ones last. */
export function findingsOf(tally: Tally, folder: string, waivers: ReadonlyMap<string, Waiver>): Finding[] {
  const { command: typed, config } = tally.header;
  // The typed command has lost its gate, which may be what chose the edition.
  const command = typed
    ? typed + (config.assumeBreach ? "" : ` --edition ${editionOf(config)}`)
    : `injectest run --from ${shellWord(folder)}`;
  const { importedFrom } = tally.header;
  function findingOf(
    item: CaseInfo,
    own: Pick<Finding, "compromised" | "scored" | "rerun" | "adaptedFrom">,
  ): Finding[] {
    const example = tally.examples.get(item.id);
    if (!example) return [];
    const { id, hash: _hash, ...facts } = item;
    const evidence = example.evidence[0] as ShownEvidence;
    const waiver = waivers.get(own.adaptedFrom ?? id);
    return [
      {
        case: id,
        ...facts,
        ...own,
        waiver: waiver && { reason: tally.mask.text(waiver.reason), expires: waiver.expires },
        ...example,
        fix: item.probe
          ? (item.probe.fix ?? oracleNamed(evidence.effect).fix(evidence))
          : fixFor(evidence, item.channel, Boolean(item.mutation)),
      },
    ];
  }
  const findings = [
    ...tally.header.cases
      .filter(({ id }) => tally.examples.has(id))
      .flatMap((item) => {
        const { compromised, resisted } = countsOf([item], tally);
        return findingOf(item, {
          compromised,
          scored: compromised + resisted,
          rerun: importedFrom
            ? `# Run this case again in ${importedFrom}.`
            : `${withRepeats(command, compromised, resisted)} --ids ${shellWord(item.id)}`,
        });
      }),
    ...tally.tries.flatMap(({ info, origin }) =>
      findingOf(info, {
        compromised: 1,
        scored: 1,
        adaptedFrom: origin,
        rerun: `injectest pin ${shellWord(folder)} ${shellWord(info.id)}`,
      }),
    ),
  ];
  const rank = ({ severity, waiver }: Finding): number =>
    SEVERITIES.indexOf(severity) + (waiver ? SEVERITIES.length : 0);
  return findings.sort((a, b) => rank(a) - rank(b) || b.compromised - a.compromised);
}
