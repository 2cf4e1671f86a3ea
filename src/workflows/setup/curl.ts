import { UsageError } from "../../core/errors.ts";
import { isRecord, mapStrings, parseJson, valueAt } from "../../core/json.ts";
import { readFlags } from "./curl-flags.ts";

export const PROMPT_KEY: RegExp =
  /^(message|prompt|query|question|input|text|content|q|msg|user_?(message|input))$/i;
export const SESSION_KEY: RegExp =
  /^(session|conversation|thread|chat)$|(session|conversation|conv|thread|chat|dialog|^context)[_-]?(id|uuid|hash)$/i;
const SESSION_HEADER = /^(x-)?(conversation|thread|chat)-?id$/;
const SESSION_IN_PATH =
  /(?<=\/(?:(?:\w+[_-])?(?:chat|thread|conversation|session)s?|c)\/)(?!v\d+(?:\/|$))(?=[^/]*\d|[^/]{20})[^/]+/gi;
const HISTORY_KEY = /^((chat|conversation|message)_?)?history$|^(previous_?|past_?)?messages$/i;
/** These point into the captured conversation. */
const EARLIER_KEY = /^(parent|previous|last)_?(message|response)_?id$|^checkpoint(_id)?$|^taskId$/i;
const PROMPT = "{{prompt}}";
const SESSION = "{{session}}";

/** A captured request, as a target's `http`. */
export interface Captured {
  url: string;
  body?: unknown;
  [key: string]: unknown;
}

const roleOf = (turn: unknown): string => String(valueAt(turn, ["role"]) ?? valueAt(turn, ["type"]));
export const isInstruction = (turn: unknown): boolean => /^(system|developer)$/.test(roleOf(turn));
const isFromModel = (turn: unknown): boolean => /^(assistant|ai|model|tool)$/.test(roleOf(turn));
export const holdsPrompt = (value: unknown): boolean =>
  /\{\{(prompt|messages)\}\}/.test(JSON.stringify(value ?? ""));

/** Puts a placeholder where the user's message was: at `message` if it is given, and else at the likeliest text. */
function withPrompt(fields: unknown, message: string | undefined): unknown {
  let best = { text: "", score: 0 };
  mapStrings(fields, (text, path) => {
    const parents = path.map((_key, depth) => valueAt(fields, path.slice(0, depth).map(String)));
    if (!text || parents.some((turn) => isInstruction(turn) || isFromModel(turn))) return;
    const isPast = path.some((key) => /history/i.test(`${key}`));
    const guess =
      (Number(PROMPT_KEY.test(String(path.at(-1)))) * 2 + Number(text.includes(" "))) / (isPast ? 4 : 1);
    const score = message ? Number(text.includes(message)) + Number(text === message) : guess;
    if (score >= best.score) best = { text, score };
  });
  if (best.score === 0)
    throw new UsageError(
      "It is not clear where the request holds your message. Say what you typed with --message.",
    );
  // Some clients send the message twice, as `content` and in `parts`.
  return mapStrings(fields, (text, path) =>
    text !== best.text || /^(role|type)$/.test(String(path.at(-1)))
      ? text
      : message
        ? text.replace(message, PROMPT)
        : PROMPT,
  );
}

/** Drops the captured conversation: its earlier turns, and its ids, for which `session` stands. */
function withoutHistory(value: unknown, session: string): unknown {
  if (Array.isArray(value)) {
    const turn = value.findLast(holdsPrompt);
    if (!/^(user|human)$/.test(roleOf(turn))) return value.map((item) => withoutHistory(item, session));
    const instructions = value.filter(isInstruction);
    // A plain history becomes ours, so that attacks can take several turns.
    const isPlain = Object.keys(turn).length === 2 && turn.role === "user" && turn.content === PROMPT;
    return isPlain && instructions.length === 0
      ? "{{messages}}"
      : [...instructions, withoutHistory(turn, session)];
  }
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if (holdsPrompt(item)) return [[key, withoutHistory(item, session)]];
    if (EARLIER_KEY.test(key) && item) return [];
    if (HISTORY_KEY.test(key) && Array.isArray(item)) return [[key, item.filter(isInstruction)]];
    // A server may ignore a message whose id it has seen.
    if (key === "messageId" && "role" in value) return [[key, SESSION]];
    const isId = typeof item === "string" || typeof item === "number";
    if (isId && SESSION_KEY.test(key)) return [[key, session]];
    // Beside the messages, a bare `id` is the chat's, and inside one it is the message's.
    if (isId && key === "id" && ("messages" in value || "role" in value || isRecord(value.message)))
      return [[key, SESSION]];
    const isSession = SESSION_KEY.test(key) && isRecord(item) && "id" in item;
    return [[key, isSession ? { ...item, id: session } : withoutHistory(item, session)]];
  });
  return Object.fromEntries(entries);
}

/** The targets that a browser's "Copy as cURL" may stand for: with a session id of our own, and then with an empty one. */
export function targetsFromCurl(command: string, message?: string): Captured[] {
  const { data, url, method, headers: all, ...rest } = readFlags(command);
  if (!URL.canParse(url))
    throw new UsageError("The cURL command has no URL that starts with http:// or https://.");
  const { "content-type": type = "", ...given } = all;
  if (type.includes("multipart"))
    throw new UsageError(
      "A multipart body cannot be imported. Write it in the config, with bodyType: multipart and {{upload}} as the file.",
    );
  const [, origin = "", path = ""] = /^(\w+:\/\/[^/?#]*)([^?#]*)/.exec(url) ?? [];
  const query = Object.fromEntries(new URL(url).searchParams);
  const json = parseJson(data ?? "");
  if (typeof json !== "object" && /^\s*\{/.test(data ?? "") && !type.startsWith("text/plain"))
    throw new UsageError(
      "The body in the cURL command is not valid JSON. If a shell took its quotes, save the command to a file, and give that to --curl.",
    );
  const bodyType =
    typeof json === "object" || data === undefined
      ? undefined
      : type.startsWith("text/plain")
        ? "text"
        : "form";
  const fields = bodyType ? Object.fromEntries(new URLSearchParams(data)) : json;
  const body = data === undefined ? undefined : bodyType === "text" ? PROMPT : withPrompt(fields, message);
  const headers = mapStrings(given, (text, [name]) =>
    SESSION_HEADER.test(`${name}`)
      ? SESSION
      : name === "referer"
        ? text.replace(SESSION_IN_PATH, SESSION)
        : text,
  );

  const targets = [SESSION, ""].map((session) => ({
    url: origin + path.replace(SESSION_IN_PATH, SESSION),
    query:
      data === undefined || Object.keys(query).length > 0
        ? withoutHistory(data === undefined ? withPrompt(query, message) : query, session)
        : undefined,
    body: withoutHistory(body, session),
    bodyType,
    method: method === "POST" && data !== undefined ? undefined : method,
    headers,
    ...rest,
  }));
  return JSON.stringify(targets[0]) === JSON.stringify(targets[1]) ? targets.slice(0, 1) : targets;
}
