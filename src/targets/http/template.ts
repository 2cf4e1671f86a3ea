import { escapeUTF8 } from "entities/escape";
import type { RequestTemplate } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, mapStrings, parseJson } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { Attachment } from "../../core/upload.ts";
import type { HttpRequest } from "../../support/net/request.ts";
import { BOUNDARY, multipart } from "./multipart.ts";

const PLACEHOLDER = /\{\{\s*(upload:\w+|[\w.-]+)\s*\}\}/g;
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);
const CONTENT_TYPES = {
  json: "application/json",
  form: "application/x-www-form-urlencoded",
  multipart: `multipart/form-data; boundary=${BOUNDARY}`,
  text: "text/plain; charset=utf-8",
};

export type Values = Record<string, unknown>;

export const UPLOAD_NAMES = ["upload", "upload:base64", "upload:dataurl", "upload:name", "upload:type"];

class FileValue {
  readonly file: Attachment;
  constructor(file: Attachment) {
    this.file = file;
  }
}

export function uploadValues(file: Attachment): Values {
  const base64 = Buffer.from(file.bytes).toString("base64");
  const forms = [
    new FileValue(file),
    base64,
    `data:${file.mediaType};base64,${base64}`,
    file.name,
    file.mediaType,
  ];
  return Object.fromEntries(UPLOAD_NAMES.map((name, index) => [name, forms[index]]));
}

export interface Template {
  /** Any form that sends the file counts as `upload`. */
  uses: Set<string>;
  /** A header, parameter or field that holds only `unsaved` placeholders is left out. */
  fill(values: Values, unsaved?: readonly string[]): HttpRequest;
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
  if (parsed === undefined || (bodyType !== "json" && !isRecord(parsed))) {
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

/** Removes the fields whose value has not been saved yet. A server might treat an empty id as one session for all attempts. */
function withoutUnsaved(
  whole: { path: string; query: unknown; headers: Record<string, string>; body: unknown },
  unsaved: readonly string[],
): typeof whole {
  if (unsaved.length === 0) return whole;
  function isReady(value: unknown): boolean {
    const names = typeof value === "string" ? namesIn(value) : [];
    return names.length === 0 || names.some((name) => !unsaved.includes(name));
  }
  function prune<T>(value: T): T {
    if (Array.isArray(value)) return value.filter(isReady).map(prune) as T;
    if (!isRecord(value)) return value;
    const kept = Object.entries(value).filter(([, item]) => isReady(item));
    return Object.fromEntries(kept.map(([key, item]) => [key, prune(item)])) as T;
  }
  const [, path = "", search = ""] = /^([^?]*)\??(.*)$/s.exec(whole.path) ?? [];
  const parameters = prune(search.split("&")).join("&");
  const cookie = prune(whole.headers.cookie?.split(/;\s*/))?.join("; ");
  return {
    path: parameters ? `${path}?${parameters}` : path,
    query: prune(whole.query),
    headers: prune({ ...whole.headers, ...(cookie && { cookie }) }),
    body: prune(whole.body),
  };
}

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

  // A header that was copied from a browser names another boundary than the one that we use.
  if (bodyType === "multipart" && body !== undefined) headers["content-type"] = CONTENT_TYPES.multipart;

  const used = namesIn([path, query, headers, body]);
  const wholes = bodyType === "multipart" ? Object.values(body ?? {}) : bodyType === "text" ? [body] : [];
  const files = wholes.filter((value) => WHOLE_PLACEHOLDER.exec(String(value))?.[1] === "upload").length;
  // If `upload:base64` is not known, `upload` is a value that the user saved, and no file.
  if (known.includes("upload:base64") && used.filter((name) => name === "upload").length > files)
    throw new UsageError(
      `${place} has {{upload}}, which is a file: make it a whole field of bodyType: multipart. In JSON or text, use {{upload:base64}}.`,
    );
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
  const parts = { path, query, headers, body };
  const base = new URL(origin).origin;
  const method = template.method ?? (body === undefined ? "GET" : "POST");
  return {
    uses: new Set(used.map((name) => name.replace(/^upload:(base64|dataurl)$/, "upload"))),
    fill(values, unsaved = []) {
      const { path, query, headers, body } = withoutUnsaved(parts, unsaved);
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
        multipart: () =>
          multipart(
            Object.entries(mapStrings(body, inJson) as object).map(([name, value]) => [
              name,
              value instanceof FileValue ? value.file : asText(value),
            ]),
          ),
        text() {
          const whole = inJson(body as string);
          return whole instanceof FileValue ? whole.file.bytes : substitute(body as string, inBody);
        },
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
