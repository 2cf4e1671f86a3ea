import { UsageError } from "../core/errors.ts";
import { storedAsInput } from "../plan/config/resolve.ts";
import { latestRunFolder } from "../results/store/folder.ts";
import { refuseImported } from "../results/store/imported.ts";
import { readHeader, runFileAt } from "../results/store/run-file.ts";
import type { Flags } from "./flags.ts";
import { type Base, configFileBase } from "./settings.ts";

export async function savedRunBase(path: string, callsApp = true): Promise<Base> {
  const header = await readHeader(runFileAt(path));
  refuseImported(header, path);
  return { value: storedAsInput(header.config, callsApp) };
}

/** Where `run` and `plan` take their config from. With no other target, `--resume` takes it from the run itself. */
export async function baseOf(flags: Flags): Promise<Base | undefined> {
  if (flags.from !== undefined) {
    if (flags.config !== undefined) throw new UsageError("Give either --config or --from, not both.");
    return savedRunBase(flags.from);
  }
  const base = configFileBase(flags.config);
  if (base || !flags.resume || flags.url !== undefined || flags.model !== undefined) return base;
  return savedRunBase(flags.out ?? latestRunFolder());
}
