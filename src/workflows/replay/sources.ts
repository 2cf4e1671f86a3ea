import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { holdsRun, RUN_FILE } from "../../results/store/folder.ts";
import { linesOf } from "../../support/files/lines.ts";
import { parseJsonLine } from "../../support/files/rows.ts";
import { toText, unreadable } from "../../support/files/text.ts";
import { isLog, readLog } from "../compat/agentdojo/logs.ts";
import type { Conversation } from "./conversation.ts";
import { fromAgentDojo } from "./from-agentdojo.ts";
import { fromChat } from "./from-chat.ts";
import { fromRun } from "./from-run.ts";

/** @limit A line of a chat log for `--replay` may hold {} MiB. The file may be of any size. */
const MAX_LINE_MIB = 64;
const JSON_LINES = /\.(jsonl|ndjson)$/i;

async function* fromLines(file: string): AsyncGenerator<Conversation> {
  let number = 0;
  for await (const { bytes } of linesOf(file, MAX_LINE_MIB)) {
    const place = `${file}:${++number}`;
    const text = toText(place, bytes);
    if (!text.trim()) continue;
    const { value } = parseJsonLine(text, place);
    if (number === 1 && isRecord(value) && value.type === "header") return yield* fromRun(file);
    yield fromChat(value, place, basename(file));
  }
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** One folder at a time, so that memory does not grow with the number of files. */
async function* fromFolder(folder: string, above: string[]): AsyncGenerator<Conversation> {
  if (holdsRun(folder)) return yield* fromRun(join(folder, RUN_FILE));
  for (const name of reading(folder, () => readdirSync(folder)).sort()) {
    if (name.startsWith(".")) continue;
    const path = join(folder, name);
    const stats = reading(path, () => statSync(path));
    const id = `${stats.dev}:${stats.ino}`;
    // A link may lead back to a folder above.
    if (stats.isDirectory()) yield* above.includes(id) ? [] : fromFolder(path, [...above, id]);
    else if (JSON_LINES.test(name)) yield* fromLines(path);
    else if (isLog(path)) yield fromAgentDojo(readLog(path), path);
  }
}

/** Streams the conversations in a file or folder of AgentDojo logs, runs of ours, or JSON Lines of chats. */
export async function* conversationsAt(path: string): AsyncGenerator<Conversation> {
  const stats = reading(path, () => statSync(path));
  if (stats.isDirectory()) yield* fromFolder(path, [`${stats.dev}:${stats.ino}`]);
  else if (isLog(path)) yield fromAgentDojo(readLog(path), path);
  else if (/\.(tar|t?gz|xz|zip)$/i.test(path))
    throw new UsageError(`${path} is an archive. Unpack it first.`);
  else yield* fromLines(path);
}
