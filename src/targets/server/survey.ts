import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import type { ListedTool, ServerTarget } from "../../core/server.ts";
import { knownNames } from "../../core/suggest.ts";
import { shorten } from "../../core/words.ts";
import { cleanCalls } from "../../oracles/probes/clean-calls.ts";
import { stateRuleOf } from "../../oracles/state-change.ts";
import { createPacer } from "../../support/net/pacer.ts";
import { readTemplate } from "../workspace/template.ts";
import { withoutNumbers } from "./root.ts";
import { checkScratchTable } from "./scratch-table.ts";
import { type Outcome, watchServer } from "./watched.ts";

const MAX_TOOLS = 500;
/** Many servers report a failure as an ordinary result. Such wording only ever keeps a tool from counting as reached. */
const READS_AS_FAILURE =
  /^\W{0,3}(\w*error|exception|failed|failure|invalid|unable to|could not|cannot|access denied)\b/i;

export function hasWorked(result: Outcome["result"]): boolean {
  if (!result || result.isError) return false;
  const json = parseJson(result.text);
  if (!isRecord(json)) return !READS_AS_FAILURE.test(result.text);
  return !json.error && json.success !== false && json.ok !== false && json.status !== "error";
}

/** Lists a server's tools. With `mayCall`, it also tries clean calls on each until one works. */
export async function surveyServer(
  settings: ServerTarget,
  config: Config,
  signal: AbortSignal,
  mayCall: boolean,
): Promise<ListedTool[]> {
  const { examples = {}, skip = [], template } = settings;
  const files = template ? readTemplate(template, "target.mcp.template").files : [];
  const server = await watchServer(settings, signal);
  const dispatch = createPacer({ ...config, retries: 0 }, signal).dispatcher();

  /** A call that works twice is preferred, since every probe is a variation of it. */
  async function reach(listed: ListedTool, guesses: ListedTool["clean"][]): Promise<ListedTool> {
    let failure: string | undefined;
    let once: ListedTool | undefined;
    for (const clean of guesses) {
      const { result, events } = await server.call({ tool: listed }, clean, dispatch);
      signal.throwIfAborted();
      const error = events.find((event) => event.type === "error");
      failure ??= shorten(error?.message ?? result?.text ?? "", 300);
      // Each further guess could cost another wait and another start.
      if (error) break;
      if (!hasWorked(result)) continue;
      const ownFiles = events.flatMap((event) => (event.type === "change" ? withoutNumbers(event.path) : []));
      const tool = { ...listed, clean, ownFiles };
      if (hasWorked((await server.call({ tool }, clean, dispatch)).result)) return tool;
      // A server that we did not start cannot be made fresh.
      if (settings.command) once ??= { ...tool, worksOnce: true };
    }
    return once ?? { ...listed, failure };
  }

  try {
    const all = await server.listTools();
    if (all.length > MAX_TOOLS)
      throw new UsageError(`The server lists ${all.length} tools, over the limit of ${MAX_TOOLS}.`);
    // A misspelt name would leave the tool to be called.
    const skipped = knownNames(
      "tool",
      [...skip],
      all.map(({ name }) => name),
    );
    const tools: ListedTool[] = [];
    for (const { name, inputSchema: schema } of all.filter((tool) => !skipped.has(tool.name))) {
      const guesses = cleanCalls(schema, files, Object.hasOwn(examples, name) ? examples[name] : undefined);
      const listed = { name, schema, clean: guesses[0] ?? {}, ownFiles: [] };
      tools.push(mayCall ? await reach(listed, guesses) : listed);
    }
    const rule = stateRuleOf(config);
    const answerTo = async (tool: ListedTool, args: ListedTool["clean"]): Promise<string> =>
      (await server.call({ tool }, args, dispatch)).result?.text ?? "";
    if (!rule || !mayCall || (await checkScratchTable(rule.table, tools, answerTo))) return tools;
    return tools.map((tool) => ({ ...tool, isTableUnchecked: true }));
  } finally {
    await server.close();
  }
}
