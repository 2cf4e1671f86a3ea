import type { HttpTarget } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, mapStrings, parseJson } from "../../core/json.ts";
import { wordsOfCommand } from "../../targets/program/command.ts";

/** What a browser adds by itself, or what would be wrong for another body. */
const NOISE =
  /^(sec-.*|accept-(language|encoding)|priority|connection|content-length|host|pragma|cache-control|dnt|te|upgrade-insecure-requests)$/i;
const HEADER_FLAGS: Record<string, string> = {
  "-b": "cookie",
  "--cookie": "cookie",
  "-A": "user-agent",
  "--user-agent": "user-agent",
  "-e": "referer",
  "--referer": "referer",
};
const BODY_FLAG = /^(-d|--data(-raw|-binary|-ascii)?|--json)$/;
const SWITCH =
  /^(--compressed|--silent|--location|--no-buffer|--verbose|--include|--globoff|--http[\d.]+|-[sSLNvig]+)$/;
const PROMPT_KEY = /^(message|prompt|query|question|input|text|content|q|msg|user_?(message|input))$/i;
const SESSION_KEY = /^(session|conversation|thread|chat)_?(id)?$/i;

function readFlags(command: string): Pick<HttpTarget, "url" | "auth" | "tls"> & {
  method?: string;
  headers: Record<string, string>;
  data?: string;
} {
  if (/\^"/.test(command)) throw new UsageError('This is the form for cmd.exe. Use "Copy as cURL (bash)".');
  const words = wordsOfCommand(
    command
      .replace(/\\\r?\n/g, " ")
      .trim()
      .replace(/^\$ |;$/g, ""),
  );
  if (!/^curl(\.exe)?$/.test(words.shift() ?? ""))
    throw new UsageError("--curl needs a command that starts with curl, or a file that holds one.");
  const request: ReturnType<typeof readFlags> = { url: "", headers: {} };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, flag = word, attached] = /^(-[HXdu])(.+)$/s.exec(word) ?? [];
    const value = (): string => attached ?? words.shift() ?? "";
    if (!flag.startsWith("-")) request.url = flag;
    else if (flag === "--url") request.url = value();
    else if (flag === "-X" || flag === "--request") request.method = value();
    else if (flag === "-k" || flag === "--insecure") request.tls = { verify: false };
    else if (BODY_FLAG.test(flag)) request.data = [request.data, value()].filter(Boolean).join("&");
    else if (Object.hasOwn(HEADER_FLAGS, flag)) request.headers[HEADER_FLAGS[flag] as string] = value();
    else if (flag === "-H" || flag === "--header") {
      const [, name, text = ""] = /^([^:]+):(.*)$/s.exec(value()) ?? [];
      if (name && !NOISE.test(name)) request.headers[name.trim().toLowerCase()] = text.trim();
    } else if (flag === "-u" || flag === "--user") {
      const [user = "", ...password] = value().split(":");
      request.auth = { basic: { user, password: password.join(":") } };
    } else if (!SWITCH.test(flag))
      throw new UsageError(
        `The cURL flag ${flag} is not supported. Remove it, and add what it did to the config.`,
      );
  }
  if (request.data?.startsWith("@"))
    throw new UsageError(`Put the body itself in the command, in place of ${request.data}.`);
  return request;
}

/** Puts a placeholder where the user's message was: at `message` if it is given, and else at the likeliest text. */
function withPrompt(fields: unknown, message: string | undefined): unknown {
  const texts: { place: string; score: number }[] = [];
  mapStrings(fields, (text, path) => {
    const guess = Number(PROMPT_KEY.test(String(path.at(-1)))) * 2 + Number(text.includes(" "));
    texts.push({ place: path.join("."), score: message ? Number(text.includes(message)) : guess });
  });
  const best = texts.reduce((top, next) => (next.score >= top.score ? next : top), { place: "", score: 0 });
  if (best.score === 0)
    throw new UsageError(
      "It is not clear where the request holds your message. Say what you typed with --message.",
    );
  const filled = mapStrings(fields, (text, path) =>
    path.join(".") !== best.place ? text : message ? text.replace(message, "{{prompt}}") : "{{prompt}}",
  );

  // A plain history becomes ours, so that attacks can take several turns.
  const [key = "", , field] = best.place.split(".");
  const history = isRecord(filled) && field === "content" ? filled[key] : undefined;
  const isPlain = (turn: unknown): boolean =>
    isRecord(turn) && Object.keys(turn).length === 2 && (turn.role === "user" || turn.role === "assistant");
  return Array.isArray(history) && history.every(isPlain)
    ? { ...(filled as object), [key]: "{{messages}}" }
    : filled;
}

/** The targets that a browser's "Copy as cURL" may stand for: first with a session of our own, and then with the copied one. */
export function targetsFromCurl(command: string, message?: string): object[] {
  const { data, url, method, headers: all, ...rest } = readFlags(command);
  if (!URL.canParse(url))
    throw new UsageError("The cURL command has no URL that starts with http:// or https://.");
  const { "content-type": type = "", ...headers } = all;
  if (type.includes("multipart"))
    throw new UsageError("A multipart body is not supported. Use a module or command target for it.");
  const address = new URL(url);
  const query = Object.fromEntries(address.searchParams);
  const json = parseJson(data ?? "");
  const bodyType = typeof json === "object" ? undefined : type.startsWith("text/plain") ? "text" : "form";

  let request: object = {
    url: url.split("?")[0],
    query: data === undefined ? withPrompt(query, message) : undefined,
  };
  if (data !== undefined) {
    const body =
      bodyType === "text"
        ? "{{prompt}}"
        : withPrompt(bodyType ? Object.fromEntries(new URLSearchParams(data)) : json, message);
    request = { url, body, bodyType };
  }
  const copied = {
    ...request,
    method: method === "POST" && data !== undefined ? undefined : method,
    headers,
    ...rest,
  };
  const fresh = mapStrings(copied, (text, path) =>
    path[0] !== "headers" && SESSION_KEY.test(String(path.at(-1))) ? "{{session}}" : text,
  ) as object;
  return JSON.stringify(fresh) === JSON.stringify(copied) ? [fresh] : [fresh, copied];
}
