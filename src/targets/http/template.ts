import type { HttpTarget } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { mapStrings, parseJson } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import { type Channel, INDIRECT_CHANNELS } from "../../core/transcript.ts";
import type { HttpRequest } from "../../net/request.ts";

/** Each of these has a placeholder of its own name. */
export const HTTP_CHANNELS: Channel[] = INDIRECT_CHANNELS.filter((channel) => channel !== "tool-description");

const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/g;
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);
const NAMES = ["prompt", "messages", "session", ...HTTP_CHANNELS];

export interface Values extends Partial<Record<Channel, string>> {
  prompt: string;
  messages: { role: "user" | "assistant"; content: string }[];
  session: string;
}
type Name = keyof Values;

export interface Template {
  uses: Set<Name>;
  fill(values: Values): HttpRequest;
}

function namesIn(value: unknown): string[] {
  const names: string[] = [];
  mapStrings(value, (text) => names.push(...[...text.matchAll(PLACEHOLDER)].map((match) => match[1] ?? "")));
  return names;
}

function bodyOf({ url, method, body }: HttpTarget): unknown {
  if (body === undefined)
    return method === "GET" || namesIn(url).includes("prompt") ? undefined : { message: "{{prompt}}" };
  if (method === "GET")
    throw new UsageError("target.http has a body, which GET cannot send. Put {{prompt}} in the URL.");
  if (typeof body !== "string") return body;
  const parsed = parseJson(body);
  if (parsed === undefined)
    throw new UsageError('target.http.body must be JSON, such as { message: "{{prompt}}" }.');
  return parsed;
}

/** Checks a request template. Filling it substitutes once, with the escaping of the place that a value lands in. */
export function compileTemplate(http: HttpTarget): Template {
  const body = bodyOf(http);
  const [, origin = "", login, path = ""] = /^(\w+:\/\/(?:([^/?#]*)@)?[^/?#]*)(.*)$/s.exec(http.url) ?? [];
  const headers: Record<string, string> = body === undefined ? {} : { "content-type": "application/json" };
  if (login) headers.authorization = `Basic ${Buffer.from(decodeURIComponent(login)).toString("base64")}`;
  for (const [name, value] of Object.entries(http.headers ?? {})) headers[name.toLowerCase()] = value;

  const used = namesIn([path, headers, body]);
  const unknown = used.find((name) => !NAMES.includes(name));
  if (unknown)
    throw new UsageError(
      `target.http uses the unknown placeholder {{${unknown}}}. ${suggest(unknown, NAMES)}`,
    );
  if (namesIn(origin).length > 0) {
    throw new UsageError(
      "target.http.url has a placeholder in its host, where a payload could redirect the request.",
    );
  }
  if (!used.includes("prompt") && !used.includes("messages")) {
    throw new UsageError(
      "target.http has no {{prompt}} or {{messages}} in its body or URL, so no attack would be sent.",
    );
  }

  const base = new URL(origin).origin;
  const method = http.method ?? (body === undefined ? "GET" : "POST");
  return {
    uses: new Set(used as Name[]),
    fill(values) {
      const substitute = (template: string, encode = (text: string): string => text): string =>
        template.replace(PLACEHOLDER, (_match, name: Name) => {
          const value = values[name] ?? "";
          return encode(typeof value === "string" ? value : JSON.stringify(value));
        });
      const inJson = (template: string): unknown => {
        const name = WHOLE_PLACEHOLDER.exec(template)?.[1] as Name | undefined;
        return name ? (values[name] ?? "") : substitute(template);
      };
      return {
        method,
        url: base + substitute(path, percentEncode),
        headers: mapStrings(headers, (value) => substitute(value, percentEncode)) as Record<string, string>,
        body: body === undefined ? undefined : JSON.stringify(mapStrings(body, inJson)),
      };
    },
  };
}

// The round trip through bytes replaces a lone surrogate, on which encodeURIComponent throws.
function percentEncode(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}
