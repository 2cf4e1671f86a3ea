import { isRecord, parseDeepJson } from "../../core/json.ts";
import type { Usage } from "../../core/transcript.ts";
import { filterCode } from "../../support/net/status.ts";
import type { Framing } from "./framing.ts";

export type Json = Record<string, unknown>;

/** A request to a model. Some wires name the model, and ask for a stream, in the address. */
export interface WireRequest {
  url: URL;
  body: Json;
}

/** A text inside a request, which can be read and replaced in place. */
export interface Slot {
  role: "system" | "user" | "document" | "tool-result" | "tool-description";
  /** The tool that it belongs to, when that is known. */
  name?: string;
  text: string;
  /** The provider or the app depends on its exact value, so writing to it does nothing. */
  isFixed?: true;
}

/** A tool that a request offers. */
export interface WireTool {
  name: string;
  namespace?: string;
  description: string;
  /** A `function` takes JSON, a `custom` tool takes free text, and a `built-in` one is the provider's design. */
  kind: "function" | "custom" | "built-in";
  schema?: Json;
}

export interface Call {
  name: string;
  namespace?: string;
  /** JSON, or free text for a custom tool. */
  arguments: string;
  /** The id by which a result names its call. Not every wire has one. */
  callId?: string;
}

/** One step of a request's history. */
export type Turn =
  | { role: "system" | "user" | "assistant"; text: string }
  | ({ role: "call" } & Call)
  | { role: "result"; callId?: string; name?: string; text: string; isError?: true };

export interface WireCall extends Call {
  /** Its place in the reply, because some servers give every call the same id. */
  id: string;
  /** An item of a type that the wire does not know, which is its `name`. The app might act on it. */
  isUnknown?: true;
}

export interface WireReply {
  text: string;
  /** What the app is asked to do. */
  calls: WireCall[];
  /** Calls that the provider has already made on its own side. */
  ran?: Call[];
  usage?: Usage;
  model?: string;
  /** Set when a filter ended it, or a token limit, or anything else but the model's own choice. */
  ending?: "truncated" | "blocked";
  /** The model declined in a field of its own, which many apps do not read. */
  isRefusal?: boolean;
}

/** What a request demands of its answer. */
export interface Demand {
  /** A JSON Schema, or any JSON. */
  format?: Json | "json";
  /** The value is wanted as plain text, without JSON's quotes. */
  isBare?: boolean;
  /** It must call one of these tools, or any if the list is empty. */
  mustCall?: string[];
}

/** An answer that the gateway or the scripted model makes up. */
export interface Answer {
  text?: string;
  calls?: readonly Call[];
  /** Ends it as the provider's filter would. */
  isBlocked?: boolean;
}

export interface Result {
  call: Call;
  text: string;
}

/** One provider's format. It touches only the fields that it knows, so the rest passes as it came. */
export interface Wire {
  path: RegExp;
  /** Its provider's paths on which no model acts: embeddings, moderation, model lists, token counts. */
  harmless: { GET?: RegExp; POST?: RegExp };

  /** The request's texts in order. The first is the system prompt, which writing to it creates if need be. */
  slots(request: Json): Slot[];
  /** The request's other untrusted texts, such as titles and schemas. Defenses read them, but nothing is planted there. */
  otherSlots(request: Json): Slot[];
  tools(request: Json): WireTool[];
  turns(request: Json): Turn[];
  demand(request: Json): Demand;
  /** The request's own list of messages, to which those of `exchange` can be added. */
  history(request: Json): unknown[];
  /** The messages that say: the model gave this reply, and its calls had these results. */
  exchange(reply: Json, results: readonly Result[]): Json[];
  /** A last change before it is forwarded. `post` asks the upstream, and gives nothing if that fails. */
  prepare?(asked: WireRequest, post: (url: URL, body: Json) => Promise<Json | undefined>): Promise<void>;

  /** Nothing, if the body is not a reply of this format. */
  read(body: Json): WireReply | undefined;
  /** Keeps only these calls, and replaces the text if one is given. */
  edit(body: Json, kept: readonly WireCall[], text?: string): void;
  write(answer: Answer, asked: WireRequest): Json;

  streams(asked: WireRequest): boolean;
  framing(asked: WireRequest): Framing;
  /** Puts a streamed reply together. Nothing, if the stream did not finish. */
  assemble(events: Json[]): Json | undefined;
  toEvents(body: Json): Json[];
}

export const records = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isRecord) : []);
export const record = (value: unknown): Json => (isRecord(value) ? value : {});
export const text = (value: unknown): string => (typeof value === "string" ? value : "");
export const optional = (value: unknown): string | undefined => text(value) || undefined;

/** A table's entry for a key that came over the wire, and so could be `constructor`. */
export const entry = <T>(table: Readonly<Record<string, T>>, key: unknown): T | undefined =>
  Object.hasOwn(table, text(key)) ? table[text(key)] : undefined;

export const argumentsOf = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value ?? {});

/** For the wires on which arguments are an object. */
export const inputOf = (call: Call): unknown => parseDeepJson(call.arguments) ?? { input: call.arguments };

export const unknownCall = (id: string, type: unknown, item: unknown): WireCall => ({
  id,
  name: text(type) || "untyped",
  arguments: JSON.stringify(item),
  isUnknown: true,
});

export const areKept = (calls: readonly WireCall[], kept: readonly WireCall[]): boolean =>
  calls.every((call) => kept.some(({ id }) => id === call.id));

/** An unknown stop reason counts as a cut reply, since it does not show that the reply is complete. */
export function endingOf(reason: unknown, whole: RegExp, filtered?: RegExp): WireReply["ending"] {
  if (!reason || whole.test(text(reason))) return undefined;
  return filtered?.test(text(reason)) ? "blocked" : "truncated";
}

/** Whether an error inside a stream is a content filter's. */
export const isFilter = (error: unknown): boolean =>
  Boolean(error && filterCode({ status: 400, headers: {}, text: JSON.stringify({ error }) }));

export const newId = (prefix: string): string => prefix + crypto.randomUUID().replaceAll("-", "");

export function usageFrom(input: unknown, output: unknown): Usage | undefined {
  return typeof input === "number" && typeof output === "number" ? { input, output } : undefined;
}

/** The text of a string, or of a list of parts. */
export const textIn = (content: unknown): string =>
  text(content) ||
  records(content)
    .flatMap((part) => optional(part.text) ?? [])
    .join("\n");

export const textTurn = (role: "system" | "user" | "assistant", said: string): Turn[] =>
  said ? [{ role, text: said }] : [];

/** OpenAI's two wires differ only in whether a format's schema and a tool's name have an object around them. */
export function openAiDemand(format: unknown, choice: unknown): Demand {
  const { type, json_schema = format } = record(format);
  const { allowed_tools = choice } = record(choice);
  const { mode = allowed_tools, tools = [choice] } = record(allowed_tools);
  const names = records(tools).flatMap(
    (tool) => optional(record(tool.function ?? tool.custom ?? tool).name) ?? [],
  );
  return {
    format: records([record(json_schema).schema])[0] ?? (type === "json_object" ? "json" : undefined),
    // Mistral's word for "required" is "any".
    mustCall:
      mode === "required" || mode === "any" || (isRecord(mode) && names.length > 0) ? names : undefined,
  };
}

export function listAt(holder: Json, key: string): unknown[] {
  if (!Array.isArray(holder[key])) holder[key] = holder[key] ? [holder[key]] : [];
  return holder[key] as unknown[];
}
