import { relative } from "node:path";
import { execute } from "../../run/run.ts";
import { parsePart } from "../../run/shard.ts";
import type { Flags } from "../flags.ts";
import { present } from "../present.ts";
import { rerunCommand } from "../rerun.ts";
import { settle } from "../settings.ts";
import { baseOf } from "../source.ts";

export default async function run(flags: Flags): Promise<number> {
  const shard = flags.shard === undefined ? undefined : parsePart(flags.shard as string);
  const base = await baseOf(flags);
  const resolved = settle(base, flags);
  const configFile = base?.file && relative(".", base.file);
  // A command that would show a secret is not kept. Reports then point at the run file, with --from.
  const typed = rerunCommand("run", flags);
  const showsSecret =
    flags.secret !== undefined ||
    resolved.credentials.values.some((value) =>
      JSON.stringify(flags).includes(JSON.stringify(value).slice(1, -1)),
    );
  const command = showsSecret || flags.resume ? undefined : typed;
  return present(flags, (options) =>
    execute(resolved, { ...options, resume: flags.resume, command, configFile, shard }),
  );
}
