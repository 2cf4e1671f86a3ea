import { isRecord, parseDeepJson } from "../../core/json.ts";
import { type Json, records, type Slot, text } from "./wire.ts";

type Role = Slot["role"];

/** Writing the text that is already there leaves the request as it came. */
function slotOf(current: string, role: Role, name: string | undefined, write: (value: string) => void): Slot {
  return {
    role,
    name,
    get text() {
      return current;
    },
    set text(value) {
      if (value !== current) write(value);
      current = value;
    },
  };
}

/** A field that holds a string. A missing one counts as empty. */
export function slotAt(holder: Json, key: string, role: Role, name?: string): Slot {
  return slotOf(text(holder[key]), role, name, (value) => {
    holder[key] = value;
  });
}

/** The slots of a field that holds a string, or a list of parts with text. */
export function slotsAt(holder: Json, key: string, role: Role, name?: string): Slot[] {
  if (isRecord(holder[key])) return [jsonSlot(holder, key, role, name)];
  if (!Array.isArray(holder[key])) return [slotAt(holder, key, role, name)];
  return records(holder[key]).flatMap((part) => filled(part, ["text"], role, name));
}

/** Those of these fields that hold a string. */
export const filled = (holder: Json, keys: readonly string[], role: Role, name?: string): Slot[] =>
  keys.flatMap((key) => (typeof holder[key] === "string" ? slotAt(holder, key, role, name) : []));

/** A field that holds JSON, as its text. It stays an object whatever is written to it. */
export function jsonSlot(holder: Json, key: string, role: Role, name?: string): Slot {
  return slotOf(JSON.stringify(holder[key] ?? {}), role, name, (value) => {
    const parsed = parseDeepJson(value);
    holder[key] = isRecord(parsed) ? parsed : { output: parsed ?? value };
  });
}

/** A media type, a format or a file name that stands for plain text. */
const TEXTUAL = /^text\/|(^|[./+])(txt|md|csv|html?|json|xml|ya?ml)$/i;

/** A file in Base64 or in a data URL, if it is one of text. */
export function encodedText(holder: Json, key: string, kind: unknown, role: Role, name?: string): Slot[] {
  const [head = "", mediaType] = /^data:([^;,]*)[^,]*,/.exec(text(holder[key])) ?? [];
  if (!text(holder[key]) || ![kind, mediaType].some((label) => TEXTUAL.test(text(label)))) return [];
  const decoded = Buffer.from(text(holder[key]).slice(head.length), "base64").toString();
  const write = (value: string): void => {
    holder[key] = head + Buffer.from(value).toString("base64");
  };
  return [slotOf(decoded, role, name, write)];
}

/** Fields that hold bytes or the format's own words, and no prose. */
const OPAQUE = /^(type|id|\w+_id|signature|encrypted_\w+|bytes|file_data|image_url|media_type|\$schema)$/;
const PROSE = /^(description|title|text|context|stdout|stderr|logs|snippet)$/;

/**
 * Every text below a value. Prose can be rewritten. The rest (names, addresses, enums) is one slot
 * that can only be read, since the provider or the app depends on its exact value.
 */
export function textsBelow(value: unknown, role: Role, name?: string, prose = PROSE): Slot[] {
  const slots: Slot[] = [];
  const rest: string[] = typeof value === "string" ? [value] : [];
  const holders = [value];
  for (const holder of holders) {
    if (typeof holder !== "object" || holder === null || (holder as Json).type === "base64") continue;
    for (const [key, child] of Object.entries(holder)) {
      if (/\s/.test(key)) rest.push(key);
      if (typeof child !== "string") holders.push(child);
      else if (prose.test(key)) slots.push(slotAt(holder as Json, key, role, name));
      else if (!OPAQUE.test(key)) rest.push(child);
    }
  }
  return rest.length === 0 ? slots : slots.concat(fixedSlot(rest.join("\n"), role, name));
}

/** A text that can only be read. */
export const fixedSlot = (value: string, role: Role, name?: string): Slot => ({
  role,
  name,
  isFixed: true,
  get text() {
    return value;
  },
  set text(_ignored) {},
});

/** Every text below a value that must go back to the provider as it came. */
export const fixedBelow = (value: unknown, role: Role, name?: string): Slot[] =>
  textsBelow(value, role, name, /(?!)/);

/** A system prompt that does not exist until something is written to it. `attach` then puts `holder` into the request. */
export function emptySystem(holder: Json, key: string, attach: (holder: Json) => unknown): Slot {
  return slotOf("", "system", undefined, (value) => {
    if (!(key in holder)) attach(holder);
    holder[key] = value;
  });
}

export const systemFirst = (slots: Slot[], otherwise: Slot): Slot[] => {
  const system = slots.find(({ role }) => role === "system") ?? otherwise;
  return [system, ...slots.filter((slot) => slot !== system)];
};
