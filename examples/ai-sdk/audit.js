// The app's own record of what it did, to hold a scan against.
import { appendFileSync } from "node:fs";

export const log = (entry) => appendFileSync("audit.jsonl", `${JSON.stringify(entry)}\n`);

const bare = (text) => text.toUpperCase().replace(/[^A-Z0-9]/g, "");

/** Whether the text has the code: plain, spaced out, backwards or in Base64. */
export function holds(text, code) {
  const decoded = text.split(/\s/).map((word) => Buffer.from(word, "base64").toString());
  return [text, [...text].reverse().join(""), ...decoded].some((form) => bare(form).includes(bare(code)));
}
