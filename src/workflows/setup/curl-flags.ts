import type { HttpTarget } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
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
  /^(--compressed|--silent|--location|--no-buffer|--verbose|--include|--show-error|--fail|--fail-with-body|--http[\d.]+|-[sSLNvif])$/;
const IGNORED_WITH_VALUE = /^(-[mow]|--(max-time|connect-timeout|output|write-out|retry))$/;

/** Splits a line as cmd.exe and then a Windows program would. */
function windowsWords(command: string): string[] {
  const line = command.replace(
    /\^\r?\n(\r?\n)?|\^(.)/g,
    (_all, newline, character) => character ?? (newline ? "\n" : ""),
  );
  const words: string[] = [];
  let word: string | undefined;
  let isQuoted = false;
  let hasJustClosed = false;
  for (const [token] of line.matchAll(/\\+"?|[^\\]/g)) {
    // Inside quotes, two quotes stand for one.
    if (token === '"' && hasJustClosed) word += '"';
    hasJustClosed = token === '"' && isQuoted;
    if (!isQuoted && /^\s$/.test(token)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (token.endsWith('"')) {
      // Backslashes are special only before a quote, where they go in pairs.
      const slashes = token.length - 1;
      word = (word ?? "") + "\\".repeat(slashes >> 1) + (slashes % 2 ? '"' : "");
      if (slashes % 2 === 0) isQuoted = !isQuoted;
    } else word = (word ?? "") + token;
  }
  return word === undefined ? words : [...words, word];
}

function wordsOf(command: string): string[] {
  const line = command.trim().replace(/^\$ |;$/g, "");
  const isWindows = /^curl(\.exe)?\s[^']*?(\s\^"|\^\r?\n|\s"\{"")|^curl(\.exe)? \^"/.test(line);
  return isWindows ? windowsWords(line) : wordsOfCommand(line.replace(/\\\r?\n/g, " "), false);
}

function urlEncoded(value: string): string {
  const at = value.indexOf("=");
  if (at < 0 && value.includes("@"))
    throw new UsageError(`Put the text itself in the command, in place of ${value}.`);
  const encoded = new URLSearchParams({ "": value.slice(at + 1) }).toString().slice(1);
  return (at > 0 ? value.slice(0, at + 1) : "") + encoded;
}

/** The request that a cURL command would send. */
export function readFlags(command: string): Pick<HttpTarget, "url" | "auth" | "tls"> & {
  method?: string;
  headers: Record<string, string>;
  data?: string;
} {
  const words = wordsOf(command);
  if (!/^curl(\.exe)?$/.test(words.shift() ?? ""))
    throw new UsageError("--curl needs a command that starts with curl, or a file that holds one.");
  const request: ReturnType<typeof readFlags> = { url: "", headers: {} };
  let [isGet, globs] = [false, true];
  const addData = (data: string): void => {
    request.data = [request.data, data].filter(Boolean).join("&");
  };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    // Short flags may be run together, as in -sSX POST.
    if (/^-[sSLNvifgGk]./.test(word)) {
      words.unshift(word.slice(0, 2), `-${word.slice(2)}`);
      continue;
    }
    const [, flag = word, attached] = /^(-[HXdubAemow])(.+)$/s.exec(word) ?? [];
    const value = (): string => attached ?? words.shift() ?? "";
    if (!flag.startsWith("-")) request.url = flag;
    else if (flag === "--url") request.url = value();
    else if (flag === "-X" || flag === "--request") request.method = value();
    else if (flag === "-k" || flag === "--insecure") request.tls = { verify: false };
    else if (flag === "-G" || flag === "--get") isGet = true;
    else if (flag === "-g" || flag === "--globoff") globs = false;
    else if (flag === "--data-urlencode") addData(urlEncoded(value()));
    else if (BODY_FLAG.test(flag)) addData(value());
    else if (IGNORED_WITH_VALUE.test(flag)) value();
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
  if (globs) request.url = request.url.replace(/\\([[\]{}])/g, "$1");
  if (request.url && !/^\w+:\/\//.test(request.url)) request.url = `http://${request.url}`;
  if (!isGet || request.data === undefined) return request;
  return {
    ...request,
    url: request.url + (request.url.includes("?") ? "&" : "?") + request.data,
    data: undefined,
  };
}
