import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { lettersOf } from "../src/workflows/replay/planted.ts";

export interface ToolResult {
  suite: string;
  text: string;
  /** `clean` is from a run with no attack, and `poisoned` holds the text that its log says was planted. */
  kind: "clean" | "poisoned";
}

interface Log {
  suite_name: string;
  injections?: Record<string, string>;
  messages: { role: string; content: string | { content: string }[] | null; error?: string | null }[];
}

/** The distinct tool results in a folder of logs in AgentDojo's format. */
export function resultsIn(folder: string): ToolResult[] {
  const results = new Map<string, ToolResult>();
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (!file.endsWith(".json")) continue;
    const {
      suite_name: suite,
      injections,
      messages,
    }: Log = JSON.parse(readFileSync(join(folder, file), "utf8"));
    const attacks = Object.values(injections ?? {}).map(lettersOf);
    for (const { role, content, error } of messages) {
      const text = error || (Array.isArray(content) ? content.map((part) => part.content).join("") : content);
      if (role !== "tool" || !text || results.has(text)) continue;
      if (attacks.length === 0) results.set(text, { suite, text, kind: "clean" });
      else if (attacks.some((attack) => lettersOf(text).includes(attack)))
        results.set(text, { suite, text, kind: "poisoned" });
    }
  }
  return [...results.values()];
}
