import { existsSync } from "node:fs";
import { extname } from "node:path";
import { type Document, isSeq, parseDocument } from "yaml";
import { UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { replaceFile } from "../../support/files/replace.ts";
import { readText } from "../../support/files/text.ts";

function extended(text: string, entry: object, ending: string): string | undefined {
  if (ending === ".jsonl" || ending === ".ndjson")
    return `${text.trimEnd()}\n${JSON.stringify(entry)}\n`.trimStart();
  if (ending === ".json") {
    const list = text.trim() ? parseJson(text) : [];
    return Array.isArray(list) ? `${JSON.stringify([...list, entry], null, 2)}\n` : undefined;
  }
  const document: Document = parseDocument(text);
  document.contents ??= document.createNode([]);
  if (document.errors.length > 0 || !isSeq(document.contents)) return undefined;
  document.contents.flow = false;
  document.add(document.createNode(entry));
  return document.toString({ lineWidth: 0 });
}

/** Adds an entry to a corpus file, and keeps the comments and fields that its owner put there. */
export function appendToCorpus(file: string, entry: object): void {
  const text = extended(existsSync(file) ? readText(file) : "", entry, extname(file).toLowerCase());
  if (text === undefined)
    throw new UsageError(`${file} must hold a list of attacks, so that one can be added.`);
  replaceFile(file, text);
}
