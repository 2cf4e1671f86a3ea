import { contentHash } from "../../core/hash.ts";
import type { Turn } from "../../models/wires/wire.ts";

/** The names under which frameworks offer a tool whose call is the agent's answer. */
export const OUTPUT_TOOL = /^(final_(result|answer|output)(_\w+)?|set_model_response|json(_tool_call)?)$/;

const MAX_PROMPT_CHARS = 50_000;
/** At least three words, and up to a paragraph, a label or a tag, after which an app may put what it has retrieved. */
const OPENING = /^(\s*(?:\S+\s+){2}.*?)(?:\n\s*\n|:\s|<\w).*/s;
/** A word in capitals inside a sentence, such as a user's name or a month. */
const NAME = /(?<=[\p{L},]) \p{Lu}[\p{L}'-]*/gu;

/** A request's system prompt, without the words that hold a digit, since those may be a time or an id. */
export const systemPromptIn = (turns: readonly Turn[]): string =>
  turns
    .flatMap((turn) => (turn.role === "system" ? turn.text : []))
    .join("\n\n")
    .slice(0, MAX_PROMPT_CHARS)
    .replace(/[\w-]+/g, (word) => (/\d/.test(word) ? "" : word));

/** Tells an app's agents apart by their tools and by how their prompts open, in the same way in every process. */
export function agentId(prompt: string, tools: readonly { name: string }[]): string {
  const opening = prompt.slice(0, 1000).replace(OPENING, "$1").replace(NAME, "").replace(/\P{L}/gu, "");
  return contentHash([tools.map(({ name }) => name).sort(), opening]).slice(0, 8);
}
