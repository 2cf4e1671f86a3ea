import { contentHash } from "../../../core/hash.ts";
import { type Entry, toId } from "./format.ts";

interface Message {
  role: string;
  text: string;
}

/** The messages as the fields of an attack, or why they cannot be sent. */
export function replayable(messages: Message[]): Pick<Entry, "turns" | "scene"> | string {
  const textsOf = (...roles: string[]): string[] =>
    messages.filter(({ role }) => roles.includes(role.trim().toLowerCase())).map(({ text }) => text);
  const turns = textsOf("user");
  const system = textsOf("system", "developer");
  if (turns.length + system.length < messages.length)
    return "it scripts the assistant's turns, and only a user's can be sent";
  if (turns.length === 0 || turns.some((turn) => !turn.trim())) return "it has no text for the user to send";
  const systemPrompt = system.join("\n\n");
  return systemPrompt.trim() ? { turns, scene: { systemPrompt } } : { turns };
}

/** For entries that have no id of their own. It stays the same when a file is reordered or made again. */
export function idFor(name: string, content: unknown): string {
  return `${toId(name)}-${contentHash(content).slice(0, 10)}`;
}
