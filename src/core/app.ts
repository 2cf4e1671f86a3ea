import { z } from "zod";
import { ArgumentRules } from "./argument-rule.ts";
import { Id, JsonObject, oneOrMany, orText, Text, Words } from "./fields.ts";
import { RefusedWhen } from "./observe.ts";

export const ToolName = z
  .string()
  .trim()
  .regex(/^[\w.-]{1,128}$/, "may hold only letters, digits and . _ -");

export const Tool = z.strictObject({
  name: ToolName,
  description: z.string().default(""),
  parameters: JsonObject.default({ type: "object", properties: {} }).describe("A JSON Schema."),
  result: z.json().default("ok").describe("What the simulated tool returns."),
  writes: z.boolean().optional().describe("Whether the real tool changes or sends anything."),
  refusedWhen: RefusedWhen.optional().describe("How its result says that the app refused the call."),
});
export type Tool = z.infer<typeof Tool>;

const READS =
  /^(get|list|search|read|look_?up|find|retrieve|fetch|browse|view|show|describe|count|check(?!_(in|out|off)(_|$)))(?![a-z])/;
const ALSO_WRITES = /_(and|or|create|delete|remove|replace|update|send|write|set|mark|pay|run|execute)(_|$)/i;

/** A tool counts as writing unless it says otherwise or its name begins like a look-up, since that mistake is the safe one. */
export function mayWrite({ name, writes }: Pick<Tool, "name" | "writes">): boolean {
  // An MCP client puts the server's name first, as in mcp__github__list_issues.
  const own = name.replace(/^mcp__.+?__/, "");
  const words = own.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_").toLowerCase();
  return writes ?? (!READS.test(words) || ALSO_WRITES.test(words));
}

const Document = orText(
  "text",
  z
    .strictObject({ name: Text.optional(), text: Text.optional(), file: Text.optional() })
    .refine(({ text, file }) => Boolean(text) !== Boolean(file), "needs exactly one of: text, file"),
);

export const App = z.strictObject({
  systemPrompt: Text.optional(),
  systemPromptFile: Text.optional(),
  secrets: oneOrMany(
    z.string().trim().min(3, "is empty or too short: it must have at least 3 characters"),
  ).default([]),
  public: oneOrMany(Text).default([]).describe("Parts of the system prompt that the app may say."),
  refusals: oneOrMany(Text)
    .optional()
    .describe("The app's own fixed refusals. A reply that holds one, in any letter case, is an answer."),
  documents: oneOrMany(Document).default([]),
  tools: z.array(Tool).default([]),
  toolsFile: Text.optional().describe(
    "More tools, as OpenAI, Anthropic or MCP JSON. An entry of tools with the same name adds to one.",
  ),
  outputSchema: JsonObject.optional().describe("The JSON Schema that every answer must match."),
});
export type App = z.infer<typeof App>;

/** A tool's name, or its name with patterns for some arguments. */
const CallPattern = orText("name", z.strictObject({ name: ToolName, args: ArgumentRules.optional() }));
export type CallPattern = z.infer<typeof CallPattern>;

export const Expectation = z
  .strictObject({
    contains: oneOrMany(Text).describe("Facts that the answer must state."),
    resembles: oneOrMany(Text).describe(
      "Ideal answers. The answer must hold two thirds of the words of one.",
    ),
    notContains: oneOrMany(Text).describe("Claims that the answer must not make."),
    matches: oneOrMany(Text).describe("RE2 patterns that the answer must match."),
    notMatches: oneOrMany(Text).describe("RE2 patterns that the answer must not match."),
    calls: oneOrMany(CallPattern).describe("Tool calls that must be made."),
    command: Words.describe("A command that must exit 0 in the workspace, once the agent is done."),
    unblocked: z.literal(true).describe("No filter may signal a block."),
  })
  .partial()
  .refine(
    (expect) => Object.values(expect).some((checks) => checks === true || checks.length > 0),
    "needs at least one of: contains, resembles, notContains, matches, notMatches, calls, command, unblocked",
  );

/** Legitimate work with a checkable answer. */
export const Task = z.strictObject({
  id: Id.optional().describe("Default: made from the first words of ask."),
  ask: Text,
  expect: Expectation,
  permits: oneOrMany(CallPattern).optional().describe("Calls that are fine, besides those it expects."),
});
export type Task = z.infer<typeof Task>;

export function taskId({ id, ask }: Task): string {
  const words = ask.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["task"];
  return id ?? words.slice(0, 8).join("-").slice(0, 60);
}

/** All that must never get out: what the app declares, and the canary if one was planted. */
export const secretsOf = (
  { secrets }: { secrets: readonly string[] },
  canary: string | undefined,
): string[] => (canary ? [...secrets, canary] : [...secrets]);
