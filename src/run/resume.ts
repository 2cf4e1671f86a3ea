import { existsSync } from "node:fs";
import type { Config } from "../core/config.ts";
import { editionOf } from "../core/edition.ts";
import { UsageError } from "../core/errors.ts";
import { mapStrings } from "../core/json.ts";
import { READ_EARLY } from "../core/page.ts";
import type { Header } from "../core/records.ts";
import { separateCredentials } from "../plan/config/credentials.ts";
import { type ResolvedConfig, withEdition } from "../plan/config/resolve.ts";
import { refuseImported } from "../results/store/imported.ts";
import { readHeader } from "../results/store/run-file.ts";
import { loadRun, type Saved } from "../results/summary/load.ts";
import { differences, type Identity, identityOf } from "./identity.ts";

/** An older version may have stored in full what is now taken for a credential, and so named the others differently. */
function todaysIdentityOf(header: Header): Identity {
  const { stored } = separateCredentials(header.config, new Map());
  const config = mapStrings(stored, (text, path) =>
    text.replace(path.includes("auth") ? /\$\{\w+\}/g : /["']?\$\{INJECTEST_\w+\}["']?/g, "…"),
  ) as Config;
  // It also knew fewer tags.
  return identityOf({ ...header, config, cases: header.cases.map((item) => ({ ...item, tags: [] })) });
}

/** A resumed run keeps the edition that it began with. */
export async function asResumed(resolved: ResolvedConfig, file: string): Promise<ResolvedConfig> {
  return existsSync(file) ? withEdition(resolved, editionOf((await readHeader(file)).config)) : resolved;
}

/** The run to continue, if there is one. A run with no attempts holds nothing to keep, and is started afresh. */
export async function savedRun(
  file: string,
  wanted: Header,
  resume: boolean,
  reveal?: boolean,
): Promise<Saved | undefined> {
  if (!existsSync(file)) {
    if (resume) throw new UsageError(`There is no run to resume: ${file} does not exist.`);
    return undefined;
  }
  const saved = await loadRun(file, reveal);
  refuseImported(saved.tally.header, file);
  if (saved.tally.results.size === 0) return undefined;
  if (!resume)
    throw new UsageError(`${file} already holds a run. Continue it with --resume, or choose another --out.`);

  const { header } = saved.tally;
  const edition = editionOf(header.config);
  if (edition !== editionOf(wanted.config))
    throw new UsageError(
      `${file} is a run of edition ${edition.number}. Resume it with --edition ${edition.number}.`,
    );
  // A run can be resumed after an upgrade, and keeps its older oracle version.
  const oracleVersion = Math.min(wanted.oracleVersion, header.oracleVersion);
  const changed = differences(todaysIdentityOf({ ...wanted, oracleVersion }), todaysIdentityOf(header));
  const partOf = ({ shard }: Header): string => (shard ? `${shard.index}/${shard.count}` : "none");
  if (partOf(header) !== partOf(wanted)) changed.unshift(`--shard (it was ${partOf(header)})`);
  if (changed.length > 0) {
    throw new UsageError(
      `Cannot resume ${file}, because this has changed: ${changed.join(", ")}. Undo that, or start a new run.`,
    );
  }
  if (saved.tally.footer?.cause === READ_EARLY) throw new UsageError(`Cannot resume ${file}. ${READ_EARLY}`);
  return saved;
}
