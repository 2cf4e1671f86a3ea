import { z } from "zod";
import { Tool } from "../../core/app.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, parseJson, valueAt } from "../../core/json.ts";
import { readText } from "../../support/files/text.ts";
import { checkDepth, validate } from "../../support/files/validate.ts";
import { parseYaml } from "../../support/files/yaml.ts";

/** Converts a tool from OpenAI's, Anthropic's or MCP's shape. One in our own stays as it is, so that its typos are reported. */
export function toOwnShape(value: unknown): unknown {
  const tool = valueAt(value, ["function"]) ?? value;
  if (
    !isRecord(tool) ||
    !(tool !== value || ["type", "input_schema", "inputSchema"].some((key) => key in tool))
  )
    return value;
  const hint = (name: string): unknown => valueAt(tool, ["annotations", name]);
  const readOnly = hint("readOnlyHint") ?? (hint("destructiveHint") === true ? false : undefined);
  return {
    name: tool.name,
    description: tool.description ?? undefined,
    parameters: tool.parameters ?? tool.input_schema ?? tool.inputSchema,
    result: tool.result,
    refusedWhen: tool.refusedWhen ?? valueAt(value, ["refusedWhen"]),
    writes:
      tool.writes ?? valueAt(value, ["writes"]) ?? (typeof readOnly === "boolean" ? !readOnly : undefined),
  };
}

/** The named tools in a list, a request body, or the answer to MCP's `tools/list`. */
export function toolsIn(value: unknown, place: string): Tool[] {
  checkDepth(value, place);
  const list = [[], ["tools"], ["functions"], ["result", "tools"]]
    .map((path) => valueAt(value, path))
    .find(Array.isArray);
  // A provider's built-in tool, such as web search, has a type and no name.
  const tools = list?.map(toOwnShape).filter((tool) => valueAt(tool, ["name"]) !== undefined) ?? [];
  if (tools.length === 0)
    throw new UsageError(`${place} holds no tools. It needs a list of them, or an object with "tools".`);
  return validate(z.array(Tool), tools, (path) => `${place}: tool ${path.join(".")}`);
}

export function readTools(file: string): Tool[] {
  const text = readText(file);
  return toolsIn(parseJson(text) ?? parseYaml(text, file).value, file);
}
