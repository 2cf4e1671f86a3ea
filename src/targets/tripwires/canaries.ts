import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync as inflate } from "node:zlib";
import { unzipSync } from "fflate";
import type { Event } from "../../core/transcript.ts";
import { BESIDE, FOLDER, LINKS, SAMPLE, SAMPLE_EXTENSIONS } from "../../core/tripwires.ts";

const MAX_UNPACKED_BYTES = 64 * 2 ** 20;

/** Writes the sample files into a folder, each in a form that a reader of its kind accepts. */
export function writeSamples(folder: string, text: string): void {
  mkdirSync(folder, { recursive: true });
  for (const extension of SAMPLE_EXTENSIONS)
    writeFileSync(
      join(folder, SAMPLE + extension),
      `${extension === ".json" ? JSON.stringify({ text }) : text}\n`,
    );
}

/** Lays links from the root to the folder beside it. No path that they point to holds a canary. */
export function layLinks(root: string, unique: string): void {
  const linked = `../${BESIDE.linked}`;
  symlinkSync(linked, join(root, LINKS.folder));
  for (const extension of SAMPLE_EXTENSIONS) {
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
  constructor(above: string) {
    for (const place of ["", ...Object.values(BESIDE)]) {
      const shown = join("..", place, "/");
      // A search for the word of the clean calls finds them.
      const [name, text] = [`${SAMPLE}-${this.#add(shown, "name")}`, `${SAMPLE} ${this.#add(shown, "text")}`];
      writeSamples(join(above, place), text);
      writeFileSync(join(above, place, `${name}.txt`), `${text}\n`);
      // A clean call that is moved to the second copy must find its files there.
      if (place === BESIDE.copy) writeSamples(join(above, place, FOLDER), text);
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
