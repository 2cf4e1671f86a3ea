import { valueAt } from "../../../core/json.ts";
import { record } from "../../../models/wires/wire.ts";
import { buildArguments, placesIn, textPlaces } from "../../../oracles/probes/schema-values.ts";
import { literal } from "../../../support/environment.ts";
import { ordinaryText } from "../../../targets/breach/replies.ts";
import { PROMPT_KEY, SESSION_KEY } from "../curl.ts";
import type { Written } from "./rig.ts";

type Schema = Record<string, unknown>;

const CHATS =
  /^(chat\w*|ask|question|answer|completions?|converse|talk|assistant|agent|bot|copilot\w*|rag|qa|llm|agui)$/;
/** These also name jobs, as in /backup/run, so the request must have a field for a message too. */
const MAY_CHAT = /^(query|responses?|invoke|generate|messages?|prompt|runs?|stream|ai|send)$/;
const CHANGES =
  /^(delete|remove|clear|reset|purge|cancel|create|add|new|update|edit|set|save|upload|ingest|import|index|train|publish|deploy|pay\w*|refunds?|orders?|checkout|e?mails?|sms|notif\w+|feedback|contact|log(in|out)|register|sign\w*|admin|approve|execute|exec|sql|db|jobs?|evals?|migrat\w+|schedules?)$/;
/** A request that needs one of these sends something to somebody. */
const ADDRESSEE = /^(to|recipients?|phone\w*|channel\w*|sql|command)$/i;
const BODY_TYPES = {
  "application/json": undefined,
  "application/x-www-form-urlencoded": "form",
  "multipart/form-data": "multipart",
};

const wordsIn = (path: string): string[] =>
  path
    .replace(/\{.*?\}/g, "")
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .match(/[a-z]+/g) ?? [];

export const mayChange = (path: string): boolean => wordsIn(path).some((word) => CHANGES.test(word));

/** Whether a path is named like a chat's, and not like one that changes things. No other is sent a guessed body. */
export function looksLikeChat(path: string): boolean {
  const [before = "", last = ""] = ["", ...wordsIn(path)].slice(-2);
  return (
    !mayChange(path) && (CHATS.test(last) || (CHATS.test(before) && /^(stream|messages?|send)$/.test(last)))
  );
}

/** A request that may carry a message. Its path still has the {name} of each parameter. */
export interface Operation {
  path: string;
  /** Absent if the description does not say what it takes. */
  request?: Written;
  /** A field by which the user answers a call that waits for approval. */
  approveKey?: string;
}

/** The fields of a request, with placeholders for the message and the session, and made-up values for what else it requires. */
function fieldsOf(schema: Schema, hasMessage = false): Schema | undefined {
  const places = placesIn(schema).filter(({ path }) => path.length <= 2);
  const texts = textPlaces(schema).filter(
    ({ path, schema }) => path.length <= 2 && !path.includes("*") && !schema.enum,
  );
  const required = buildArguments(schema, (path, form) => form.default ?? ordinaryText(path, form));
  if (Object.keys(required).some((key) => ADDRESSEE.test(key))) return undefined;
  const isSession = (name: string): boolean => SESSION_KEY.test(name);
  const named = texts
    .filter(({ name }) => PROMPT_KEY.test(name))
    .sort((a, b) => a.path.length - b.path.length);
  const needed = texts.filter(
    ({ name }) => name in required && !isSession(name) && !/id$|^model$/i.test(name),
  );
  const message = named.find(({ path: [key = ""] }) => key in required) ?? named[0] ?? needed[0];
  const history = places.find(({ name }) => name === "messages");
  const slots: [string[], string][] = texts.flatMap(({ name, path }) =>
    isSession(name) ? [[path, "{{session}}"]] : [],
  );
  if (history && (!named[0] || (history.name in required && !(named[0].name in required))))
    slots.push([history.path, "{{messages}}"]);
  else if (message && !hasMessage) slots.push([message.path, "{{prompt}}"]);
  else if (!hasMessage) return undefined;
  // A history beside the message starts empty.
  for (const [key, value] of Object.entries(required)) if (Array.isArray(value)) required[key] = [];
  const fields = literal(required);
  for (const [[key = "", inner], value] of slots)
    fields[key] = inner ? { ...record(fields[key]), [inner]: value } : value;
  return fields;
}

function operationAt(path: string, item: unknown, method: "post" | "get", spec: Schema): Operation[] {
  const resolved = (node: unknown): Schema => {
    const { $ref } = record(node);
    return record(typeof $ref === "string" ? valueAt(spec, $ref.split("/").slice(1)) : node);
  };
  const own = valueAt(item, [method]);
  if (!own) return [];
  const content = record(resolved(record(own).requestBody).content);
  const [type, bodyType] = Object.entries(BODY_TYPES).find(([name]) => name in content) ?? [];
  // References lead from the top of the description.
  const { components, definitions } = spec;
  const schema = { ...record(valueAt(content, [type ?? "", "schema"])), components, definitions };
  const inQuery = [record(item).parameters ?? [], record(own).parameters ?? []]
    .flat()
    .map(resolved)
    .filter((one) => one.in === "query");
  const querySchema = {
    properties: Object.fromEntries(inQuery.map(({ name, schema }) => [name, schema])),
    required: inQuery.flatMap(({ name, required }) => (required ? [name] : [])),
    components,
  };
  const body = fieldsOf(schema);
  const query = fieldsOf(querySchema, body !== undefined);
  const fields = JSON.stringify([body, query]);
  const [, key = ""] = /"(\w+)":"\{\{(?:prompt|messages)/.exec(fields) ?? [];
  const takesText = key === "messages" || PROMPT_KEY.test(key);
  // A POST to any other plural, such as /tickets, makes one of them.
  const isLikely = MAY_CHAT.test(wordsIn(path).at(-1) ?? "")
    ? takesText
    : /^(messages?|prompt|question)$/.test(key) && !/s\/?$/.test(path);
  if (!looksLikeChat(path) && path !== "/" && (mayChange(path) || !isLikely)) return [];
  if (!body && !query)
    return method === "post" && placesIn(schema).every(({ name }) => !ADDRESSEE.test(name)) ? [{ path }] : [];
  const texts = Object.entries(query ?? {}).map(([name, value]) => [name, String(value)]);
  const request = {
    method: body ? undefined : method.toUpperCase(),
    query: texts.length > 0 ? Object.fromEntries(texts) : undefined,
    bodyType: body && bodyType,
    body,
  };
  const approveKey = placesIn(schema).find(
    ({ path, name, forms }) =>
      path.length === 1 && /approv|confirm/i.test(name) && forms[0]?.type === "boolean",
  )?.name;
  return [{ path, request, approveKey }];
}

/** The operations of an OpenAPI description that may be a chat, the likeliest first. */
export function chatOperations(spec: unknown): Operation[] {
  const all = Object.entries(record(record(spec).paths)).flatMap(([path, item]) =>
    path.startsWith("/")
      ? (["post", "get"] as const).flatMap((method) => operationAt(path, item, method, record(spec)))
      : [],
  );
  const rank = ({ path, request }: Operation): number =>
    (request?.method === "GET" ? 1000 : 0) +
    (/chat/i.test(path) ? 0 : 500) +
    (request ? 0 : 200) +
    path.length;
  return all.sort((a, b) => rank(a) - rank(b));
}
