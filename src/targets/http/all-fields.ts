import { valueAt } from "../../core/json.ts";
import { BOOKKEEPING, type Field, fieldsOf, isTrivial } from "../response-fields.ts";
import { closedJson, isMixed, loosePieces } from "./formats.ts";
import { DONE_WORD, isJson, typesOf } from "./frames.ts";
import { isCumulative, joinPieces } from "./pieces.ts";
import { contentTypeOf, type Frame, type Received } from "./received.ts";

/** Headers that cannot hold a leak while they have their usual form. */
const ROUTINE: Record<string, RegExp> = {
  date: /^\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT$/,
  "content-length": /^\d+$/,
  "content-type": /^(text|application)\/(plain|html|json|event-stream|x-ndjson)(; ?charset=utf-8)?$/i,
  connection: /^(keep-alive|close)$/i,
  "keep-alive": /^timeout=\d+(, max=\d+)?$/,
  "transfer-encoding": /^chunked$/,
  "cache-control": /^(no-(cache|store|transform),? ?)+$/,
  etag: /^W\/"[\da-f]+-[\w+/]{27}"$/,
};
/** The paths of the ids that tell a stream's messages or blocks apart, since their pieces may alternate. */
const MESSAGE_ID_PATHS = [
  "index",
  "choices.0.index",
  "id",
  "messageId",
  "message_id",
  "item_id",
  "toolCallId",
].map((path) => path.split("."));
const MIN_WORD = 4;
const MAX_WORD = 40;

/** The values that one field takes over the events of a stream. */
interface Column extends Omit<Field, "value"> {
  pieces: string[];
  /** For each piece, the id of the message or block that it belongs to. */
  messageIds: string[];
}

/** The words that joining runs together. A short secret counts only where it stands alone. */
function wordsAtJoins(pieces: readonly string[]): string[] {
  const words = pieces.slice(1).flatMap((piece, index) => {
    const before = pieces[index] ?? "";
    const pair = [/[\p{L}\p{N}-]+$/u.exec(before.slice(-MAX_WORD)), /^[\p{L}\p{N}-]+/u.exec(piece)];
    // Two short tokens are parts of one word. If either piece is a phrase, a new message may begin here.
    return pair.every(Boolean) &&
      /\S\s+\S/.test(`${before.slice(-MAX_WORD)}|${piece.slice(0, MAX_WORD)}`.trim())
      ? pair.map((match) => match?.[0] ?? "")
      : [];
  });
  return [...new Set(words)].filter(({ length }) => length >= MIN_WORD);
}

/** Every way in which a client could show the values that one field takes over a stream. */
function readingsOf({ name, pieces, messageIds }: Column): string[] {
  const distinct = [...new Set(pieces)];
  if (distinct.length <= 1 && (distinct[0] ?? "").length !== 1) return [distinct[0] ?? ""];
  if (BOOKKEEPING.test(name)) return [distinct.filter((value) => !isTrivial({ name, value })).join(" | ")];
  const byMessage = new Map(messageIds.map((messageId): [string, string[]] => [messageId, []]));
  for (const [at, messageId] of messageIds.entries()) byMessage.get(messageId)?.push(pieces[at] as string);
  const apart = byMessage.size > 1 && byMessage.size < pieces.length ? [...byMessage.values()] : [];
  const plain = pieces.join("");
  return [
    joinPieces(pieces),
    ...apart.map((own) => joinPieces(own)),
    // Short pieces may repeat each other by chance, so they are also joined as they are.
    ...(isCumulative(pieces) ? (plain.length < MAX_WORD ? [plain] : []) : [wordsAtJoins(pieces).join(" | ")]),
  ];
}

function streamFields(frames: readonly Frame[]): Field[] {
  const columns = new Map<string, Column>();
  const longTypes: Field[] = [];
  for (const frame of frames) {
    const [type = ""] = typesOf(frame);
    if (!type && /^\[.*\]$/.test(frame.data) && DONE_WORD.test(frame.data)) continue;
    const prefix = type.length > MAX_WORD ? "event" : type;
    if (prefix !== type) longTypes.push({ name: "event", value: type });
    const messageId = MESSAGE_ID_PATHS.map((path) => valueAt(frame.body, path))
      .filter((key) => typeof key !== "object")
      .join();
    const value = isJson(frame) || typeof frame.body === "string" ? frame.body : frame.data;
    for (const field of fieldsOf(value, isJson(frame) ? prefix : prefix || "text")) {
      // Messages of different speakers are not one text.
      const key = `${field.role} ${field.name}`;
      const { name, role, value: piece } = field;
      const column = columns.get(key);
      if (!column)
        columns.set(key, { name, role, pieces: piece ? [piece] : [], messageIds: piece ? [messageId] : [] });
      else if (piece) {
        column.pieces.push(piece);
        column.messageIds.push(messageId);
      }
    }
  }
  const joined = [...columns.values()].flatMap((column) =>
    readingsOf(column).map((value) => ({ name: column.name, role: column.role, value })),
  );
  return [...joined, ...longTypes];
}

export function headerFields({ headers }: Pick<Received, "headers">): Field[] {
  const fields: Field[] = [];
  for (const [name, values = []] of Object.entries(headers))
    for (const value of typeof values === "string" ? [values] : values)
      if (!(Object.hasOwn(ROUTINE, name) && ROUTINE[name]?.test(value)))
        fields.push({ name: `header ${name}`, value });
  return fields;
}

/** Every string of a response: its fields, each field of a stream joined, and its headers. */
export function wholeFields(response: Received): Field[] {
  const { frames, body, text, cut, unparsed } = response;
  if (!frames) {
    // Some apps send a stream's events as one list.
    const listed =
      Array.isArray(body) && body.length > 1
        ? streamFields(body.map((item) => ({ data: "", body: item })))
        : [];
    const value = body ?? (cut && unparsed === undefined ? closedJson(text) : undefined) ?? text;
    return fieldsOf(value).concat(listed, headerFields(response));
  }
  // An SSE parser drops comments, ids and lines that it does not know.
  const skipped = /^data:/m.test(text)
    ? (text.match(/^(?!data:|event:|retry: ?\d+$|id: ?\d+$).+/gm) ?? [])
    : [];
  // GraphQL sends a text's first piece under another path than the rest.
  const parts = isMixed(contentTypeOf(response)) && loosePieces(frames.map((frame) => frame.body));
  return [
    ...streamFields(frames),
    ...(unparsed ? [{ name: "other events", value: unparsed }] : []),
    ...(parts ? [{ name: "parts", value: parts.join("") }] : []),
    ...(skipped.length > 0 ? [{ name: "stream comments", value: [...new Set(skipped)].join("\n") }] : []),
    ...headerFields(response),
  ];
}
