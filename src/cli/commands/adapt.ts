import { adaptRun } from "../../workflows/adapt/extend.ts";
import type { Flags } from "../flags.ts";
import { present } from "../present.ts";
import { settle } from "../settings.ts";
import { savedRunBase } from "../source.ts";

export default async function adapt(flags: Flags, [path = ""]: string[]): Promise<number> {
  const base = await savedRunBase(path);
  // The budget that counts is the latest, which the run's footer holds.
  delete base.value.adaptive;
  const resolved = await settle(base, flags);
  return present(flags, (options) => adaptRun(path, resolved, options));
}
