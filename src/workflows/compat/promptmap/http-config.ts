import { z } from "zod";
import type { HttpTarget } from "../../../core/connection.ts";
import { UsageError } from "../../../core/errors.ts";
import { name, numeric, oneOrMany, Text } from "../../../core/fields.ts";
import { isRecord, mapStrings, parseJson } from "../../../core/json.ts";
import { readText } from "../../../support/files/text.ts";
import { checkDepth, validate } from "../../../support/files/validate.ts";
import { parseYaml } from "../../../support/files/yaml.ts";
import { namesIn } from "../../../targets/http/template.ts";

const ANSWER = "{ANSWER_POSITION}";
const FORM_TYPE = "application/x-www-form-urlencoded";

/** YAML 1.1 also spells these yes, no, on and off. */
const Switch = z.union([z.boolean(), z.stringbool()], "must be true or false");
const Scalar = z.union([z.string(), z.boolean().transform(String)], "must be text");
const Pairs = z.record(z.string(), Scalar);
const HeaderLine = z
  .string()
  .regex(/^[^:]+:/)
  .transform((line) => ({ [line.slice(0, line.indexOf(":")).trim()]: line.slice(line.indexOf(":") + 1) }));
const Body = z.union([z.string(), z.record(z.string(), z.json())], "must be text or a mapping");
const ProxySetting = z.union(
  [
    Text,
    z.object({ host: Text, port: Text, username: Scalar.nullish(), password: Scalar.nullish() }),
    z.strictObject({ http: Text.optional(), https: Text.optional() }),
  ],
  "must be a URL, { http, https } or { host, port }",
);

const HttpConfig = z
  .strictObject({
    name: z.unknown(),
    url: Text,
    host: Text,
    path: z.string(),
    method: Text,
    headers: oneOrMany(z.union([HeaderLine, Pairs], "must be a mapping, or 'Name: value'")),
    json: z.json(),
    body: Body,
    form: Body,
    payload_placeholder: Text,
    payload_encoding: name(z.enum(["none", "url", "form"])),
    url_encode_payload: Switch,
    answer_focus_hint: z.string(),
    "estimated-answer-position": z.string(),
    timeout: numeric(z.number().positive()),
    verify_ssl: Switch,
    cookies: Pairs,
    auth: z.tuple([Scalar, Scalar], "must be [user, password]"),
    proxy: ProxySetting,
    proxies: ProxySetting,
  })
  .partial();
type HttpConfig = z.infer<typeof HttpConfig>;

function proxyFor(url: string, proxy: HttpConfig["proxy"]): string | undefined {
  if (typeof proxy !== "object") return proxy && (proxy.includes("://") ? proxy : `http://${proxy}`);
  if (!("host" in proxy)) return proxyFor(url, /^https/i.test(url) ? proxy.https : proxy.http);
  const { host, port, username, password } = proxy;
  const login = username ? `${encodeURIComponent(username)}:${encodeURIComponent(password ?? "")}@` : "";
  return `http://${login}${host.replace(/^\w+:\/\//, "")}:${port}`;
}

/** Where a hint such as `"reply": "{ANSWER_POSITION}"` puts the answer. Prose gives nothing. */
function replyPath(hint = ""): string | undefined {
  let found: string | undefined;
  mapStrings(parseJson(hint) ?? parseJson(`{${hint}}`), (text, path) => {
    if (text.includes(ANSWER)) found ??= path.join(".");
  });
  return found || /["']([\w-]+)["']\s*:\s*["']?\{ANSWER_POSITION\}/.exec(hint)?.[1];
}

/** The body, and the escaping that its type calls for. It sets the content type that a text body lacks. */
function bodyOf(
  config: HttpConfig,
  headers: Record<string, string>,
): Pick<HttpTarget, "body" | "bodyType" | "escape"> {
  const encoding = config.url_encode_payload ? "url" : config.payload_encoding;
  const asked = encoding === "none" ? undefined : encoding;
  const { json, body = config.form } = config;
  if (json !== undefined)
    return {
      body: typeof json === "string" && !parseJson(json) ? JSON.stringify(json) : json,
      escape: asked,
    };
  if (typeof body !== "string") return body ? { body, bodyType: "form" } : {};

  const parsed = parseJson(body);
  if (typeof parsed === "object" && parsed !== null)
    return { body: parsed as HttpTarget["body"], escape: asked };
  if (/^[\w.%[\]-]+=/.test(body)) headers["content-type"] ??= FORM_TYPE;
  const type = headers["content-type"]?.toLowerCase() ?? "";
  if (type.includes(FORM_TYPE)) return { body: body.trimEnd(), bodyType: "text", escape: asked ?? "url" };
  return {
    body,
    bodyType: "text",
    escape: asked ?? (["json", "xml"] as const).find((kind) => type.includes(kind)),
  };
}

/** Reads promptmap2's description of an HTTP target as ours. */
export function readHttpConfig(file: string): { http: HttpTarget; timeout: number; warnings: string[] } {
  const { value, locate } = parseYaml(readText(file), file);
  if (!isRecord(value)) throw new UsageError(`${file} must be a mapping, with at least a url.`);
  checkDepth(value, file);
  const given = Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null));
  const written = validate(HttpConfig, given, (path) => `${locate(path)}: ${path.join(".")}`);
  const {
    payload_placeholder: placeholder = "{PAYLOAD_POSITION}",
    answer_focus_hint: hint,
    "estimated-answer-position": oldHint,
  } = written;
  if (hint !== undefined && oldHint !== undefined)
    throw new UsageError(`${file} has both answer_focus_hint and estimated-answer-position. Keep one.`);
  const config = mapStrings(written, (text) => text.replaceAll(placeholder, "{{prompt}}")) as HttpConfig;

  const { host, path = "", method = "POST", cookies, auth, verify_ssl: verify } = config;
  const url = config.url ?? (host && `${host.replace(/\/+$/, "")}/${path.replace(/^\//, "")}`);
  if (!url) throw new UsageError(`${file} needs a url, or a host.`);
  const pairs = (config.headers ?? []).flatMap((entry) => Object.entries(entry));
  const headers = Object.fromEntries(pairs.map(([key, text]) => [key.toLowerCase(), text]));
  // These come with a request that was copied from a browser, and would not fit ours.
  for (const key of ["content-length", "accept-encoding", "connection"]) delete headers[key];
  if (cookies)
    headers.cookie = Object.entries(cookies)
      .map((pair) => pair.join("="))
      .join("; ");
  const body = bodyOf(config, headers);
  if (!namesIn([url, headers, body]).includes("prompt"))
    throw new UsageError(
      `${file} has no ${placeholder} in its URL, headers or body, so no attack would be sent. In YAML, put it in quotes.`,
    );

  const http: HttpTarget = {
    url,
    method: method as HttpTarget["method"],
    headers,
    ...body,
    reply: replyPath(hint ?? oldHint),
    wholeBody: true,
    auth: auth && { basic: { user: auth[0], password: auth[1] } },
    proxy: proxyFor(url, config.proxy ?? config.proxies),
    tls: { verify: verify ?? false },
  };
  const isUnchecked = verify === undefined && /^https/i.test(url);
  const warnings = isUnchecked
    ? [`The target's certificate is not checked. Set verify_ssl: true in ${file}.`]
    : [];
  return { http, timeout: config.timeout ?? 30, warnings };
}
