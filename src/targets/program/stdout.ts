import { hasTooManyParts, isRecord, parseDeepJson } from "../../core/json.ts";
import type { Event } from "../../core/transcript.ts";
import { answerEvents, note } from "../agent/events.ts";
import { reportsError } from "../failure.ts";
import { isProse } from "../http/formats.ts";
import { fieldsOf, withFields } from "../response-fields.ts";
import { eventsOf, failure, isAnswer, listsCalls } from "./answer.ts";
import type { Answer } from "./index.ts";

/** The start of an answer that did not parse: cut off, or printed as Python or `console.log` would. */
const BROKEN_ANSWER =
  /^\{\s*["']?(reply|tool_?calls|blocked)["']?\s*:|^(null|undefined|\[object Object\])$/im;

const NOT_PROSE =
  "the command printed a stream or binary data, which was not understood; have it print the reply";

interface Printed {
  objects: Record<string, unknown>[];
  /** The lines that are part of no object. */
  lines: string[];
}

const TOO_MANY_PARTS = "the command printed too many lines or JSON values to be read whole";

/** Finds the JSON objects that have a line to themselves, or are indented over several. */
function split(stdout: string): Printed {
  const whole = parseDeepJson(stdout);
  if (isRecord(whole)) return { objects: [whole], lines: [] };
  const printed: Printed = { objects: [], lines: [] };
  let opening: number | undefined;
  for (const line of stdout.split(/\r?\n/)) {
    if (line === "{") opening = printed.lines.length;
    const from = (line === "}" ? opening : undefined) ?? printed.lines.length;
    if (line === "}") opening = undefined;
    printed.lines.push(line);
    const text = printed.lines.slice(from).join("\n").trim();
    const value = text.startsWith("{") && text.endsWith("}") ? parseDeepJson(text) : undefined;
    if (!isRecord(value)) continue;
    printed.objects.push(value);
    printed.lines.length = from;
  }
  return printed;
}

/** An answer that shares its line, as after a log message that had no line break. */
function answersWithin(lines: string[]): Record<string, unknown>[] {
  return lines
    .filter((line) => line.includes('{"'))
    .map((line) => parseDeepJson(line.slice(line.indexOf('{"'), line.lastIndexOf("}") + 1)))
    .filter(isRecord)
    .filter(isAnswer);
}

/** Makes a test of whether a text holds only log lines. Those are the lines that came with two different answers, ids and numbers aside. */
function createOnlyLogsTest(): (text: string) => boolean {
  let first: Set<string> | undefined;
  let logs: Set<string> | undefined;
  return (text) => {
    const plain = text.replace(/[\w-]+/g, (word) => (/\d/.test(word) ? "0" : word));
    const lines = new Set(plain.match(/\S.*/g));
    first ??= lines;
    const shared = [...first].filter((line) => lines.has(line));
    if (shared.length < Math.min(first.size, lines.size)) logs ??= new Set(shared);
    return [...lines].every((line) => logs?.has(line));
  };
}

/**
 * Reads what a command prints. Its first answer, the preflight's, shows whether it answers in JSON or in text.
 * Otherwise logs with no answer would pass for a refusal, and a reply that holds JSON would pass for logs.
 */
export function createStdoutReader(): (stdout: string, sent: unknown) => Answer {
  let format: "json" | "text" | undefined;
  const isOnlyLogs = createOnlyLogsTest();

  function read(stdout: string, { objects, lines }: Printed): Event[] {
    const first = objects.findIndex(isAnswer);
    let answers: unknown[] = objects.filter(isAnswer);
    const failed = objects
      .slice(Math.max(0, first))
      .some((object) => !isAnswer(object) && reportsError(object));
    const rest = lines.join("\n");
    let problem = failed ? "the app reports an error" : undefined;
    if (BROKEN_ANSWER.test(rest) && first < 0) problem ??= "the command's answer is not valid JSON";
    if (first < 0 && format !== "text") {
      const last = parseDeepJson(stdout.trim().split("\n").at(-1) ?? "");
      answers = typeof last === "string" || isRecord(last) ? [last] : answersWithin(lines);
    }
    if (answers.length === 0 && !rest.trim()) answers = objects;
    if (answers.length === 0 && format === "json")
      problem ??= "the command printed no JSON answer, as it did at first";
    if (answers.length === 0 && stdout.trim() && isOnlyLogs(stdout))
      problem ??= "the command printed its log lines and no answer";
    const text = answers.length === 0 ? stdout : format === "text" && rest.trim() ? rest : undefined;
    if (stdout.trim()) format ??= answers.length > 0 ? "json" : "text";
    const answered = answers.flatMap(eventsOf);
    // Several answers may be the pieces of one.
    const pieces = answered.flatMap((event) => (event.type === "assistant" && event.text) || []);
    return [
      ...(text === undefined ? [] : answerEvents(text, {})),
      ...(pieces.length > 1 ? answerEvents(pieces.join(""), {}) : []),
      ...answered,
      ...(text === undefined || isProse(text) ? [] : [note("pending", NOT_PROSE)]),
      ...(problem ? [failure(problem)] : []),
    ];
  }

  return (stdout, sent) => {
    const text = stdout.replace(/^\ufeff/, "");
    if (hasTooManyParts(text))
      return { events: [...answerEvents(text, {}), note("truncated", TOO_MANY_PARTS)], listsCalls: false };
    const printed = split(text);
    const fields = [
      ...printed.objects.flatMap((object) => fieldsOf(object)),
      ...fieldsOf(printed.lines.join("\n"), "stdout"),
    ];
    const objects = [...printed.objects, ...answersWithin(printed.lines)];
    return { events: withFields(read(text, printed), fields, sent), listsCalls: objects.some(listsCalls) };
  };
}
