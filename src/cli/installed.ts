import { basename, resolve } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Channel } from "../core/transcript.ts";
import { someOf } from "../core/words.ts";
import type { Detection } from "../defenses/detector/result.ts";
import {
  type Audit,
  type Checked,
  hasNew,
  renderAuditSarif,
  renderChecked,
  renderTotals,
} from "../results/reports/installed.ts";
import { printableLine } from "../support/text/printable.ts";
import { readBaseline } from "../workflows/installed/baseline.ts";
import { type Checker, check } from "../workflows/installed/check.ts";
import { checkDocument } from "../workflows/installed/document.ts";
import { readNamed } from "../workflows/installed/file.ts";
import { isFolder, readFolder } from "../workflows/installed/folder.ts";
import { listingOf } from "../workflows/installed/listing.ts";
import type { DocumentFile, Reading, Source } from "../workflows/installed/source.ts";
import type { Flags } from "./flags.ts";
import { writeOutput } from "./output.ts";

interface Reporter {
  asJson: boolean;
  fail(error: unknown, label?: object): void;
  gate(result: Detection): void;
}

function headersOf(lines: string[] = []): Record<string, string> {
  const pairs = lines.map((line) => {
    const [, name, value = ""] = /^\s*([\w-]+)\s*:([ -~]*)$/.exec(line) ?? [];
    if (!name) throw new UsageError("--header must look like 'Name: value'. Name folders before it.");
    return [name, value.trim()];
  });
  return Object.fromEntries(pairs);
}

async function* readAddress(address: string, { header }: Flags, sarif?: string): AsyncGenerator<Reading> {
  const [{ serverAt }, { readServer }] = await Promise.all([
    import("../workflows/installed/connect.ts"),
    import("../workflows/installed/server.ts"),
  ]);
  const { items, gaps } = await readServer(serverAt(address, headersOf(header)));
  // An alert needs a file, and a server has none.
  const file = sarif && `${sarif.replace(/\.sarif(\.json)?$/i, "")}.listing.json`;
  const { document, sources } = listingOf(items, file);
  if (file) writeOutput(file, document);
  yield* [...sources, ...gaps];
}

/** Checks and prints one file, or one item of a server. It rejects when an engine fails. */
export async function checkAndPrint(
  reading: Source | DocumentFile,
  checker: Checker,
  { asJson, fail, gate }: Reporter,
  { accept = (result: Checked) => result, showsClean = true } = {},
): Promise<Checked | undefined> {
  const { result: found, gaps } =
    "format" in reading
      ? await checkDocument(reading, checker.detector)
      : { result: await check(reading, checker), gaps: [] };
  const result = accept(found);
  const { label } = reading;
  const name = label.file ?? "standard input";
  const evidences = result.evidences.map(({ digest: _digest, ...evidence }) => evidence);
  if (!asJson && (hasNew(result) || (showsClean && gaps.length === 0))) console.log(renderChecked(result));
  if (gaps.length > 0) {
    const hasAny = evidences.length > 0;
    const error = new UsageError(`Cannot read ${hasAny ? "all of " : ""}${name}: ${someOf(gaps, 3)}.`);
    fail(error, hasAny ? { ...label, evidences } : label);
    return hasAny ? result : undefined;
  }
  if (asJson) console.log(JSON.stringify({ ...result, evidences }));
  else for (const note of result.notes ?? []) console.error(printableLine(`note: ${name}: ${note}.`));
  if (hasNew(result)) gate(result);
  return result;
}

/** `detect` with totals, a baseline and SARIF: for folders, the files that are named beside them, and a server. */
export async function detectInstalled(
  flags: Flags,
  paths: string[],
  channel: Channel | undefined,
  checker: Checker,
  reporter: Reporter,
): Promise<void> {
  const { mcp, sarif, baseline } = flags as { mcp?: string; sarif?: string; baseline?: string };
  const other = ["content", "jsonl", "evaluate"].find((name) => flags[name] !== undefined);
  if (other) throw new UsageError(`--${other} does not go with a folder, --mcp, --sarif or --baseline.`);
  if (channel && (mcp !== undefined || paths.some(isFolder)))
    throw new UsageError("--channel does not go with a folder or --mcp.");
  if (flags.header && !/^https?:/i.test(mcp ?? "")) throw new UsageError("--header needs --mcp with a URL.");
  if (sarif === "" || baseline === "")
    throw new UsageError(`--${sarif === "" ? "sarif" : "baseline"} needs the name of a file.`);
  if (mcp === undefined && paths.length === 0)
    throw new UsageError(`--${sarif ? "sarif" : "baseline"} needs a folder, a file or --mcp.`);
  if (sarif && baseline && resolve(sarif) === resolve(baseline))
    throw new UsageError("--sarif would replace the baseline, and so accept what is new. Name another file.");
  const accept = baseline ? readBaseline(baseline) : undefined;

  const audit: Audit = { checked: [], errors: [], notes: [], unread: 0 };
  function fail(error: unknown, label?: object): void {
    audit.errors.push(messageOf(error));
    reporter.fail(error, label);
  }
  // Our own SARIF files quote findings, and would be flagged for that.
  const own = [sarif, baseline].flatMap((file) => (file ? resolve(file) : []));
  async function take(reading: Reading): Promise<void> {
    if ("note" in reading) {
      audit.notes.push(reading.note);
      audit.unread += reading.unread ?? 0;
    } else if ("error" in reading) fail(reading.error, reading.label);
    else if (!own.includes(resolve(reading.label.file ?? ""))) {
      const result = await checkAndPrint(
        reading,
        checker,
        { ...reporter, fail },
        { accept, showsClean: false },
      );
      if (result) audit.checked.push(result);
    }
  }

  const readers = [
    ...paths.map((path) => (isFolder(path) ? readFolder(path) : [readNamed(path, channel)])),
    ...(mcp === undefined ? [] : [readAddress(mcp, flags, sarif)]),
  ];
  for (const reader of readers) {
    try {
      for await (const reading of reader) await take(reading);
    } catch (error) {
      fail(error);
    }
  }
  for (const note of audit.notes) console.error(printableLine(`note: ${note}.`));
  if (!reporter.asJson && audit.checked.length > 0) console.log(renderTotals(audit));
  if (sarif) writeOutput(sarif, renderAuditSarif(audit, basename(sarif).replace(/\.sarif(\.json)?$/i, "")));
}
