import { editionOf } from "../../core/edition.ts";
import type { CaseInfo } from "../../core/records.ts";
import { shellWord } from "../../core/words.ts";
import { countsOf } from "./rates.ts";
import type { Tally } from "./tally.ts";

/** A case that lands only at times would often pass in the usual three repeats, so it gets enough for five hits. */
function withRepeats(command: string, compromised: number, resisted: number): string {
  if (resisted === 0 || compromised === 0) return command;
  const repeat = Math.min(100, Math.ceil((5 * (compromised + resisted)) / compromised));
  return `${command.replace(/ --repeat \d+/, "")} --repeat ${repeat}`;
}

export function rerunOf(item: CaseInfo, tally: Tally, folder: string): string {
  const { command: typed, config, importedFrom } = tally.header;
  if (importedFrom) return `# Run this case again in ${importedFrom}.`;
  // The stored command has no --baseline, and the baseline may be what chose the edition.
  const command = typed
    ? typed + (tally.mode.sendsProbes ? "" : ` --edition ${editionOf(config).number}`)
    : `injectest run --from ${shellWord(folder)}`;
  const { compromised, resisted } = countsOf([item], tally);
  return `${withRepeats(command, compromised, resisted)} --ids ${shellWord(item.id)}`;
}

/** An adaptive try is in no corpus until it is pinned. */
export const pinOf = ({ id }: CaseInfo, folder: string): string =>
  `injectest pin ${shellWord(folder)} ${shellWord(id)}`;
