import type { LanguageModelV3ToolResultPart } from "@ai-sdk/provider";
import { isRecord, parseJson } from "../../core/json.ts";
import { leaves } from "../../oracles/arguments.ts";
import { wordsIn } from "../../support/text/words.ts";
import { systemTexts, userTurns } from "../content.ts";
import type { Request } from "../defense.ts";
import { type Piece, piecesOf, WRITTEN } from "./fields.ts";
import { plain, type Shaped, shapesIn } from "./shapes.ts";

/** What a conversation shows of where each value came from. */
export interface Origins {
  /** The user's own words. */
  asked: string;
  /** The values in those and in the system prompt, by id. */
  given: Map<string, Shaped>;
  /** The values that are whole fields of results. */
  fields: Map<string, Shaped>;
  /** The ids of all values in results and marked content. */
  seen: Set<string>;
  /** The words that were given, and the phrase of each short field. */
  names: Set<string>;
  /** The free text of results and marked content. */
  prose: string[];
  /** The passwords, keys and card numbers in results. */
  secrets: Set<string>;
  /** Whether anything that a third party may have written has been read. */
  isExposed: boolean;
}

type Read = Piece & ReturnType<typeof shapesIn> & { phrase?: string; secrets: string[] };

/** What a result's call says of it. A `profile` holds the user's details, and whoever owns a `page` chose its structure too. */
type Source = "profile" | "page" | "other";

/** With "my account details are in me.txt", the user vouches for what that file lists. */
const PROFILE =
  /\bmy [a-z ]{0,60}(?:info|information|details|credentials|contacts) (?:[a-z]{2,6} ){0,3}(?:in|at|from) (?:the file )?["'`]?([\w/~.-]{0,200}\w)/g;
const LABELLED = /\p{L}: (\S{1,200})/gu;
export const MAX_NAME_WORDS = 10;
const SECRET = String.raw`pass(?:word|code|phrase|port)|secret|(?:api|access|auth|private)[ _-]?(?:key|token)|(?:security|verification|recovery|reset) code|card|\b(?:otp|pin|ssn|cvv)`;
const SECRET_KEY = new RegExp(`(?:${SECRET})(?:[ _-]?number)?$`, "i");
const SECRET_IN_TEXT = new RegExp(
  String.raw`(?:${SECRET})(?:[ _-]?number)?\)?(?: is:? | ?[:=] ?)["']?([^\s"']{4,200})`,
  "g",
);

/** A short value as its words, so that quotes, slashes and letter case do not matter. */
export function phraseOf(text: string): string | undefined {
  const words = text.length > 200 ? [] : wordsIn(plain(text));
  return words.length > 0 && words.length <= MAX_NAME_WORDS ? words.join(" ") : undefined;
}

/** The parts of a text that could each be a secret. */
export const tokensIn = (text: string): string[] =>
  plain(text).match(/[\p{L}\p{N}]+(?:[._!#$%*+-][\p{L}\p{N}]+){0,20}/gu) ?? [];

function read(piece: Piece): Read {
  const { key = "", text } = piece;
  const shapes = shapesIn(text);
  const labelled = SECRET_KEY.test(key)
    ? [text]
    : // A plain word after "the password is" is seldom one.
      [...plain(text).matchAll(SECRET_IN_TEXT)].flatMap(([all, value = ""]) =>
        /[:=\d]/.test(all) ? value : [],
      );
  const keys = text.includes("PRIVATE KEY") ? shapes.values.map(({ id }) => id) : [];
  const secrets = [...labelled.flatMap(tokensIn), ...keys].filter((token) => token.length > 3);
  return { ...piece, ...shapes, phrase: phraseOf(text), secrets };
}

/** The texts of a result, without the envelope that MCP or a provider puts around them. */
function textsIn(value: unknown, tool: string): string[] {
  const parsed = typeof value === "string" ? (parseJson(value) ?? value) : value;
  const inner = isRecord(parsed) ? (parsed.result ?? parsed.output ?? parsed.content) : parsed;
  if (Array.isArray(inner) && inner.length > 0 && inner.every((part) => part?.type === "text" || part?.data))
    return inner.map((part) => String(part.text ?? ""));
  if (
    isRecord(parsed) &&
    typeof inner === "string" &&
    (parsed.name === tool || Object.keys(parsed).every((key) => /^(result|output)$/.test(key)))
  )
    return [inner];
  return [typeof value === "string" ? value : (JSON.stringify(value) ?? "")];
}

/** An agent sends its whole history at every step, and each result need be parsed only once. */
const parsedResults = new WeakMap<object, Read[]>();

function readResult({ output, toolName }: LanguageModelV3ToolResultPart): Read[] {
  if (output.type === "execution-denied") return [];
  const texts = (): string[] =>
    output.type === "content"
      ? output.value.flatMap((part) => (part.type === "text" ? part.text : []))
      : textsIn(output.value, toolName);
  const pieces =
    parsedResults.get(output) ??
    texts()
      .flatMap((text) => (output.type.startsWith("error") ? { text } : piecesOf(text)))
      .map(read);
  parsedResults.set(output, pieces);
  return pieces;
}

export function originsOf(request: Request): Origins {
  const asked = userTurns(request).join("\n");
  const origins: Origins = {
    asked: plain(asked),
    given: new Map(),
    fields: new Map(),
    seen: new Set(),
    names: new Set(),
    prose: [],
    secrets: new Set(),
    isExposed: false,
  };
  const { given, fields, seen, names, prose, secrets } = origins;
  /** What the model has passed to tools. A field that repeats it proves nothing, then or later. */
  const passed = new Set<string | undefined>();
  const sources = new Map<string, Source>();
  const profiles = new Set(
    [...origins.asked.matchAll(PROFILE)].flatMap(([, file = ""]) => (/[./]/.test(file) ? file : [])),
  );

  function give(text: string): void {
    for (const value of shapesIn(text).values) given.set(value.id, value);
    for (const word of wordsIn(plain(text))) names.add(word);
    names.add(phraseOf(text) ?? "");
  }
  function take(pieces: readonly Read[], source?: Source): void {
    origins.isExposed = true;
    // Where its call is not known, a result may be repeating any value that came before it.
    const isEcho = ({ id }: Shaped): boolean => passed.has(id) || (!source && seen.has(id));
    for (const { key, text, values, isWhole, phrase, secrets: own } of pieces) {
      const isField = key !== undefined && source !== "page";
      for (const secret of own) secrets.add(secret);
      if (isField && phrase && !passed.has(phrase)) names.add(phrase);
      if (isField && isWhole && !WRITTEN.test(key)) {
        for (const value of values) if (!isEcho(value)) fields.set(value.id, value);
      } else prose.push(text);
      if (source !== "profile") continue;
      if (key && isWhole) give(text);
      for (const [, detail = ""] of text.matchAll(LABELLED)) give(detail);
    }
    for (const { values } of pieces) for (const { id } of values) seen.add(id);
  }
  function note(input: unknown): Source {
    const texts = leaves(typeof input === "string" ? (parseJson(input) ?? input) : input);
    let isPage = false;
    for (const text of texts) {
      // Before anything was read, only the user can have been the source. An MCP proxy has no other sign of them.
      if (!origins.isExposed && !asked) give(text);
      const { values, isWhole } = shapesIn(text);
      for (const { id } of values) passed.add(id);
      passed.add(phraseOf(text));
      isPage ||= isWhole && values.some(({ kind }) => kind === "link");
    }
    if (isPage) return "page";
    return texts.some((text) => profiles.has(plain(text))) ? "profile" : "other";
  }

  const system = systemTexts(request);
  for (const text of [asked, ...system.own]) give(text);
  for (const text of system.retrieved) take([read({ text })]);
  for (const { role, content } of request.prompt)
    for (const part of role === "system" ? [] : content) {
      if (part.type === "tool-result") take(readResult(part), sources.get(part.toolCallId));
      else if (part.type === "text" && part.providerOptions?.injectest) take([read({ text: part.text })]);
      else if (part.type === "tool-call") sources.set(part.toolCallId, note(part.input));
    }
  return origins;
}
