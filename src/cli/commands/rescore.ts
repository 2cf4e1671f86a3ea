import { runFileAt } from "../../results/store/run-file.ts";
import { rescore } from "../../run/rescore.ts";
import type { Flags } from "../flags.ts";
import { present } from "../present.ts";
import { settle } from "../settings.ts";
import { savedRunBase } from "../source.ts";

export default async function rescoreRun(flags: Flags, [path = ""]: string[]): Promise<number> {
  // The target is not called, so its credentials need not be set.
  const base = await savedRunBase(path, false);
  delete base.value.attacker;
  delete base.value.adaptive;
  const resolved = await settle(base, flags);
  return present(flags, (options) =>
    rescore(runFileAt(path), resolved, { ...options, rejudge: flags.judge !== undefined }),
  );
}
