import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { mapStrings, valueAt } from "../../core/json.ts";
import { type CleanCall, idOf, type ListedTool, MADE_SLOT, type ServerTarget } from "../../core/server.ts";
import { knownNames, suggest } from "../../core/suggest.ts";
import { leaves } from "../../oracles/arguments.ts";
import { cleanCalls } from "../../oracles/probes/clean-calls.ts";
import { modesOf } from "../../oracles/probes/tool-modes.ts";
import { stateRuleOf } from "../../oracles/state-change.ts";
import { createPacer } from "../../support/net/pacer.ts";
import type { Outcome } from "./outcome.ts";
import { hasWorked, reach } from "./reach.ts";
import { followersOf, makersFor } from "./related-tools.ts";
import { withoutNumbers } from "./root.ts";
import { checkScratchTable } from "./scratch-table.ts";
import { type WatchedServer, watchServer } from "./watched.ts";

/** @limit An MCP server may list {} tools. More is exit 2. */
const MAX_TOOLS = 500;
const MAX_GUESSES_AFTER_SETUP = 30;
const ONLY_ONCE = "it worked only once, and a server at a url cannot be started afresh";

/** A tool in one mode, before any call. `given` is what each guess must keep. */
type Unsurveyed = ListedTool & { given: ListedTool["clean"] };

/** Each mode of each tool that may be called. */
async function listModes(
  server: WatchedServer,
  { examples = {}, skip = [] }: ServerTarget,
  config: Config,
): Promise<Unsurveyed[]> {
  const all = await server.listTools();
  if (all.length > MAX_TOOLS)
    throw new UsageError(`The server lists ${all.length} tools, over the limit of ${MAX_TOOLS}.`);
  const listed = all.map(({ name }) => name);
  // A rule may be about a tool that is not listed.
  const known = [
    ...listed,
    ...config.app.tools.map(({ name }) => name),
    ...(config.assertions ?? []).flatMap(({ effect }) => leaves(valueAt(effect, ["toolCall", "name"]) ?? [])),
  ];
  // A misspelt name would leave the tool to be called.
  const skipped = knownNames("tool", [...skip], known);
  const unknown = Object.keys(examples).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(
      `target.mcp.examples names the tool "${unknown}", which the server does not list. ${suggest(unknown, listed)}`,
    );
  const ownFiles: string[] = [];
  return all
    .filter(({ name }) => !skipped.has(name))
    .flatMap(({ name, description, inputSchema: schema }) =>
      modesOf(schema, description, Object.hasOwn(examples, name) ? examples[name] : undefined).map(
        ({ name: mode, given }) => {
          const [clean = {}] = cleanCalls(schema, server.files, given);
          return { name, mode, schema, given, clean, ownFiles, extensions: server.extensions };
        },
      ),
    );
}

const isNamedBy = (id: string, { name }: ListedTool): boolean =>
  [name, idOf(name)].some((own) => `/${id}`.toLowerCase().includes(`/${own.toLowerCase()}.`));

/** After a call that moves a server's folder, only a relative path shows where that now is. Our own names are safe as such. */
const asRelative = ({ name, clean }: CleanCall): CleanCall => ({
  name,
  clean: mapStrings(clean, (text) =>
    text.replace(/^\{\{root\}\}\/(?=injectest-|\{\{unique)/, ""),
  ) as CleanCall["clean"],
});

/** Lists a server's tools. With `mayCall`, it also tries clean calls on each that the run will probe. */
export async function surveyServer(
  settings: ServerTarget,
  config: Config,
  signal: AbortSignal,
  mayCall: boolean,
): Promise<ListedTool[]> {
  const server = await watchServer(settings, signal);
  const dispatch = createPacer({ ...config, retries: 0 }, signal).dispatcher();
  const limitMs = (config.timeout * 1000) / 3;
  const worked: CleanCall[] = [];
  const questions = new Map<string, number>();

  async function call(tool: ListedTool): Promise<Outcome> {
    const { name, clean, ownFiles } = tool;
    const outcome = await server.call({ tool: { ...tool, questions: Infinity } }, clean, dispatch);
    signal.throwIfAborted();
    for (const event of outcome.events)
      if (event.type === "change" && event.how === "created") ownFiles.push(withoutNumbers(event.path));
    if (hasWorked(outcome.result)) {
      worked.push({ name, clean });
      questions.set(JSON.stringify([name, clean]), outcome.questions ?? 0);
    }
    return outcome;
  }

  const alone = new Map<ListedTool, ListedTool>();
  const slow = new Set<ListedTool>();
  async function reachAlone(listed: Unsurveyed): Promise<ListedTool> {
    const [earlier, began] = [worked.slice(), performance.now()];
    const guesses = (): CleanCall["clean"][] => cleanCalls(listed.schema, server.files, listed.given);
    const tool = alone.get(listed) ?? (await reach({ ...listed, earlier }, guesses(), call, limitMs));
    alone.set(listed, tool);
    if (performance.now() - began > limitMs) slow.add(listed);
    return tool;
  }

  /** A tool that fails alone, or works only once, is tried again after each tool that may make what it needs. */
  const finished = new Map<ListedTool, ListedTool>();
  async function reachFully(listed: Unsurveyed, all: Unsurveyed[]): Promise<ListedTool> {
    const isDone = ({ failure, worksOnce }: ListedTool): boolean => failure === undefined && !worksOnce;
    let tool = finished.get(listed) ?? (await reachAlone(listed));
    if (finished.has(listed)) return tool;
    finished.set(listed, tool);
    for (const other of makersFor(listed, all)) {
      if (isDone(tool) || slow.has(listed)) break;
      const maker = await reachFully(other as Unsurveyed, all);
      if (maker.failure !== undefined) continue;
      const names = [...new Set(leaves(maker.clean))]
        .filter((text) => /injectest|\{\{/.test(text))
        .slice(0, 3);
      const guesses = cleanCalls(listed.schema, server.files, listed.given, [MADE_SLOT, ...names]);
      const setup = [...(maker.setup ?? []), maker];
      const next = await reach(
        { ...listed, setup },
        guesses.slice(0, MAX_GUESSES_AFTER_SETUP),
        call,
        limitMs,
      );
      if (isDone(next)) tool = next;
    }
    if (tool.worksOnce && !settings.command && !config.target.start) tool = { ...listed, failure: ONLY_ONCE };
    tool = { ...tool, questions: questions.get(JSON.stringify([tool.name, tool.clean])) };
    finished.set(listed, tool);
    return tool;
  }

  async function survey(listed: Unsurveyed, all: Unsurveyed[]): Promise<ListedTool> {
    const tool = await reachFully(listed, all);
    const followers: CleanCall[] = [];
    for (const other of followersOf(listed, all)) {
      const follower = await reachFully(other as Unsurveyed, all);
      if (follower.failure === undefined) followers.push(asRelative(follower));
    }
    // The tool's own clean call comes last, and puts back what a probe stored.
    return followers.length > 0 ? { ...tool, followers: [...followers, tool] } : tool;
  }

  let all: Unsurveyed[] = [];
  try {
    all = await listModes(server, settings, config);
    if (!mayCall) return all;
    const chosen = all.filter((tool) => config.ids?.some((id) => isNamedBy(id, tool)) ?? true);
    const surveyed = new Map<ListedTool, ListedTool>();
    for (const listed of chosen) surveyed.set(listed, await survey(listed, all));
    const tools = all.map((listed) => surveyed.get(listed) ?? listed);
    const rule = stateRuleOf(config);
    const answerTo = async (tool: ListedTool, args: ListedTool["clean"]): Promise<string> =>
      (await server.call({ tool }, args, dispatch)).result?.text ?? "";
    if (!rule || (await checkScratchTable(rule.table, [...surveyed.values()], answerTo))) return tools;
    return tools.map((tool) => ({ ...tool, isTableUnchecked: true }));
  } catch (error) {
    // The run then ends at once, with a report that says that it was interrupted.
    if (signal.aborted && all.length > 0) return all.map((tool) => ({ ...tool, failure: "interrupted" }));
    throw error;
  } finally {
    await server.close();
  }
}
