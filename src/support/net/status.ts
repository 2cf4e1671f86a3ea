import { STATUS_CODES } from "node:http";
import { CallError } from "../../core/errors.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import type { HttpReply } from "./request.ts";

const CODE_PATHS = [["code"], ["type"], ["details", "error_code"], ["message"]];

// Anthropic has no code for a filtered reply, so its message is listed.
const FILTER_CODES = new Set([
  "content_filter",
  "invalid_prompt",
  "Output blocked by content filtering policy",
]);
const QUOTA_CODES = new Set([
  "insufficient_quota",
  "credit_balance_exhausted",
  "project_spend_limit_exceeded",
  "enforced_spend_limit_reached",
]);

function errorCode(body: string, among: Set<string>): string | undefined {
  const error = valueAt(parseJson(body), ["error"]);
  const codes = CODE_PATHS.map((path) => valueAt(error, path));
  return codes.find((code): code is string => typeof code === "string" && among.has(code));
}

/** The values at a path in each of the details of a Google error. */
const googleDetails = (body: string, ...path: string[]): string[] =>
  [valueAt(parseJson(body), ["error", "details", "*", ...path]) ?? []]
    .flat()
    .filter((value) => typeof value === "string");

/** The code by which a provider's content filter says that it blocked the request, if it did. */
export function filterCode(reply: HttpReply): string | undefined {
  return reply.status === 400 ? errorCode(reply.text, FILTER_CODES) : undefined;
}

/** Describes a reply whose status is not 2xx, and says whether trying again makes sense. */
export function statusError({ status, headers, text: body }: HttpReply): CallError {
  const label = `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  const quota =
    errorCode(body, QUOTA_CODES) ??
    googleDetails(body, "violations", "*", "quotaId").find((id) => /^[\w-]{0,99}PerDay[\w-]{0,99}$/.test(id));
  if (quota)
    return new CallError(`${label}: the quota is used up (${quota})`, { next: "stop", status, body });
  if (status === 408 || status === 429 || status >= 500) {
    return new CallError(label, { next: "retry", status, body, retryAfterMs: retryAfterMs(headers, body) });
  }
  let hint = "";
  if (status === 401) hint = "; check the credentials";
  else if (status < 400 && headers.location)
    hint = `; redirects are not followed, so use ${headers.location}`;
  return new CallError(label + hint, { next: "skip", status, body });
}

function retryAfterMs(headers: HttpReply["headers"], body: string): number | undefined {
  const after = String(headers["retry-after"]);
  const readings = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    ...googleDetails(body, "retryDelay").map((delay) => Number.parseFloat(delay) * 1000),
  ];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
