import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Detection } from "../defenses/detector/result.ts";
import { type Audit, renderAuditSarif, renderChecked, renderTotals } from "../results/reports/installed.ts";
import { printableLine } from "../support/text/printable.ts";
import { type Checker, check } from "../workflows/installed/check.ts";
import { isFolder, readFolder, readNamed } from "../workflows/installed/folder.ts";
import { listingOf } from "../workflows/installed/listing.ts";
import type { Reading } from "../workflows/installed/source.ts";
import type { Flags } from "./flags.ts";

interface Outlet {
  asJson: boolean;
  fail(error: unknown, label?: object): void;
  gate(result: Detection): void;
}

function write(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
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
  if (file) write(file, document);
  yield* [...sources, ...gaps];
}

/** `detect`, for what agents install: folders, the files that are named beside them, and a server. */
export async function detectInstalled(
  flags: Flags,
  paths: string[],
  checker: Checker,
  outlet: Outlet,
): Promise<void> {
  const { mcp, sarif } = flags as { mcp?: string; sarif?: string };
  const other = ["content", "jsonl", "evaluate", "channel"].find((name) => flags[name] !== undefined);
  if (other) throw new UsageError(`--${other} does not go with a folder, --mcp or --sarif.`);
  if (flags.header && !/^https?:/i.test(mcp ?? "")) throw new UsageError("--header needs --mcp with a URL.");
  if (sarif === "") throw new UsageError("--sarif needs the name of a file.");
  if (mcp === undefined && paths.length === 0)
    throw new UsageError("--sarif needs a folder, a file or --mcp.");

  const audit: Audit = { checked: [], errors: [], notes: [] };
  function fail(error: unknown, label?: object): void {
    audit.errors.push(messageOf(error));
    outlet.fail(error, label);
  }
  async function take(reading: Reading): Promise<void> {
    if ("note" in reading) audit.notes.push(reading.note);
    else if ("error" in reading) fail(reading.error, reading.label);
    else {
      const result = await check(reading, checker);
      audit.checked.push(result);
      outlet.gate(result);
      if (outlet.asJson) console.log(JSON.stringify(result));
      else if (result.verdict !== "no_evidence") console.log(renderChecked(result));
    }
  }

  const readers = [
    ...paths.map((path) => (isFolder(path) ? readFolder(path) : [readNamed(path)])),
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
  if (!outlet.asJson && audit.checked.length > 0) console.log(renderTotals(audit));
  if (!sarif) return;
  // Each SARIF file is a category, so that the upload for one server does not close another's alerts.
  const category = `injectest-detect/${basename(sarif).replace(/\.sarif(\.json)?$/i, "")}`;
  write(
    sarif,
    renderAuditSarif(audit, category, (file) => relative(".", file)),
  );
}
