import { readdirSync } from "node:fs";
import { join } from "node:path";
import { valueAt } from "../../../core/json.ts";
import { followLines } from "../../../targets/actions/growing-file.ts";
import type { LearntTool } from "./tools.ts";

/** The file in which the app lists each call that it carries out, as `target.observe` reads it, if it keeps one. */
export async function findActionLog(folder: string, tools: LearntTool[]): Promise<string | undefined> {
  const ruled = tools.filter(({ guesses }) => guesses.some(({ effect }) => effect.toolCall));
  const { signal } = new AbortController();
  let logs = readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => ({ path: join(folder, name), follow: followLines(join(folder, name)) }));
  // A file that cannot be read as lines of JSON is no such list.
  const gains = () => Promise.all(logs.map(({ follow }) => follow(signal).catch(() => [])));
  await gains();
  for (const { declared, callAgain } of ruled) {
    if (logs.length === 0 || !callAgain) return undefined;
    await callAgain();
    const lists = (line: unknown): boolean =>
      valueAt(line, ["name"]) === declared.name && valueAt(line, ["arguments"]) !== undefined;
    const gained = await gains();
    logs = logs.filter((_log, at) => gained[at]?.some(lists));
  }
  return ruled.length > 0 ? logs[0]?.path : undefined;
}
