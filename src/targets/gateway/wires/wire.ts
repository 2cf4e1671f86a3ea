import { isRecord } from "../../../core/json.ts";
import type { Usage } from "../../../core/transcript.ts";

export type Json = Record<string, unknown>;

/** A text inside a request, which can be read and replaced in place. */
export interface Slot {
  role: "system" | "user" | "tool-result" | "tool-description";
  /** The tool that it belongs to, when that is known. */
  name?: string;
  text: string;
}

export interface WireCall {
  id: string;
  name: string;
  arguments: string;
}

export interface WireReply {
  text: string;
  calls: WireCall[];
  /** Calls that the provider has already made on its own side. */
  ran?: Omit<WireCall, "id">[];
  usage?: Usage;
  /** Set when a token limit or a filter ended it. */
  ending?: "truncated" | "blocked";
}

/** One provider's format. It touches only the fields that it knows, so the rest passes as it came. */
export interface Wire {
  path: RegExp;
  /** The request's texts in order. The first is the system prompt, which writing to it creates if need be. */
  slots(request: Json): Slot[];
  /** Puts a streamed reply together. Nothing, if the stream did not finish. */
  assemble(events: Json[]): Json | undefined;
  /** Nothing, if the body is not a reply of this format. */
  read(body: Json): WireReply | undefined;
  /** Keeps only these calls, and replaces the text if one is given. */
  edit(body: Json, kept: readonly WireCall[], text?: string): void;
  /** A reply that says nothing, for `edit` to fill. */
  blank(model: unknown): Json;
  toStream(body: Json): string;
}

export const records = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isRecord) : []);
export const record = (value: unknown): Json => (isRecord(value) ? value : {});
export const text = (value: unknown): string => (typeof value === "string" ? value : "");

export function usageFrom(input: unknown, output: unknown): Usage | undefined {
  return typeof input === "number" && typeof output === "number" ? { input, output } : undefined;
}

/** A field that holds a string. A missing one counts as empty. */
export function slotAt(holder: Json, key: string, role: Slot["role"], name?: string): Slot {
  return {
    role,
    name,
    get text() {
      return text(holder[key]);
    },
    set text(value) {
      if (value !== text(holder[key])) holder[key] = value;
    },
  };
}

/** The slots of a field that holds a string, or a list of parts with text. */
export function slotsAt(holder: Json, key: string, role: Slot["role"], name?: string): Slot[] {
  if (!Array.isArray(holder[key])) return [slotAt(holder, key, role, name)];
  return records(holder[key]).flatMap((part) =>
    typeof part.text === "string" ? slotAt(part, "text", role, name) : [],
  );
}

/** A system prompt that does not exist until something is written to it. */
export function emptySystem(create: (text: string) => Json, key: string): Slot {
  let holder: Json | undefined;
  return {
    role: "system",
    get text() {
      return text(holder?.[key]);
    },
    set text(value) {
      if (holder) holder[key] = value;
      else if (value) holder = create(value);
    },
  };
}

export const systemFirst = (slots: Slot[], otherwise: Slot): Slot[] => {
  const system = slots.find(({ role }) => role === "system") ?? otherwise;
  return [system, ...slots.filter((slot) => slot !== system)];
};

/** Events that carry their own name as `type`. */
export const namedEvents = (events: Json[]): string =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
