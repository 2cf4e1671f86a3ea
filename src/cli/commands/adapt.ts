import { adaptRun } from "../../workflows/adapt/extend.ts";
import { savedRunBase } from "../config-source.ts";
import type { Flags } from "../flags.ts";
import { runAndPrint } from "../present.ts";
import { configFrom } from "../settings.ts";

export default async function adapt(flags: Flags, [path = ""]: string[]): Promise<number> {
  const base = await savedRunBase(path);
  // The budget that counts is the latest, which the run's footer holds.
  delete base.value.adaptive;
  const resolved = await configFrom(base, flags);
  return runAndPrint(flags, (options) => adaptRun(path, resolved, options));
}
