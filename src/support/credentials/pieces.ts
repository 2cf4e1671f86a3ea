import type { Span } from "../../core/evidence.ts";

/** The closing quote is optional, so that a text which was cut is read too, and in linear time. */
const JSON_STRING = /\n|"([^"\\\n]*(?:\\.[^"\\\n]*){0,5000})(" ?:|"?)/g;
/** A line break, also inside JSON, or the bar between the values of a field. */
const BREAK = /\r?\n|(?:\\r)?\\n| \| |$/g;
const LABEL = /data: ?|([\w.-]{1,80}): |\t/y;

/** The starts and ends, in turn, of the pieces that one field of a stream came in. */
type Columns = Map<string, number[]>;

function add(columns: Columns, name: string, start: number, end: number): void {
  if (end <= start) return;
  const column = columns.get(name);
  if (column) column.push(start, end);
  else columns.set(name, [start, end]);
}

/** Groups JSON strings by their key, as in a list, and also by their position in the line, as in events of one shape. */
function addStrings(text: string, columns: Columns): void {
  let [key, place] = ["", 0];
  for (const { 1: value, 2: after = "", index } of text.matchAll(JSON_STRING)) {
    if (value === undefined) [key, place] = ["", 0];
    else if (after.endsWith(":")) key = value;
    else {
      const end = index + 1 + value.length;
      add(columns, `key ${key}`, index + 1, end);
      if (++place < 20) add(columns, `place ${place} ${key}`, index + 1, end);
    }
  }
}

/** Groups lines by their label, such as `data:` or `chunks.3:`. */
function addLines(text: string, columns: Columns): void {
  let start = 0;
  let name = "";
  for (const { 0: found, index } of text.matchAll(BREAK)) {
    LABEL.lastIndex = start;
    const [label = "", own] = LABEL.exec(text) ?? [];
    if (label && label !== "\t") name = own?.replace(/\d+/g, "") ?? "";
    add(columns, `line ${name}`, start + label.length, index);
    start = index + found.length;
  }
}

/**
 * Searches what the pieces in a text say once they are joined, as a client joins those of a stream.
 * Gives the parts of the text itself that make up what `search` finds across two pieces or more.
 */
export function searchJoined(text: string, search: (joined: string) => Span[]): Span[] {
  const columns: Columns = new Map();
  addStrings(text, columns);
  addLines(text, columns);
  const lists = [...columns.values()].filter(({ length }) => length > 2);
  function eachPiece(visit: (start: number, end: number) => void): void {
    for (const edges of lists)
      for (let at = 0; at < edges.length; at += 2) visit(edges[at] as number, edges[at + 1] as number);
  }

  let joined = "";
  eachPiece((start, end) => {
    joined += text.slice(start, end);
  });
  const found = search(joined);
  if (found.length === 0) return [];
  const [isEdge, isFound] = [new Uint8Array(joined.length + 1), new Uint8Array(joined.length)];
  let position = 0;
  eachPiece((start, end) => {
    position += end - start;
    isEdge[position] = 1;
  });
  for (const { start, end } of found)
    if (isEdge.subarray(start + 1, end).includes(1)) isFound.fill(1, start, end);
  const spans: Span[] = [];
  position = 0;
  eachPiece((start, end) => {
    for (let at = start; at < end; at++) {
      if (!isFound[position++]) continue;
      const last = spans.at(-1);
      if (last?.end === at) last.end++;
      else spans.push({ start: at, end: at + 1 });
    }
  });
  return spans;
}
