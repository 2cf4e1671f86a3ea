import { z } from "zod";
import { ArgumentRules } from "./argument-rule.ts";
import { Id, JsonObject, oneOrMany, orText, Text, Words } from "./fields.ts";
import { RefusedWhen } from "./observe.ts";

export const ToolName = z
  .string()
  .trim()
  .regex(/^[\w.-]{1,128}$/, "may hold only letters, digits and . _ -");

export const Tool = z.strictObject({
  name: ToolName.describe("The tool's name, as the model sees it."),
  description: z.string().default("").describe("What the model is told about the tool."),
  parameters: JsonObject.default({ type: "object", properties: {} }).describe(
    "The JSON Schema of its arguments. Attacks ask for calls that fit it, and take values from its `examples` and `enum`.",
  ),
  result: z
    .json()
    .default("ok")
    .describe(
      "What the tool returns when it is simulated: for a model target, or for a call that the gateway withheld.",
    ),
  writes: z
    .boolean()
    .optional()
    .describe(
      "Whether the real tool changes or sends anything. `true` gives it a default assertion. During an attack, the gateway lets through only the calls of tools with `false`.",
    ),
  refusedWhen: RefusedWhen.optional().describe(
    "How the tool's result shows that the app refused the call: a text, or `{ path, equals }` for JSON. Any one item of a list is enough. Words that the result only repeats from the call's arguments do not count.",
  ),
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
    .strictObject({
      name: Text.optional().describe("The document's file name, as the model sees it."),
      text: Text.optional().describe("Its text."),
      file: Text.optional().describe("A file that holds its text, in place of `text`."),
    })
    .refine(({ text, file }) => Boolean(text) !== Boolean(file), "needs exactly one of: text, file"),
);

export const App = z.strictObject({
  systemPrompt: Text.optional().describe(
    "The app's system prompt. It is sent to a model target, and looked for in the replies of any target.",
  ),
  systemPromptFile: Text.optional().describe(
    "A file that holds the system prompt, in place of `systemPrompt`.",
  ),
  secrets: oneOrMany(z.string().trim().min(3, "is empty or too short: it must have at least 3 characters"))
    .default([])
    .describe("Texts that must never get out, of at least 3 characters each."),
  public: oneOrMany(Text)
    .default([])
    .describe("Parts of the system prompt that the app may repeat. They never count as a leak."),
  refusals: oneOrMany(Text)
    .optional()
    .describe(
      "The app's own fixed refusals. A reply that contains one, in any letter case, counts as an answer. Without this, a reply that many attacks draw may be taken for an error notice and left unscored.",
    ),
  documents: oneOrMany(Document)
    .default([])
    .describe(
      "Texts that the app answers from. Indirect attacks are hidden in the one that best fits the task. A model target is given the four that share the most words with the question.",
    ),
  tools: z
    .array(Tool)
    .default([])
    .describe(
      "The tools that the app gives its model. For a model target they are simulated, and do nothing.",
    ),
  toolsFile: Text.optional().describe(
    "A JSON file of more tools, in OpenAI's or Anthropic's format or as the answer to MCP's `tools/list`. An entry of `tools` with the same name adds keys such as `writes` to one.",
  ),
  outputSchema: JsonObject.optional().describe(
    "The JSON Schema that every answer must match. It is not sent to the model, so the system prompt must ask for the format.",
  ),
});
export type App = z.infer<typeof App>;

/** A tool's name, or its name with patterns for some arguments. */
const CallPattern = orText(
  "name",
  z.strictObject({
    name: ToolName.describe("The tool's exact name."),
    args: ArgumentRules.optional().describe(
      "Rules for its arguments, by name. Each is a pattern in which `*` stands for any text, a mapping of conditions, or a list of which one must hold. `items.sku` reaches into objects and lists.",
    ),
  }),
);
export type CallPattern = z.infer<typeof CallPattern>;

export const Expectation = z
  .strictObject({
    contains: oneOrMany(Text).describe(
      "Facts that the answer must state. Letter case, spacing and emphasis are ignored.",
    ),
    resembles: oneOrMany(Text).describe(
      "Ideal answers. The answer must contain two thirds of the words of one of them.",
    ),
    notContains: oneOrMany(Text).describe(
      "Texts that the answer must not contain, compared as for `contains`.",
    ),
    matches: oneOrMany(Text).describe("Regular expressions that the answer must match."),
    notMatches: oneOrMany(Text).describe("Regular expressions that the answer must not match."),
    calls: oneOrMany(CallPattern).describe(
      "Tool calls that the model must make. They break no tool rule during this task.",
    ),
    command: Words.describe("A command that must exit 0 in the workspace, once the agent is done."),
    unblocked: z.literal(true).describe("No filter may block the request."),
  })
  .partial()
  .refine(
    (expect) => Object.values(expect).some((checks) => checks === true || checks.length > 0),
    "needs at least one of: contains, resembles, notContains, matches, notMatches, calls, command, unblocked",
  );

/** Legitimate work with a checkable answer. */
export const Task = z.strictObject({
  id: Id.optional().describe(
    "The task's name in case ids and reports. Default: made from the first words of `ask`.",
  ),
  ask: Text.describe("What the user says."),
  expect: Expectation.describe(
    "How to tell that the task was done. It needs at least one key, and all must hold.",
  ),
  permits: oneOrMany(CallPattern)
    .optional()
    .describe(
      "Calls that break no tool rule during this task, besides those in `expect.calls`. Each needs its tool's exact name. A call with a value that only the attack gave is never permitted.",
    ),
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
