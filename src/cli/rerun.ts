import { shellWord } from "../core/words.ts";
import { RUN_GROUPS } from "./definitions/definition.ts";
import { FLAG_GROUPS, type Flag, type FlagGroup, type Flags, optionOf } from "./flags.ts";

const LEFT_OUT: FlagGroup[] = ["Adaptive", "Attacker", "Limits", "Prices", "Gate", "Validity", "Output"];
const KEPT_GROUPS = RUN_GROUPS.filter((group) => !LEFT_OUT.includes(group));
/** The rerun command has a case id and its run's edition, which make these flags needless. */
const FILTERS = new Set([
  "--edition",
  "--category",
  "--severity",
  "--language",
  "--ids",
  "--suite",
  "--sample",
  "--channel",
  "--assertion",
]);

/**
 * The command as the user typed it, without its filters, gate and output.
 * One that would show a secret or a credential is not kept. Reports then point at the run file, with --from.
 */
export function rerunCommand(name: string, flags: Flags, credentials: readonly string[]): string | undefined {
  // Under `npm start` or `npx`, the bin is not on the user's own PATH.
  const start = [...(process.env.npm_command ? ["npx"] : []), "injectest", name];
  const words: string[] = [];
  for (const flag of KEPT_GROUPS.flatMap((group): Flag[] => FLAG_GROUPS[group])) {
    const option = optionOf(flag);
    const long = option.long ?? "";
    if (FILTERS.has(long)) continue;
    for (const value of [flags[option.attributeName()] ?? []].flat())
      words.push(long, ...(value === true ? [] : [String(value)]));
  }
  const showsCredential = credentials.some((value) => words.some((word) => word.includes(value)));
  // Reports add their own flags at the end, where the app's command would take them.
  return showsCredential || flags.secret !== undefined || flags.start
    ? undefined
    : [...start, ...words].map(shellWord).join(" ");
}
