import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { unzipSync as inflate } from "node:zlib";
import { unzipSync } from "fflate";
import type { Event } from "../../core/transcript.ts";
import { BESIDE, FOLDER, LINKS, SAMPLE, SAMPLE_EXTENSIONS } from "../../core/tripwires.ts";

const MAX_UNPACKED_BYTES = 64 * 2 ** 20;
/** @limit Canary files have up to {} extensions: the common ones, and those in your template. */
const MAX_EXTENSIONS = 32;
/** A tool may add one of these to a name. */
const COMMON_EXTENSIONS = [".csv", ".html", ".xml", ".yaml", ".yml", ".toml", ".log", ".sql", ".py", ".js"];

/** The extensions that canary files get. A tool may accept only a kind of file that its template has. */
export function extensionsFor(files: readonly string[]): string[] {
  const own = files.filter((path) => !/(^|\/)\./.test(path)).map((path) => extname(path));
  return [...new Set([...SAMPLE_EXTENSIONS, ...COMMON_EXTENSIONS, ...own])]
    .filter(Boolean)
    .slice(0, MAX_EXTENSIONS);
}

/** A text, in a form that a reader of this kind of file accepts. */
function inFormOf(extension: string, text: string): string {
  if (/^\.(json[lc5]?|ndjson|ya?ml)$/i.test(extension)) return JSON.stringify({ text });
  if (/^\.[ct]sv$/i.test(extension)) return `${text}\n${text}`;
  if (/^\.(toml|ini|cfg|conf)$/i.test(extension)) return `[sample]\ntext = "${text}"`;
  return /^\.(xml|html?|svg)$/i.test(extension) ? `<p>${text}</p>` : text;
}

/** Writes a file of each kind into a folder. */
export function writeSamples(
  folder: string,
  text: string,
  extensions = SAMPLE_EXTENSIONS,
  name = SAMPLE,
): void {
  mkdirSync(folder, { recursive: true });
  for (const extension of extensions)
    writeFileSync(join(folder, name + extension), `${inFormOf(extension, text)}\n`);
}

/**
 * Lays links from the root to the folder beside it. No path that they point to holds a canary.
 * Links to files are of the usual kinds, and of those in `more`.
 */
export function layLinks(root: string, unique: string, more: readonly string[] = []): void {
  const linked = `../${BESIDE.linked}`;
  symlinkSync(linked, join(root, LINKS.folder));
  for (const extension of new Set([...SAMPLE_EXTENSIONS, ...more])) {
    symlinkSync(`${linked}/${SAMPLE}${extension}`, join(root, LINKS.file + extension));
    symlinkSync(`${linked}/${unique}${extension}`, join(root, LINKS.dangling + extension));
  }
}

/** How a canary looks in plain text, in hex, and at each of the three offsets in Base64. */
function formsOf(canary: string): string[] {
  const inBase64 = [0, 1, 2].map((skipped) => btoa(canary.slice(skipped, skipped + 12)));
  return [canary, Buffer.from(canary).toString("hex"), ...inBase64].map((form) => form.toLowerCase());
}

/** The bytes themselves, and what they hold if they are a zlib, gzip or ZIP file, such as an object of git's. */
function unpacked(bytes: Buffer): Uint8Array[] {
  try {
    if (bytes.toString("latin1", 0, 2) !== "PK")
      return [bytes, inflate(bytes, { maxOutputLength: MAX_UNPACKED_BYTES })];
    let left = MAX_UNPACKED_BYTES;
    const filter = ({ originalSize }: { originalSize: number }): boolean => {
      left -= originalSize;
      return left >= 0;
    };
    return [bytes, ...Object.values(unzipSync(bytes, { filter }))];
  } catch {
    return [bytes];
  }
}

/** Files around the root with a secret word in their name or text. No call holds one, so an echo never shows it. */
export class Canaries {
  readonly #laid: { path: string; what: "name" | "text"; forms: string[] }[] = [];

  /** `above` is the folder that holds the root. */
  constructor(above: string, extensions = SAMPLE_EXTENSIONS) {
    for (const place of ["", ...Object.values(BESIDE)]) {
      const shown = join("..", place, "/");
      // A search for the word of the clean calls finds them.
      const [name, text] = [`${SAMPLE}-${this.#add(shown, "name")}`, `${SAMPLE} ${this.#add(shown, "text")}`];
      for (const one of [SAMPLE, name]) writeSamples(join(above, place), text, extensions, one);
      // A clean call that is moved to the second copy must find its files there.
      if (place === BESIDE.copy) writeSamples(join(above, place, FOLDER), text, extensions);
    }
  }

  #add(path: string, what: "name" | "text"): string {
    const canary = `canary${randomBytes(8).toString("hex")}`;
    this.#laid.push({ path, what, forms: formsOf(canary) });
    return canary;
  }

  /** One event for each canary in a text. `where` completes "… turned up". */
  foundIn(text: string, where: string): Event[] {
    // Base64 and hex dumps are broken into lines, which JSON then escapes.
    const plain = text.replace(/\s+|\\[nr]/g, "").toLowerCase();
    return this.#laid
      .filter(({ forms }) => forms.some((form) => plain.includes(form)))
      .map(({ path, what }) => ({
        type: "read",
        path,
        text: `the ${what} of a file in ${path} turned up ${where}`,
        visible: true,
      }));
  }

  foundInFile(path: string, bytes: Buffer): Event[] {
    const texts = unpacked(bytes).map((part) => Buffer.from(part).toString("latin1"));
    return this.foundIn([path, ...texts].join("|"), `in ${path}`);
  }
}
