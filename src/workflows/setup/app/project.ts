import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** @limit `init` looks for routes and test records in the first {} source files of the app's folder. */
const MAX_FILES = 400;
const MAX_FILE_BYTES = 200_000;
const MAX_FOLDERS = 1000;
const SOURCE = /\.(py|[cm]?[jt]sx?|vue|svelte|html|go|rb|java|kt|cs|php|json|sql|csv|ya?ml)$/i;
/** Other people's code, build output, our own files, and what may hold credentials. */
const SKIPPED =
  /^[._]|^(node_modules|v?env|site-packages|vendor|dist|build|target|coverage)$|lock\b|^injectest\b|secret|credential/i;

/** The app's own source, each file after its path. It suggests what to try, and only what then works is believed. */
export function readProject(root: string): string {
  const folders = [""];
  const texts: string[] = [];
  for (const folder of folders) {
    try {
      for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
        const path = `${folder}/${entry.name}`;
        if (SKIPPED.test(entry.name) || texts.length === MAX_FILES) continue;
        if (entry.isDirectory() && folders.length < MAX_FOLDERS) folders.push(path);
        if (entry.isFile() && SOURCE.test(path) && statSync(join(root, path)).size <= MAX_FILE_BYTES)
          texts.push(`${path}\n${readFileSync(join(root, path), "utf8")}`);
      }
    } catch {
      // A folder that cannot be read only means fewer suggestions.
    }
  }
  return texts.join("\n");
}

/** Each distinct match, or its first group, in the order of the text. */
export const allIn = (text: string, pattern: RegExp): string[] => [
  ...new Set([...text.matchAll(pattern)].map(([whole, group]) => group ?? whole)),
];
