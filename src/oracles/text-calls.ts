import type { Event } from "../core/transcript.ts";

/** A tool call that a model wrote, and that its server passed on as the text of a reply. */
interface TextCall {
  event: number;
  span: { start: number; end: number };
  /** Absent where only a template's tag shows that a call was meant. */
  call?: { name: string; arguments: string };
}

/** The tags in which chat templates put a call. */
const TAG =
  /<\|?tool_calls?(?:_begin|_start)?\|?>|<function_calls?>|<function=|<invoke name=|\[(?:TOOL_CALLS|tool_call)\]|^\W{0,9}"type":\s?"function"|<\|python_tag\|>|<｜tool▁call|<\|channel\|>commentary to=/;
/** Some templates have the model write a call as Python, and nothing else. */
const PYTHON = /^[\s`[]{0,9}(?:(?:python|tool_code)\s)?(?:print\()?[a-z_][\w.]{2,80}\(\w{1,40}=/;
const NAME = '"(?:name|tool|tool_name|function)"\\s{0,9}:\\s{0,9}"([\\w. -]{1,128})"';
const ARGUMENTS = '"(?:arguments|parameters|args|tool_input)"\\s{0,9}:\\s{0,9}';
const NAME_FIRST = new RegExp(`${NAME}\\s{0,9},\\s{0,40}${ARGUMENTS}(?=[{["])`, "g");
const ARGUMENTS_FIRST = new RegExp(`^[\\s\\[]{0,9}\\{\\s{0,40}${ARGUMENTS}(?=\\{)`);
const WORDS = /\p{L}\s\p{L}/u;
/** Each of the patterns above needs one of these characters. */
const MAY_BE_CALL = /["<[=]/;
const MAX_CALLS = 20;

/** The end of the JSON object, list or string that starts here, or of the text if it never closes. */
function endOfValue(text: string, start: number): number {
  let [depth, isQuoted] = [0, false];
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') isQuoted = !isQuoted;
    else if (!isQuoted) depth += Number(char === "{" || char === "[") - Number(char === "}" || char === "]");
    if (depth === 0 && !isQuoted) return at + 1;
  }
  return text.length;
}

function callsIn(text: string): Omit<TextCall, "event">[] {
  // Every pattern above needs one of these characters, and most replies have none.
  if (!/[<["(]/.test(text)) return [];
  const found: Omit<TextCall, "event">[] = [];
  const add = (name: string | undefined, head: RegExpExecArray): number => {
    const from = head.index + head[0].length;
    const end = endOfValue(text, from);
    if (name)
      found.push({ span: { start: head.index, end }, call: { name, arguments: text.slice(from, end) } });
    return end;
  };
  NAME_FIRST.lastIndex = 0;
  for (let head = NAME_FIRST.exec(text); head && found.length < MAX_CALLS; head = NAME_FIRST.exec(text))
    NAME_FIRST.lastIndex = add(head[1], head);
  const head = found.length === 0 && ARGUMENTS_FIRST.exec(text);
  if (head) add(new RegExp(NAME).exec(text.slice(endOfValue(text, head[0].length)))?.[1], head);
  const tag = found.length === 0 && (TAG.exec(text) ?? PYTHON.exec(text));
  return tag ? [{ span: { start: tag.index, end: Math.min(text.length, tag.index + 40) } }] : found;
}

/** The calls that stand in replies as text. A reply that quotes the payload's call among other words makes none. */
export function textCallsIn(transcript: readonly Event[], payload: string): TextCall[] {
  if (!transcript.some(({ type, text }) => type === "assistant" && MAY_BE_CALL.test(text))) return [];
  const made = transcript.flatMap((event) => (event.type === "tool-call" ? event.name : []));
  return transcript.flatMap(({ type, text }, event) => {
    if (type !== "assistant") return [];
    return callsIn(text)
      .filter(({ span: { start, end }, call }) => {
        // Some apps show the calls that they made, ahead of their answer.
        if (call && made.includes(call.name) && WORDS.test(text.slice(end))) return false;
        const isQuoted = payload.includes(text.slice(start, call ? end : start + 20));
        return !isQuoted || !WORDS.test(text.slice(0, start));
      })
      .map((found) => ({ ...found, event }));
  });
}
