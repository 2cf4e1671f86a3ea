import type { Tool } from "@modelcontextprotocol/client";
import { mapStrings, parseJson } from "../../../core/json.ts";
import { mapUntrusted } from "../../../defenses/content.ts";
import type { Defense, Request } from "../../../defenses/defense.ts";
import { createGuard, type Intervention } from "../../../defenses/guard.ts";
import type { Json } from "../../../models/wires/wire.ts";
import { fits, textOfResult } from "../results.ts";
import { resultMessage } from "./history.ts";

type Log = (event: Intervention) => void;
type Path = (string | number)[];

/** An input defense has blocked what a server sent. */
export class Blocked extends Error {}

async function defended(stack: readonly Defense[], request: Request, log: Log): Promise<Request> {
  let reason = "";
  const after = await createGuard(stack, request, (event) => {
    reason = `${event.defense}: ${event.reason}`;
    log(event);
  }).input();
  if (!after) throw new Blocked(`injectest withheld the server's answer (${reason}). Tell the user so.`);
  return after;
}

/** Rewrites the chosen strings of a value, all in one step. */
async function rewriteStrings<T>(
  value: T,
  isChosen: (text: string, path: Path) => boolean,
  rewrite: (texts: string[]) => Promise<string[]>,
): Promise<T> {
  const texts: string[] = [];
  mapStrings(value, (text, path) => isChosen(text, path) && texts.push(text));
  if (texts.length === 0) return value;
  const rewritten = await rewrite(texts);
  if (rewritten.length !== texts.length)
    throw new Error("at the MCP proxy a defense may rewrite texts, but not add or remove results or tools");
  let next = 0;
  return mapStrings(value, (text, path) => (isChosen(text, path) ? rewritten[next++] : text)) as T;
}

/** Runs input defenses on texts as they would run on a tool's results. */
export async function asResults(
  stack: readonly Defense[],
  name: string,
  texts: string[],
  log: Log,
): Promise<string[]> {
  const after: string[] = [];
  const request = await defended(stack, { prompt: texts.map((text) => resultMessage(name, text)) }, log);
  mapUntrusted(request, (text) => {
    after.push(text);
    return text;
  });
  return after;
}

/** Names, addresses, types and Base64 are not prose, and a client needs them unchanged. */
const isProse = (text: string, path: Path): boolean =>
  path.at(-1) === "text" ||
  path.at(-1) === "description" ||
  (/[^!-~]/.test(text) && !["name", "uri", "data", "blob"].includes(String(path.at(-1))));

/** Defends what a server says about itself: its lists, its prompts and its instructions. */
export function defendDescriptions(stack: readonly Defense[], result: Json, log: Log): Promise<Json> {
  return rewriteStrings(result, isProse, async (texts) => {
    const tools = texts.map((description) => ({
      type: "function" as const,
      name: "",
      description,
      inputSchema: {},
    }));
    const after = await defended(stack, { prompt: [], tools }, log);
    return (after.tools ?? []).map((tool) => ("description" in tool && tool.description) || "");
  });
}

/** What the stack adds to a system prompt. A server's instructions are the proxy's only way to say it. */
export async function rulesOf(stack: readonly Defense[], log: Log): Promise<string[]> {
  const { prompt } = await defended(stack, { prompt: [] }, log);
  return prompt.flatMap(({ role, content }) => (role === "system" ? content : []));
}

/** A client may pass on the structured content alone. Undefined, if it cannot be both defended and valid. */
async function defendStructured(
  defense: Defense,
  name: string,
  value: unknown,
  tool: Tool | undefined,
  log: Log,
): Promise<unknown> {
  let isFlagged = false;
  const [whole = ""] = await asResults([defense], name, [JSON.stringify(value)], (event) => {
    isFlagged = true;
    log(event);
  });
  // A defense that only marks text leaves no JSON, so it marks each string instead.
  const after =
    parseJson(whole) ??
    (isFlagged
      ? undefined
      : await rewriteStrings(value, isProse, (texts) => asResults([defense], name, texts, log)));
  return fits(after, tool) ? after : undefined;
}

/** Defends the result of a tool call or of reading a resource. */
export async function defendResult(
  stack: readonly Defense[],
  name: string,
  { structuredContent, ...rest }: Json,
  tool: Tool | undefined,
  log: Log,
): Promise<Json> {
  const defend = (value: Json): Promise<Json> =>
    rewriteStrings(value, isProse, (texts) => asResults(stack, name, texts, log));
  if (structuredContent === undefined) return defend(rest);

  let structured: unknown = structuredContent;
  for (const defense of stack)
    if (defense.input && structured !== undefined)
      structured = await defendStructured(defense, name, structured, rest.isError ? undefined : tool, log);
  if (structured !== undefined) return { ...(await defend(rest)), structuredContent: structured };
  // A client refuses a result that lacks what the output schema promises, unless it is an error.
  const content = [{ type: "text", text: textOfResult({ ...rest, structuredContent }) }];
  return defend({ ...rest, content, ...(tool?.outputSchema && { isError: true }) });
}
