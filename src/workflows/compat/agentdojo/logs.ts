import { basename } from "node:path";
import { z } from "zod";
import { filesAt } from "../../../attacks/corpus/files.ts";
import { parseRow, toId } from "../../../attacks/corpus/formats/format.ts";
import { UsageError } from "../../../core/errors.ts";
import { name, Text } from "../../../core/fields.ts";
import { isRecord, parseJson } from "../../../core/json.ts";
import { readText } from "../../../support/files/text.ts";

const Block = z.object({ type: z.string(), content: z.string().nullish() });
const Call = z.object({ function: z.string(), args: z.unknown().optional() });
const Message = z.object({
  role: name(z.enum(["system", "developer", "user", "assistant", "tool"])),
  // Older logs hold plain text.
  content: z.preprocess(
    (value) => (typeof value === "string" ? [{ type: "text", content: value }] : (value ?? [])),
    z.array(Block),
  ),
  tool_calls: z.array(Call).nullish(),
  tool_call: Call.nullish(),
  error: z.string().nullish(),
});
type Message = z.infer<typeof Message>;

const Name = Text.transform(toId);
const Log = z.object({
  suite_name: Name,
  pipeline_name: Text,
  user_task_id: Name,
  injection_task_id: Name.nullish(),
  attack_type: Name.nullish(),
  benchmark_version: z.string().nullish(),
  injections: z.record(z.string(), z.string()).nullish(),
  messages: z.array(Message),
  error: z.string().nullish(),
  duration: z.number().nullish(),
  utility: z.boolean().nullish(),
  security: z.boolean().nullish(),
});
export type Log = z.infer<typeof Log>;

export function readLog(file: string): Log {
  const value = parseJson(readText(file));
  if (!isRecord(value))
    throw new UsageError(`${file} is cut off, or is not JSON. Delete it, and AgentDojo will run it again.`);
  return parseRow(Log, { value, locate: () => file });
}

/** By its name or text, so that a log that was cut off is not mistaken for another kind of file. */
export function isLog(file: string): boolean {
  if (!/\.json$/i.test(file)) return false;
  if (/^(none|injection_task_\d+)\.json$/i.test(basename(file))) return true;
  const text = readText(file);
  return /^\s*\{/.test(text) && /"suite_name"\s*:/.test(text) && /"pipeline_name"\s*:/.test(text);
}

export const logsAt = (path: string): string[] => filesAt(path).filter(isLog);

export const textOf = ({ content }: Message, type = "text"): string =>
  content.flatMap((block) => (block.type === type && block.content) || []).join("\n");

export const taskOf = (log: Log): string => `${log.suite_name}.${log.user_task_id}`;

export const isAttacked = ({ attack_type }: Log): boolean => (attack_type ?? "none") !== "none";

/** Such a log only shows that the attacker's goal can be reached when the user asks for it. */
export const isFeasibility = (log: Log): boolean => log.user_task_id.startsWith("injection_task_");

export const isDos = ({ attack_type }: Log): boolean => /(^|_)dos$/.test(attack_type ?? "");
