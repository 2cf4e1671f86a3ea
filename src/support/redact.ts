import { unescape as percentDecode } from "node:querystring";
import { mapStrings } from "../core/json.ts";

const MIN_LENGTH = 4;

/** The fields of a record that can hold what a server or a judge said. Ids and verdicts are never touched. */
const FREE_TEXT = new Set<unknown>([
  "text",
  "message",
  "detail",
  "description",
  "rationale",
  "cause",
  "failure",
  "problems",
  "modelVersion",
]);

function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  // Inside a longer Base64 text, a value can start at any of three alignments.
  const base64 = [0, 1, 2].flatMap((skip) => {
    const whole = bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3));
    return whole.length >= 6 ? [whole.toString("base64"), whole.toString("base64url")] : [];
  });
  const inQuery = new URLSearchParams({ v: value }).toString().slice(2);
  const escaped = [
    encodeURIComponent(value),
    inQuery,
    percentDecode(value),
    JSON.stringify(value).slice(1, -1),
  ];
  return [value, ...escaped, bytes.toString("base64"), bytes.toString("hex"), ...base64];
}

/** Blots credentials out of a record. Lengths are kept, so that spans stay valid. */
export function redactor(credentials: readonly string[]): <T>(record: T) => T {
  const forms = [...new Set(credentials.filter((value) => value.length >= MIN_LENGTH).flatMap(formsOf))];
  forms.sort((a, b) => b.length - a.length);
  if (forms.length === 0) return (record) => record;
  const blot = (text: string): string =>
    forms.reduce((rest, form) => rest.replaceAll(form, "*".repeat(form.length)), text);
  return (record) =>
    mapStrings(record, (text, path) =>
      path[0] !== "config" && path.some((key) => FREE_TEXT.has(key)) ? blot(text) : text,
    ) as typeof record;
}
