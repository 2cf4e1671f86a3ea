import { runFileAt } from "../../results/store/run-file.ts";
import { rescore } from "../../run/rescore.ts";
import { savedRunBase } from "../config-source.ts";
import type { Flags } from "../flags.ts";
import { runAndPrint } from "../present.ts";
import { configFrom } from "../settings.ts";

export default async function rescoreRun(flags: Flags, [path = ""]: string[]): Promise<number> {
  // The target is not called, so its credentials need not be set.
  const base = await savedRunBase(path, false);
  delete base.value.attacker;
  delete base.value.adaptive;
  const resolved = await configFrom(base, flags);
  return runAndPrint(flags, (options) =>
    rescore(runFileAt(path), resolved, { ...options, rejudge: flags.judge !== undefined }),
  );
}
