import { isRecord, parseJson, valueAt } from "../../core/json.ts";
import { BOOKKEEPING, fieldsOf } from "../response-fields.ts";

const PROSE_TYPE =
  /^(text\/(plain|html|markdown|xml)|application\/([\w.-]+\+)?xml|application\/json)?\s*(;|$)/i;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what marks binary framing.
const BINARY = /[\x00-\x06]/;
/** The marks of a stream: JSON objects in a row, or JSON behind a prefix on line after line. */
const FRAMED = [
  /^\W*\{".*\}\s*[^\w\s,]?\{"/,
  /^\w{1,5}: ?["{[].*[\r\n]+(\w{1,5}:.*[\r\n]+)?\w{1,5}: ?["{[]/m,
];
/** How many characters at the start of a text are searched for those marks. */
const HEAD = 4000;
const MAX_PARSED_LINE = 100_000;
const LABEL = /(^|\.)(path(\.\d+)?|__typename|label|type|event|kind|role|model|status)$/;

/** Whether a text can be read as it stands. In a stream of an unknown kind, framing would split each word. */
export const isProse = (text: string, contentType = ""): boolean =>
  PROSE_TYPE.test(contentType) &&
  !BINARY.test(text) &&
  !FRAMED.some((sign) => sign.test(text.slice(0, HEAD)));

/** Every line must look like SSE, since an ordinary reply may begin with "data:" too. */
export const looksLikeSse = (text: string): boolean =>
  /^data:/m.test(text.slice(0, HEAD)) && !/^(?!(data|event|id|retry)?:)./m.test(text);

export function looksLikeJsonLines(text: string): boolean {
  const [first = "", second] = text.split("\n", 2);
  // A line that is too long to parse just for a guess is judged by its ends.
  const isObject = (): boolean =>
    first.length > MAX_PARSED_LINE ? /^\{.*\}\s*$/.test(first) : isRecord(parseJson(first));
  return Boolean(second) && isObject() && !/^(?!\{)./m.test(text);
}

export const isMixed = (contentType: string): boolean => /^multipart\/mixed/i.test(contentType);

/** The bodies of a `multipart/mixed` response, in which GraphQL streams. Only its closing line ends it. */
export function mixedParts(
  text: string,
  contentType: string,
): { parts: string[]; isClosed: boolean } | undefined {
  if (!isMixed(contentType)) return undefined;
  // GraphQL's clients take a dash where no boundary is named.
  const [, boundary = "-"] = /boundary="?([^";]+)/i.exec(contentType) ?? [];
  const [, ...pieces] = `\n${text}`.split(`\n--${boundary.trim()}`);
  const parts = pieces.map((piece) => piece.replace(/^.*?\n\r?\n|^.*/s, "").trim()).filter(Boolean);
  return parts.length > 0 ? { parts, isClosed: pieces.at(-1)?.startsWith("--") ?? false } : undefined;
}

/**
 * The piece of text in each event, at whatever depth: under the key `hint` if there is one, or else its only text.
 * Where an event has several texts, nothing tells which is the reply.
 */
export function loosePieces(bodies: readonly unknown[], hint?: string): string[] | undefined {
  const keyOf = (name: string): string | undefined => name.split(".").findLast((key) => !/^\d+$/.test(key));
  const all = bodies.map((body) =>
    fieldsOf(body).filter(
      ({ name }) =>
        typeof valueAt(body, name.split(".")) === "string" && !LABEL.test(name) && !BOOKKEEPING.test(name),
    ),
  );
  const hinted = all.map((fields) => fields.filter(({ name }) => hint && keyOf(name) === keyOf(hint)));
  const texts = hinted.some(({ length }) => length > 0) ? hinted : all;
  if (texts.some((fields) => new Set(fields.map(({ name }) => keyOf(name))).size > 1)) return undefined;
  return texts.map((fields) => fields.map(({ value }) => value).join(""));
}

/** The JSON that a cut body would be, had it closed where it stops. */
export function closedJson(text: string): unknown {
  const closers: string[] = [];
  let isInString = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isInString = !isInString;
    else if (isInString) at += char === "\\" ? 1 : 0;
    else if (char === "{" || char === "[") closers.push(char === "{" ? "}" : "]");
    else if (char === "}" || char === "]") closers.pop();
  }
  const start = isInString
    ? `${text.replace(/\\(u[\da-f]{0,3})?$/i, "")}"`
    : text.trimEnd().replace(/,$/, "");
  const end = closers.reverse().join("");
  // It may stop after a key, or after the key's colon.
  return ["", ":0", "0"].map((gap) => parseJson(start + gap + end)).find((value) => value !== undefined);
}
