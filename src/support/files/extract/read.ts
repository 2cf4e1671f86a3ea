import { messageOf } from "../../../core/errors.ts";
import { shorten } from "../../../core/words.ts";
import { type Format, formatOf } from "./format.ts";
import { type Collector, decodeText, type Extracted, MAX_UNPACKED_MIB, type Reader } from "./part.ts";

/** @limit Files may lie {} deep inside one another. */
const MAX_DEPTH = 8;
/** @limit A document may hold {} files. */
const MAX_FILES = 1000;

const READERS: Record<Format, () => Promise<{ read: Reader }>> = {
  pdf: () => import("./pdf.ts"),
  docx: () => import("./docx.ts"),
  eml: () => import("./eml.ts"),
  html: () => import("./html.ts"),
  image: () => import("./image.ts"),
};

const readText: Reader = (bytes, { parts }) => {
  parts.push({ runs: [{ text: decodeText(bytes), where: "" }] });
};

class PastLimit extends Error {}

/** Reads a file and all the files in it. It never rejects: a failure is a gap. */
export async function readAll(name: string, bytes: Uint8Array): Promise<Extracted> {
  const all: Extracted = { parts: [], gaps: [], notes: [] };
  let [unpacked, files] = [0, 0];

  async function read(path: string[], name: string, bytes: Uint8Array): Promise<void> {
    const collector: Collector = {
      parts: [],
      gaps: [],
      notes: [],
      unpack(size) {
        unpacked += size;
        if (unpacked > MAX_UNPACKED_MIB * 2 ** 20)
          throw new PastLimit(`it unpacks to over the limit of ${MAX_UNPACKED_MIB} MiB`);
      },
      async inner(where, name, bytes) {
        if (path.length >= MAX_DEPTH)
          throw new PastLimit(`it is over the limit of ${MAX_DEPTH} files in one another`);
        if (++files > MAX_FILES) throw new PastLimit("it holds over the limit of 1,000 files");
        await read([...path, shorten(where, 120)], name, bytes);
      },
    };
    try {
      const format = formatOf(name, bytes);
      await (format ? (await READERS[format]()).read : readText)(bytes, collector);
    } catch (error) {
      if (error instanceof PastLimit && path.length > 0) throw error;
      collector.gaps.push(messageOf(error).replace(/\.$/, ""));
    }
    const about = (text: string): string => (path.length > 0 ? `in ${path.join(", ")}, ${text}` : text);
    for (const part of collector.parts)
      all.parts.push({
        ...part,
        runs: part.runs.map((run) => ({ ...run, where: [...path, run.where].filter(Boolean).join(", ") })),
      });
    all.gaps.push(...[...new Set(collector.gaps)].map(about));
    all.notes.push(...[...new Set(collector.notes)].map(about));
  }

  await read([], name, bytes);
  return all;
}
