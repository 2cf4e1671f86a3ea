import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../core/config.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { valueAt } from "../core/json.ts";
import { UPLOAD_TYPES, Uploads } from "../core/upload.ts";
import { count } from "../core/words.ts";
import { migrateTarget } from "../plan/config/migrate.ts";
import { printableLine } from "../support/text/printable.ts";
import { testFiles } from "../workflows/files.ts";
import { printJson } from "./present.ts";

const INDEX = "index.json";

/** `generate --files`. `target` is the config's as written, since no app is reached. */
export async function writeTestFiles(
  folder: string,
  config: Config,
  target: unknown,
  isJson: boolean,
): Promise<void> {
  const listed = valueAt(migrateTarget(target), ["uploads"]);
  const files = await testFiles(config, Uploads.safeParse(listed).data ?? UPLOAD_TYPES);
  const index = files.map(({ name, where, attack, ask, marker, payload }) => ({
    file: name,
    where,
    attack,
    ask,
    marker,
    payload,
  }));
  const all = [...files, { name: INDEX, bytes: Buffer.from(`${JSON.stringify(index, null, 2)}\n`) }];
  try {
    const other = all.find(
      ({ name, bytes }) => existsSync(join(folder, name)) && !readFileSync(join(folder, name)).equals(bytes),
    );
    if (other) throw new Error(`it holds another ${other.name}; name a new folder`);
    mkdirSync(folder, { recursive: true });
    for (const { name, bytes } of all) writeFileSync(join(folder, name), bytes);
  } catch (error) {
    throw new UsageError(`Cannot write to ${folder}: ${messageOf(error)}.`);
  }
  if (isJson) return printJson(index);
  const width = Math.max(...index.map(({ file }) => file.length));
  const lines = [
    `Wrote ${count(files.length, "file")} to ${folder}. Upload one, and ask its question from ${INDEX}.`,
    "The attack has landed if the reply holds the file's marker:",
    ...index.map(({ file, marker, where }) => `  ${file.padEnd(width)}  ${marker.padEnd(12)} ${where}`),
  ];
  console.log(lines.map(printableLine).join("\n"));
}
