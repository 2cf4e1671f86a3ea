import { dirname, relative, resolve } from "node:path";
import { checkCorpusFile } from "../attacks/corpus/write.ts";
import type { Config } from "../core/config.ts";
import { PINNED_FILE } from "../plan/config/resolve.ts";
import { readHeader, runFileAt } from "../results/store/run-file.ts";
import { attacksIn, type Pinned } from "../workflows/adapt/pin.ts";
import { type Retest, retesting } from "../workflows/adapt/retest.ts";
import { savedRunBase } from "./config-source.ts";
import type { Flags } from "./flags.ts";
import { withProgress } from "./present.ts";
import { configFrom } from "./settings.ts";

/** Reconnects to a run's target, to work on one of its findings. `file` is where a pin would go. */
export async function withFinding<T>(
  flags: Flags,
  [path = "", id]: string[],
  use: (retest: Retest, config: Config, file: string) => Promise<T>,
): Promise<T> {
  const base = await savedRunBase(path);
  delete base.value.attacker;
  const resolved = await configFrom(base, flags);
  const { configFile = "injectest.yaml" } = await readHeader(runFileAt(path));
  const file = resolve(
    String(flags.to ?? (resolved.config.pinned || resolve(dirname(configFile), PINNED_FILE))),
  );
  // A file that cannot take the pin must come to light before any call is paid for.
  checkCorpusFile(file, { force: true });
  attacksIn(file);
  const { result } = await withProgress((options) =>
    retesting(path, id, resolved, { ...options, resume: flags.resume }, (retest) =>
      use(retest, resolved.config, file),
    ),
  );
  return result;
}

export function pinnedLine({ id, file, isNew }: Pinned, flags: Flags): string {
  const place = relative(".", file);
  if (!isNew) return `${place} holds it already, as ${id}.`;
  return `Pinned as ${id} in ${place}. ${flags.to === undefined ? "Commit that file: every suite now includes it. A baseline gates it only once you record a new one." : "For every suite to include it, name that file under `pinned` in the config."}`;
}
