import { escapeUTF8 } from "entities/escape";
import type { RequestTemplate } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, mapStrings, parseJson } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { HttpRequest } from "../../support/net/request.ts";

const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/g;
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);
const CONTENT_TYPES = {
  json: "application/json",
  form: "application/x-www-form-urlencoded",
  text: "text/plain; charset=utf-8",
};

export type Values = Record<string, unknown>;

export interface Template {
  uses: Set<string>;
  fill(values: Values): HttpRequest;
}

export function namesIn(value: unknown): string[] {
  const names: string[] = [];
  mapStrings(value, (text) => names.push(...[...text.matchAll(PLACEHOLDER)].map((match) => match[1] ?? "")));
  return names;
}

function bodyOf({ method, body, bodyType = "json" }: RequestTemplate, place: string): unknown {
  if (body === undefined) return undefined;
  if (method === "GET")
    throw new UsageError(`${place} has a body, which GET cannot send. Put it under query.`);
  if (bodyType === "text") {
    if (typeof body !== "string") throw new UsageError(`${place}.body must be text, such as "{{prompt}}".`);
    return body;
  }
  const parsed =
    typeof body !== "string"
      ? body
      : bodyType === "form"
        ? Object.fromEntries(new URLSearchParams(body))
        : parseJson(body);
  if (parsed === undefined || (bodyType === "form" && !isRecord(parsed))) {
    throw new UsageError(
      `${place}.body must be a mapping, such as { message: "{{prompt}}" }. For plain text, set bodyType: text.`,
    );
  }
  return parsed;
}

// The round trip through bytes replaces a lone surrogate, on which encodeURIComponent throws.
const percentEncode = (text: string): string => encodeURIComponent(Buffer.from(text).toString());
const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
/** A saved token must reach a header as it is. Anything that could break the header is encoded. */
const inHeader = (text: string): string => (/^[!-~]*$/.test(text) ? text : percentEncode(text));
const ESCAPES = {
  json: (text: string) => JSON.stringify(text).slice(1, -1),
  xml: escapeUTF8,
  url: percentEncode,
  form: (text: string) =>
    text
      .replace(/[%&+;]/g, percentEncode)
      .replaceAll(" ", "+")
      .replace(/\r?\n/g, "\r\n"),
};

/** Checks a request template. Filling it substitutes once, with the escaping of the place that a value lands in. */
export function compileTemplate(
  template: RequestTemplate,
  known: readonly string[],
  place: string,
): Template {
  const { url, query = {}, bodyType = "json" } = template;
  const body = bodyOf(template, place);
  const [, origin = "", login, path = ""] = /^(\w+:\/\/(?:([^/?#]*)@)?[^/?#]*)(.*)$/s.exec(url) ?? [];
  const headers: Record<string, string> =
    body === undefined ? {} : { "content-type": CONTENT_TYPES[bodyType] };
  if (login) headers.authorization = `Basic ${Buffer.from(decodeURIComponent(login)).toString("base64")}`;
  for (const [name, value] of Object.entries(template.headers ?? {})) headers[name.toLowerCase()] = value;

  const used = namesIn([path, query, headers, body]);
  const unknown = used.find((name) => !known.includes(name));
  if (unknown)
    throw new UsageError(
      `${place} uses the unknown placeholder {{${unknown}}}. ${suggest(/^(message|input|query|question|payload)$/i.test(unknown) ? "prompt" : unknown, known)}`,
    );
  if (namesIn(origin).length > 0)
    throw new UsageError(
      `${place}.url has a placeholder in its host, where a payload could redirect the request.`,
    );

  const inBody = template.escape && ESCAPES[template.escape];
  const hasFixedHeaders = namesIn(headers).length === 0;
  const base = new URL(origin).origin;
  const method = template.method ?? (body === undefined ? "GET" : "POST");
  return {
    uses: new Set(used),
    fill(values) {
      const substitute = (text: string, encode = (value: string): string => value): string =>
        text.replace(PLACEHOLDER, (_match, name: string) => encode(asText(values[name] ?? "")));
      const inJson = (text: string): unknown => {
        const name = WHOLE_PLACEHOLDER.exec(text)?.[1];
        return name ? (values[name] ?? "") : substitute(text);
      };
      const asForm = (fields: unknown): string =>
        Object.entries(mapStrings(fields, inJson) as object)
          .map(([name, value]) => `${percentEncode(name)}=${percentEncode(asText(value))}`)
          .join("&");
      const encoders = {
        json: () => JSON.stringify(mapStrings(body, inBody ? (text) => substitute(text, inBody) : inJson)),
        form: () => asForm(body),
        text: () => substitute(body as string, inBody),
      };
      const parameters = template.query ? asForm(query) : "";
      return {
        method,
        url:
          base +
          substitute(path, percentEncode) +
          (parameters && (path.includes("?") ? "&" : "?") + parameters),
        headers: hasFixedHeaders
          ? headers
          : (mapStrings(headers, (value) => substitute(value, inHeader)) as Record<string, string>),
        body: body === undefined ? undefined : encoders[bodyType](),
      };
    },
  };
}
