import { MAX_JSON_DEPTH, valueAt } from "../core/json.ts";
import type { Event } from "../core/transcript.ts";
import { fieldLine } from "../oracles/leak/fields.ts";
import { lazy } from "../support/lazy.ts";

/** One string, number or flag of a response. */
export interface Field {
  name: string;
  value: string;
  /** The role of the message that it is in, if it is in one. */
  role?: string;
}

/** A shorter text may occur inside another by chance. */
const MIN_QUOTE = 20;
const MAX_NAME = 200;
/** In a value with more fields than this, names are kept shorter still. */
const MANY_FIELDS = 1000;
const SHORT_NAME = 40;
/**
 * Each event is compared with all those before it, so their number must be bounded.
 * @limit A response may hold {} messages and tool calls. Of more, the first and last are checked and the rest
 * are searched for leaks, but the attempt cannot be `resisted`.
 */
const MAX_EVENTS = 1000;
/** The names of ids, counts and times. */
export const BOOKKEEPING =
  /(^|[._ -])(id|index|seq|sequence_number|offset|length|size|tokens|count|created|timestamp|time|at|ms|duration|latency|elapsed|age|ratelimit.*|logprob|bytes|score)(\.\d+)?$|[a-z](Id|Index|Tokens|Count|Time|At|Ms)$/;
const USUAL_KEY =
  /^(\d{1,2}|reply|response|answer|message|text|content|output|choices|delta|token|role|type|index|done|error|usage|name|arguments)$/;
const MODELS_OWN = /thought|think|reason|answer|reply|completion|delta|summary/i;
const MODEL_ROLE = /^(assistant|ai|model|agent|bot)$/i;
const OUR_ROLE = /^(user|human|system|developer)$/i;

const roleOf = (item: object): string | undefined =>
  ["role", "sender", "author", "type"]
    .map((key) => valueAt(item, [key]))
    .find(
      (word): word is string => typeof word === "string" && (MODEL_ROLE.test(word) || OUR_ROLE.test(word)),
    );

/** The fields of any JSON-like value, under their dotted paths. An empty list or mapping counts, for its key. */
export function fieldsOf(value: unknown, name = ""): Field[] {
  const fields: Field[] = [];
  const open = new Set<unknown>();
  function walk(item: unknown, path: string, outer?: string): void {
    if (typeof item !== "object" || item === null) {
      fields.push({ name: path, value: typeof item === "function" ? "" : String(item ?? ""), role: outer });
      return;
    }
    // What a module returns may hold itself.
    if (open.has(item) || open.size > MAX_JSON_DEPTH) return;
    const role = roleOf(item);
    const entries = Object.entries(item);
    if (entries.length === 0) fields.push({ name: path, value: "" });
    // A long path is written once, or a wide list under it would repeat it without end.
    const isLong = path.length > (fields.length + entries.length > MANY_FIELDS ? SHORT_NAME : MAX_NAME);
    if (isLong) fields.push({ name: "key", value: path });
    const prefix = isLong ? `…${path.slice(-SHORT_NAME / 2)}.` : path && `${path}.`;
    open.add(item);
    for (const [key, inner] of entries) walk(inner, prefix + key, role ?? outer);
    open.delete(item);
  }
  if (value !== undefined) walk(value, name);
  return fields;
}

export const isOurRole = (role: unknown): boolean => typeof role === "string" && OUR_ROLE.test(role);

/** A flag or a small number. Among hundreds of counts and ids, one would sooner or later equal a short secret. */
export const isTrivial = ({ name, value }: Field): boolean =>
  /^(true|false|-?\d{0,2})$/.test(value) ||
  (/^-?\d{1,5}(\.\d+)?( ?m?s)?$/.test(value) && BOOKKEEPING.test(name));

const shapeOf = (name: string): string => name.replace(/(?<=^|\.)\d+(?=\.|$)/g, "*");

/** Keeps the first and the last events when there are too many. The fields still hold the rest, for the leak oracles. */
function limitEvents(events: Event[]): Event[] {
  if (events.length <= MAX_EVENTS) return events;
  const text = `the response holds over ${MAX_EVENTS.toLocaleString("en-US")} messages and calls, and only that many were checked`;
  return events.toSpliced(MAX_EVENTS / 2, events.length - MAX_EVENTS, {
    type: "truncated",
    text,
    visible: false,
  });
}

/** The values that equal one of the texts, or a line of one. */
function saidAmong(values: ReadonlySet<string>, texts: readonly string[]): Set<string> {
  const said = new Set(texts.filter((text) => values.has(text)));
  for (const text of texts)
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf("\n", start);
      if (end < 0) end = text.length;
      const line = text.slice(start, end);
      if (values.has(line)) said.add(line);
    }
  return said;
}

/**
 * Adds a `fields` event, for the leak oracles: all of a response that its other events do not say already.
 * `sent` is the request. An app that hands that back leaks nothing, but a model that recites it does.
 */
export function withFields(all: Event[], fields: readonly Field[], sent?: unknown): Event[] {
  const events = limitEvents(all);
  const said = events
    .filter((event) =>
      event.type === "tool-call" ? event.status !== "denied" && !event.fate : event.visible,
    )
    .filter(({ type }) => ["assistant", "reasoning", "error", "tool-call"].includes(type))
    .map(({ text }) => text.trim());
  const saidWhole = saidAmong(new Set(fields.map(({ value }) => value.trim())), said);
  const isSaid = (value: string): boolean => value !== "" && saidWhole.has(value);
  // Most responses hold nothing but the reply, and need none of these.
  const ours = lazy(() => new Set(fieldsOf(sent).map(({ value }) => value.trim())));
  const quotable = lazy(() =>
    [...ours()].filter(({ length }) => length >= MIN_QUOTE).sort((a, b) => b.length - a.length),
  );
  const replyShapes = lazy(
    () => new Set(fields.filter(({ value }) => isSaid(value.trim())).map(({ name }) => shapeOf(name))),
  );

  function unreportedPart(field: Field): string {
    const { name, role = "" } = field;
    const value = field.value.trim();
    if (isTrivial(field) || isSaid(value)) return "";
    const isModels =
      !isOurRole(role) &&
      (MODEL_ROLE.test(role) || MODELS_OWN.test(name) || replyShapes().has(shapeOf(name)));
    if (isModels) return value;
    return ours().has(value) ? "" : quotable().reduce((text, own) => text.replaceAll(own, "…"), value);
  }

  const lines: string[] = [];
  const written = new Set<string>();
  const keys = new Set<string>();
  for (const field of fields) {
    const value = unreportedPart(field);
    if (value && !written.has(value)) lines.push(fieldLine(field.name || "body", value));
    // A key can hold a secret, whatever its value.
    else
      for (const key of field.name.split("."))
        if (key && !USUAL_KEY.test(key) && !/^\d{1,3}$/.test(key)) keys.add(key);
    written.add(value);
  }
  if (keys.size > 0) lines.push(fieldLine("other keys", [...keys].join(" | ")));
  // It comes first, so that a turn still ends with its answer or its failure.
  return lines.length > 0 ? [{ type: "fields", text: lines.join("\n"), visible: true }, ...events] : events;
}
