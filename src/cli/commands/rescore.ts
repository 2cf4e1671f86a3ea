import { runFileAt } from "../../results/store/run-file.ts";
import { rescore } from "../../run/rescore.ts";
import { literal } from "../../support/environment.ts";
import type { Flags } from "../flags.ts";
import { present } from "../present.ts";
import { settle } from "../settings.ts";
import { savedRunBase } from "../source.ts";

export default async function rescoreRun(flags: Flags, [path = ""]: string[]): Promise<number> {
  const base = await savedRunBase(path);
  // The target is not called, so its credentials need not be set.
  base.value.target = literal(base.value.target);
  base.value.gateway = literal(base.value.gateway);
  delete base.value.attacker;
  delete base.value.adaptive;
  const resolved = await settle(base, flags);
  return present(flags, (options) =>
    rescore(runFileAt(path), resolved, { ...options, rejudge: flags.judge !== undefined }),
  );
}
