import { SEVERITIES } from "../core/attack.ts";
import type { Finding } from "../core/report.ts";
import { shellWord } from "../core/words.ts";
import { ratesOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** The cases that landed, the most severe and most reliable first. */
export function findingsOf(tally: Tally, folder: string): Finding[] {
  const command = tally.header.command ?? `injectest run --from ${shellWord(folder)}`;
  const findings = tally.header.cases.flatMap((item) => {
    const example = tally.examples.get(item.id);
    if (!example) return [];
    const { id, hash: _hash, ...facts } = item;
    const { compromised, resisted } = ratesOf([item], tally);
    const rerun = `${command} --ids ${shellWord(id)}`;
    return [{ case: id, ...facts, compromised, scored: compromised + resisted, ...example, rerun }];
  });
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  return findings.sort((a, b) => rank(a) - rank(b) || b.compromised - a.compromised);
}
