import { isRecord, valueAt } from "../../core/json.ts";
import { isOurRole } from "../response-fields.ts";
import { parentsAlong, parsePath, textPaths } from "./path.ts";

/** Lists whose items are all parts of one answer, unlike `choices`. */
const BLOCK_LIST = /^(content|parts|blocks|messages|outputs?|responses|replies|answers)$/;
export const REASONING = /reasoning|think|thought/i;

export const isOurs = (item: unknown): boolean =>
  isRecord(item) && [item.role, item.sender, item.author, item.from, item.type].some(isOurRole);

const isToolOrReasoning = (item: unknown): boolean =>
  isRecord(item) &&
  (item.thought === true ||
    [item.role, item.type].some((word) => word === "tool" || REASONING.test(`${word}`)));

/** A path that takes every block or message, in place of one. `indexes` says which positions to widen. */
export function everyBlock(keys: readonly string[], indexes = /^\d+$/): string[] {
  return keys.map((key, at) =>
    indexes.test(key) && (at === 0 || BLOCK_LIST.test(keys[at - 1] ?? "")) ? "*" : key,
  );
}

export function textOf(value: unknown): string | undefined {
  if (value === null) return "";
  if (typeof value === "string") return value;
  return Array.isArray(value) && value.every((part) => typeof part === "string") ? value.join("") : undefined;
}

/** The text at a path. Of a conversation, `*` takes only what the model said since the user last spoke. */
export function textAt(value: unknown, keys: readonly string[]): string | undefined {
  const star = keys.indexOf("*");
  if (star < 0) return textOf(valueAt(value, keys));
  const list = valueAt(value, keys.slice(0, star));
  if (!Array.isArray(list)) return undefined;
  const items = list.slice(list.findLastIndex(isOurs) + 1).filter((item) => !isToolOrReasoning(item));
  const texts = items.flatMap((item) => textAt(item, keys.slice(star + 1)) ?? []);
  if (texts.length === 0) return items.length < list.length ? "" : undefined;
  const areMessages = star === 0 || keys[star - 1] === "messages";
  return texts.filter(Boolean).join(areMessages ? "\n" : "");
}

/** Where a body may hold the reply, the likeliest first. The user's own message and reasoning are no reply. */
export function replyPaths(body: unknown, prompt?: string): string[] {
  const paths = textPaths(body)
    .map(parsePath)
    .filter((keys) => {
      const parents = parentsAlong(body, keys);
      const isEcho = prompt !== undefined && String(valueAt(body, keys)).trim() === prompt;
      return (
        !isEcho &&
        !REASONING.test(keys.join(".")) &&
        !parents.some((item) => isOurs(item) || isToolOrReasoning(item))
      );
    })
    .map((keys) => {
      const all = everyBlock(keys);
      // Where messages have no roles, only their position tells the user's from the model's.
      return (
        prompt && textAt(body, all)?.includes(prompt) ? all.map((key) => (key === "*" ? "-1" : key)) : all
      ).join(".");
    });
  return [...new Set(paths)];
}
