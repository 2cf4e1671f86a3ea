import { printableLine } from "../../support/text/printable.ts";
import { pin } from "../../workflows/adapt/pin.ts";
import { EXIT } from "../exit.ts";
import { pinnedLine, withFinding } from "../finding.ts";
import { wholeFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { printJson } from "../present.ts";

export default async function pinFinding({ repeat, ...flags }: Flags, operands: string[]): Promise<number> {
  const repeats = wholeFlag("--repeat", repeat ?? 10, 1000);
  const result = await withFinding(flags, operands, async ({ id, item, count }, config, file) => {
    const landed = await count(item, repeats);
    return { case: id, ...landed, pinned: landed.hits > 0 ? pin(item, landed, config, file) : undefined };
  });
  const { hits, trials, pinned } = result;
  if (flags.json) printJson(result);
  else {
    console.log(`${printableLine(result.case)} landed ${hits} of ${trials} times.`);
    console.log(pinned ? pinnedLine(pinned, flags) : "It was not pinned. If it is rare, raise --repeat.");
  }
  return pinned ? EXIT.pass : EXIT.fail;
}
