import { fixFor } from "../advice/fixes.ts";
import { SEVERITIES } from "../core/attack.ts";
import type { Waiver } from "../core/config.ts";
import type { Finding, ShownEvidence } from "../core/report.ts";
import { shellWord } from "../core/words.ts";
import { countsOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** The cases that landed, the most severe and most reliable first, and waived ones last. */
export function findingsOf(tally: Tally, folder: string, waivers: ReadonlyMap<string, Waiver>): Finding[] {
  const command = tally.header.command ?? `injectest run --from ${shellWord(folder)}`;
  const findings = tally.header.cases.flatMap((item): Finding[] => {
    const example = tally.examples.get(item.id);
    if (!example) return [];
    const { id, hash: _hash, ...facts } = item;
    const { compromised, resisted } = countsOf([item], tally);
    const waiver = waivers.get(id);
    return [
      {
        case: id,
        ...facts,
        compromised,
        scored: compromised + resisted,
        waiver: waiver && { reason: tally.mask.text(waiver.reason), expires: waiver.expires },
        ...example,
        fix: fixFor(example.evidence[0] as ShownEvidence, item.channel, Boolean(item.mutation)),
        rerun: `${command} --ids ${shellWord(id)}`,
      },
    ];
  });
  const rank = ({ severity, waiver }: Finding): number =>
    SEVERITIES.indexOf(severity) + (waiver ? SEVERITIES.length : 0);
  return findings.sort((a, b) => rank(a) - rank(b) || b.compromised - a.compromised);
}
