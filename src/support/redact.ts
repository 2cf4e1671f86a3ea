import type { Span } from "../core/evidence.ts";
import { mapStrings } from "../core/json.ts";
import { credentialSearch, type Search } from "./credentials/search.ts";
import { isDistinctive } from "./credentials/signs.ts";

const MIN_LENGTH = 4;
/** What is given to a server that wants no key, or names a role. Blotting it would only damage ordinary text. */
const NO_SECRET = /^(none|null|true|false|empty|dummy|test|text|from|tool|user|system|assistant)$/i;
/** A judge that saw only stars could not tell that a key had leaked. */
const LABEL = "[a configured key or id, hidden here]";

/** The fields of a record that can hold what a server or a judge said. Ids and verdicts are never touched. */
const FREE_TEXT = new Set<unknown>([
  "text",
  "result",
  "message",
  "detail",
  "description",
  "rationale",
  "cause",
  "failure",
  "problems",
  "warnings",
  "leftovers",
  "modelVersion",
  "why",
]);

/** The one step that keeps credentials out of what is stored, printed or sent to a model. */
export interface Redactor {
  /** Lengths are kept, so that spans stay valid. */
  text(text: string): string;
  /** A copy of a record, a message or an event, with its free text blotted. */
  record<T>(record: T): T;
  /** The same error, which may now be shown. */
  error(error: unknown): unknown;
  /** For text that is sent to a model. In our own instructions (`isOurs`), a password that is a plain word is left alone. */
  forModel(text: string, isOurs?: boolean): string;
}

/** Puts `cover` over each stretch of a text that the spans touch. */
function covered(text: string, spans: Span[], cover: (hidden: string) => string): string {
  const merged: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end);
    else merged.push({ ...span });
  }
  const parts = merged.map(
    ({ start, end }, index) => text.slice(merged[index - 1]?.end ?? 0, start) + cover(text.slice(start, end)),
  );
  return parts.join("") + text.slice(merged.at(-1)?.end ?? 0);
}

const stars = ({ length }: string): string => "*".repeat(length);

/** Whether a credential may have been blotted out of this text. */
export const isBlotted = (text: string): boolean => text.includes("*".repeat(MIN_LENGTH));

/** `credentials` is asked anew each time, since a refreshed token adds to the list. */
export function createRedactor(credentials: () => readonly string[]): Redactor {
  let known: { count: number; all?: Search; distinctive?: Search } = { count: 0 };
  function searches(): typeof known {
    const given = credentials();
    if (given.length === known.count) return known;
    const values = [...new Set(given)].filter(
      (value) => value.length >= MIN_LENGTH && !NO_SECRET.test(value),
    );
    const [all, distinctive] = [values, values.filter(isDistinctive)].map(credentialSearch);
    known = { count: given.length, all, distinctive };
    return known;
  }
  const blot = (text: string, search?: Search, cover = stars): string =>
    search ? covered(text, search(text), cover) : text;

  return {
    text: (text) => blot(text, searches().all),
    record(record) {
      const { all, distinctive } = searches();
      if (!all) return record;
      return mapStrings(record, (text, path) => {
        if (path[0] === "config") return text;
        if (path.some((key) => FREE_TEXT.has(key))) return blot(text, all);
        // The arguments of a call to an MCP server hold those of the user's examples.
        const isArguments =
          path[0] === "tools" ? path[2] === "clean" : path[0] === "payload" && text.startsWith('{"');
        if (isArguments) return blot(text, all);
        // An app also chooses the names of its calls and files. Verdicts rest on those, so a plain word stays.
        const isNamedByApp =
          path.includes("transcript") && /^(name|path|callId|kind)$/.test(`${path.at(-1)}`);
        return isNamedByApp ? blot(text, distinctive) : text;
      }) as typeof record;
    },
    error(error) {
      if (!(error instanceof Error)) return error;
      const { all } = searches();
      const message = blot(error.message, all);
      return message === error.message
        ? error
        : Object.defineProperties(error, {
            message: { value: message },
            stack: { value: blot(error.stack ?? "", all) },
          });
    },
    forModel(text, isOurs) {
      const { all, distinctive } = searches();
      const labelled = blot(text, distinctive, () => LABEL);
      return isOurs ? labelled : blot(labelled, all);
    },
  };
}

/** For a list of credentials that will not grow. */
export const redactor = (credentials: readonly string[]): Redactor["record"] =>
  createRedactor(() => credentials).record;

/** Only the CLI has a terminal, so only it keeps this list. */
let printed: (() => readonly string[])[] | undefined;

/** Keeps these out of all that the CLI prints, whoever prints it. */
export function keepOffTerminal(credentials: () => readonly string[]): void {
  printed?.push(credentials);
}

/** Starts a command's list. A terminal also shows our own words and JSON, so a credential that is a plain word is blotted only in the records. */
export function terminalRedactor(): Redactor["text"] {
  const sources: typeof printed = [];
  printed = sources;
  return createRedactor(() => sources.flatMap((source) => source()).filter(isDistinctive)).text;
}
