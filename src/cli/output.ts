import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import { RUN_FILE } from "../results/store/folder.ts";
import { choiceFlag } from "./flag-values.ts";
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
  return choiceFlag("format", BY_EXTENSION[name.toLowerCase()] ?? name, known as Name[]);
}

export function writeOutput(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}

/** Writes to --out, or else to stdout. */
export function writeOrPrint(text: string, { out }: Flags): void {
  if (!out) return void process.stdout.write(text);
  writeOutput(out, text);
  console.error(`Wrote ${out}.`);
}
