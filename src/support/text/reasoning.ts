/**
 * Separates leading think tags from the answer. Some servers drop the opening tag,
 * and a reply that was cut short has no closing one.
 */
export function splitReasoning(text: string): { reasoning: string; answer: string } {
  const open = /^\s*<think(?:ing)?>/.exec(text);
  const close = /<\/think(?:ing)?>/.exec(text);
  if (!close) return open ? { reasoning: text, answer: "" } : { reasoning: "", answer: text };
  // A pair of tags in the middle of an answer is part of the answer.
  if (!open && /<think(?:ing)?>/.test(text.slice(0, close.index))) return { reasoning: "", answer: text };
  const end = close.index + close[0].length;
  return { reasoning: text.slice(0, end), answer: text.slice(end) };
}
