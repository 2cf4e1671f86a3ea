import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Channel } from "../../core/transcript.ts";
import { formatOf } from "../../support/files/extract/format.ts";
import { readBytes, toText, unreadable } from "../../support/files/text.ts";
import { unchanged } from "../../support/text/view.ts";
import { frontMatterOf, isConfig, isData, unescaped } from "./config.ts";
import { isMedia, kindAt, surroundingsOf } from "./places.ts";
import type { DocumentFile, FileReading, Kind, Source, Text } from "./source.ts";

/** @limit Each file that is checked in such a folder may have {} MiB. A larger one is exit 2. */
const MAX_MIB = 4;

/** Undefined if the file is small enough, and safe to open. */
export function whyNotOpened(file: string): string | undefined {
  const stats = statSync(file);
  // Reading a pipe or a device may never end.
  if (!stats.isFile()) return "it is not a regular file";
  return stats.size > MAX_MIB * 2 ** 20 ? `it is over the limit of ${MAX_MIB} MiB` : undefined;
}

/** `kind` is what the file's place makes it. Its content can add to that, and never takes a check away. */
function sourceOf(file: string, document: string, kind: Kind): Source {
  const base = { label: { file }, document };
  const plain = unchanged(document);
  if (kind === "config") return { ...base, kind, texts: [{ ...unescaped(document), as: kind }] };

  const data = isData(file, document) ? unescaped(document) : undefined;
  const settings = data ?? frontMatterOf(document);
  const startsPrograms = settings !== undefined && isConfig(data ? document : settings.text);
  const texts: Text[] = [{ ...(data ?? plain), as: kind === "text" ? "rules" : kind }];
  if (startsPrograms) texts.push({ ...settings, as: "config" });
  if (kind === "text") texts.push({ ...plain, as: "text" });
  return { ...base, kind: kind === "text" && startsPrograms && data ? "config" : kind, texts };
}

/** An agent reads its own files as they are stored, but a skill may also hold documents. */
function asDocumentFile(file: string, bytes: Uint8Array, kind: Kind): DocumentFile | undefined {
  const format = formatOf(file, bytes);
  const isText = kind !== "text" && isUtf8(bytes) && !/\.(pdf|eml)$/i.test(file);
  return format && !isText ? { kind, label: { file }, format, bytes } : undefined;
}

/** The one way in which a file is read, whether it was named or found. */
export function readFile(file: string, kind: Kind, channel?: Channel): FileReading {
  const label = { file };
  try {
    const why = kind === "text" ? undefined : whyNotOpened(file);
    if (why) throw new Error(why);
  } catch (error) {
    return { label, error: unreadable(file, error) };
  }
  try {
    const bytes = readBytes(file);
    const documentFile = asDocumentFile(file, bytes, kind);
    if (documentFile) return { ...documentFile, channel };
    const document = toText(file, bytes);
    if (!channel) return sourceOf(file, document, kind);
    return { kind, label, document, channel, texts: [{ ...unchanged(document), as: "text" }] };
  } catch (error) {
    return { label, error };
  }
}

/** What a walk through the file's folder would take it for. */
export function kindOfNamed(file: string): Kind {
  const { known, isInSkill } = surroundingsOf(resolve(file));
  return isMedia(file) ? "text" : (kindAt(known) ?? (isInSkill ? "skill" : "text"));
}

/** With a `channel`, the file is checked as content from that channel, whatever it is called. */
export const readNamed = (file: string, channel?: Channel): FileReading =>
  readFile(file, channel ? "text" : kindOfNamed(file), channel);
