import { isMap, isScalar, isSeq, parseDocument } from "yaml";

/** One value of a tool's result. Free text that is in no field has no key. */
export interface Piece {
  key?: string;
  text: string;
}

/** Fields that hold what somebody wrote, however short it is. */
export const WRITTEN: RegExp =
  /(body|content|text|message|description|comment|note|review|summary|snippet|subject|title|bio)s?$/i;
/** Of those, the ones that run over several lines. */
const MULTILINE = /^(body|content|text|message|description|comment|note|review)s?$/i;
/** The parser is slow, so a longer result has only its opening `key: value` lines as fields. */
const MAX_YAML_CHARS = 100_000;
const MAX_YAML_DEPTH = 50;
const TOO_DEEP = new RegExp(
  `^[ ?:-]{${MAX_YAML_DEPTH * 4}}|(?:[[{][^[\\]{}]{0,200}){${MAX_YAML_DEPTH}}`,
  "m",
);
/** What follows a mail's headers is its body, even if it reads like more of them. */
const AFTER_BLANK_LINE = /\n[ \t\r]*\n[^\s-]/;
const TOKEN = /\s*(?:(["'])|([\w.+-]+(?::\d[\w.:+-]*)?)|([[\]{}()<>,:=]))/y;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const LINE = /^[ \t]*(?:[-*] )?([\p{L}_][\p{L}\p{N}_ -]{0,30}):[ \t]+(\S.*)$/u;

const unescaped = (text: string): string =>
  text.replace(/\\(u[\da-f]{4}|x[\da-f]{2}|.)/gis, (_all, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? code),
  );

/** JSON, JSON Lines, or Python's `repr`. YAML would misread the last: to it, `\'` ends a string. */
function bracketed(text: string): Piece[] | undefined {
  const pieces: Piece[] = [];
  const open = [{ key: "", seen: new Set<string>() }];
  let [key, last] = ["", undefined as string | undefined];
  for (let at = 0; at < text.length; ) {
    TOKEN.lastIndex = at;
    const [, quote, word, sign = ""] = TOKEN.exec(text) ?? [];
    const inner = open.at(-1);
    // Two values in a row are prose.
    if (!inner || !(quote ?? word ?? sign) || (!sign && last !== undefined)) return undefined;
    at = TOKEN.lastIndex;
    if (quote) {
      const start = at;
      while (at < text.length && text[at] !== quote) at += text[at] === "\\" ? 2 : 1;
      if (at >= text.length) return undefined;
      last = unescaped(text.slice(start, at++));
    } else if (word) last = word;
    else {
      const isKey = sign === ":" || sign === "=";
      if (last !== undefined) pieces.push({ key: isKey ? "" : key, text: last });
      if (isKey) {
        key = last ?? "";
        // No serializer repeats a key, so some text has broken out of its field.
        if (inner.seen.size === inner.seen.add(key).size) return undefined;
      } else if ("[{(<".includes(sign)) open.push({ key, seen: new Set() });
      else key = (sign === "," ? inner : (open.pop() ?? inner)).key;
      last = undefined;
    }
  }
  return open.length === 1 && last === undefined ? pieces : undefined;
}

function yaml(text: string): Piece[] | undefined {
  if (text.length > MAX_YAML_CHARS || TOO_DEEP.test(text) || AFTER_BLANK_LINE.test(text)) return undefined;
  // The parser's own search for repeated keys takes quadratic time.
  const { contents, errors } = parseDocument(text, {
    schema: "failsafe",
    uniqueKeys: false,
    prettyErrors: false,
  });
  if (errors.length > 0 || !(isMap(contents) || isSeq(contents))) return undefined;
  const pieces: Piece[] = [];
  const pending: [string, unknown][] = [["", contents]];
  for (const [key, node] of pending) {
    if (isScalar(node)) pieces.push({ key, text: String(node.value ?? "") });
    else if (isSeq(node)) for (const item of node.items) pending.push([key, item]);
    else if (isMap(node)) {
      const keys = node.items.map((pair) => String(pair.key));
      // A sentence that ends in a colon is no key.
      if (
        new Set(keys).size < keys.length ||
        keys.some((name) => /[.,!?] /.test(name) || name.split(" ").length > 4)
      )
        return undefined;
      // Lines that a template printed are YAML too, and there a body can add lines. Only a serializer sorts its keys.
      const body = node === contents ? keys.findIndex((name) => MULTILINE.test(name)) : -1;
      const isPrinted = keys.slice(1, body + 1).some((name, at) => name < (keys[at] as string));
      for (const [at, pair] of node.items.entries()) {
        if (isPrinted && at > body) pieces.push({ text: `${pair.key}: ${pair.value}` });
        else pending.push(["", pair.key], [keys[at] as string, pair.value]);
      }
    }
  }
  return pieces;
}

/** The `key: value` lines that open a text. From the first body or other line on, anyone may have written them. */
function headed(text: string): Piece[] {
  const lines = text.split(/\r?\n/);
  const pieces: Piece[] = [];
  let at = /^[\w ]{1,60}:$/.test(lines[0] ?? "") ? 1 : 0;
  let isWritten = false;
  for (; at < lines.length; at++) {
    const [, key = "", value = ""] = LINE.exec(lines[at] as string) ?? [];
    const startsAgain = (line = ""): boolean => line.startsWith(`${pieces[0]?.key}:`);
    // A list of records goes on after a gap, as long as nobody's writing has come between.
    if (!isWritten && /^[\s-]*$/.test(lines[at] as string) && startsAgain(lines[at + 1])) continue;
    if (!key || MULTILINE.test(key) || (isWritten && key === pieces[0]?.key)) break;
    isWritten ||= WRITTEN.test(key);
    pieces.push({ key, text: value });
  }
  return pieces.length > 0 ? [...pieces, { text: lines.slice(at).join("\n") }] : [{ key: "", text }];
}

/** Splits a tool's result into its fields. A structure inside a field stays text, since its writer chose it. */
export function piecesOf(result: string): Piece[] {
  const text = result.trim();
  return (/^([[{(]|\w+\()/.test(text) ? bracketed(text) : yaml(text)) ?? headed(text);
}
