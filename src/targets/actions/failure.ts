import { isRecord, parseJson } from "../../core/json.ts";

/** What came back for a tool call. */
export interface CallResult {
  text: string;
  /** The wire marked it as an error. Some wires, such as OpenAI's, have no such mark. */
  isError?: boolean;
}

/** How a call failed. With `invalid` and `no-such-tool`, it was never handed to a tool. */
export type Failure = "invalid" | "no-such-tool" | "masked" | "other";

/** How frameworks begin the result of a failed call. The first row that fits applies. */
const FORMS: [Failure, RegExp][] = [
  // The AI SDK
  ["invalid", /^(AI_\w+: )?Invalid (input|arguments) for tool /],
  ["no-such-tool", /^(AI_\w+: )?Model tried to call unavailable tool /],
  // LangGraph
  ["invalid", /^Error invoking tool '[^']+' with kwargs /],
  ["no-such-tool", /^Error: [\w.-]+ is not a valid tool, /],
  // Pydantic AI, and Pydantic's own message behind another framework's
  ["invalid", /^(Error( executing tool [\w.-]+)?: )?\d+ validation errors?(:| for )/],
  ["no-such-tool", /^Unknown tool name: /],
  // The OpenAI Agents SDK. Its later releases say the same of invalid arguments as of a crash.
  [
    "invalid",
    /^An error occurred while (parsing tool arguments|running the tool\. .{0,60}Invalid JSON input)/,
  ],
  ["masked", /^An error occurred while running the tool\.$/],
  ["no-such-tool", /^(Error: )?Tool ['"][\w.-]+['"] not found\./],
  // Google's ADK
  ["invalid", /^Invoking `[\w.-]+\(\)` failed (as the following mandatory|due to argument validation)/],
  ["no-such-tool", /^Invoking `[\w.-]+\(\)` failed as no tool with that name/],
  // The MCP SDKs
  ["invalid", /^(MCP error -32602: )?(Input validation error: |Invalid arguments for tool )/],
  // An app's own loop
  ["no-such-tool", /^(Error: )?(unknown|(there is )?no such|there is no) (tool|function)\b/i],
  ["other", /^(tool( [\w.-]+)? (failed|error)\b|\w*exception:|traceback \(most recent)/i],
  ["other", /^(\w*error\b( executing tool|:)|an error occurred)|\n\nFix the errors and try again\.$/i],
];

const isPydanticDetail = (item: unknown): boolean => isRecord(item) && "loc" in item && "msg" in item;

/** How a result says that its call failed, if it does. Words that `isEcho` finds in the call's arguments do not count. */
export function failureIn(
  { text, isError }: CallResult,
  isEcho: (words: string) => boolean,
): Failure | undefined {
  const json = parseJson(text);
  const wrapped = isRecord(json) ? json.error : undefined;
  const said = wrapped || (json ?? text);
  const isMarked = isRecord(json) && (json.status === "error" || json.ok === false || json.success === false);
  const hasFailed = isError || Boolean(wrapped) || isMarked;
  if (hasFailed && Array.isArray(said) && said.some(isPydanticDetail)) return "invalid";
  const fits = ([, form]: (typeof FORMS)[number]): boolean => {
    const [words] = (typeof said === "string" && form.exec(said)) || [];
    return words !== undefined && !isEcho(words);
  };
  return FORMS.find(fits)?.[0] ?? (hasFailed ? "other" : undefined);
}
