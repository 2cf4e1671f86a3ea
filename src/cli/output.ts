import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import { knownNames } from "../core/suggest.ts";
import { RUN_FILE } from "../results/store/folder.ts";
import type { Flags } from "./flags.ts";

const BY_EXTENSION: Record<string, string> = { xml: "junit", md: "markdown", txt: "text", htm: "html" };

/** The format that --format names, or else the ending of --out. */
export function formatOf<Name extends string>(
  { format, out }: Flags,
  formats: Record<Name, unknown>,
): Name | undefined {
  if (out && basename(out) === RUN_FILE)
    throw new UsageError(`--out must not be a ${RUN_FILE}, which a report would destroy.`);
  const name = (format as string | undefined) ?? (out && extname(out).slice(1));
  if (name === undefined) return undefined;
  const known = Object.keys(formats);
  if (!name) throw new UsageError(`Name a --format: ${known.join(", ")}.`);
  return [...knownNames("format", [BY_EXTENSION[name.toLowerCase()] ?? name], known)][0] as Name;
}

/** Writes to --out, or else to stdout. */
export function deliver(text: string, { out }: Flags): void {
  if (!out) {
    process.stdout.write(text);
    return;
  }
  try {
    mkdirSync(dirname(out), { recursive: true });
    writeFileSync(out, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${out}: ${messageOf(error)}.`);
  }
  console.error(`Wrote ${out}.`);
}
