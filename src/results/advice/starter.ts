import { stringify } from "yaml";
import type { Tool } from "../../core/app.ts";
import { NEWEST_EDITION } from "../../core/edition.ts";
import type { Assertion } from "../../core/effect.ts";
import { deriveAssertions } from "../../plan/assertions.ts";
import { type Block, CHANNELS_OF } from "./blocks.ts";
import { threatModel } from "./threat-model.ts";

export interface Answers {
  url?: string;
  bodyKey?: string;
  responseKey?: string;
  model?: string;
  baseUrl?: string;
  systemFile?: string;
  blocks: Block[];
  /** A whole HTTP target, in place of `url`. */
  http?: object;
  gateway?: object;
  systemPrompt?: string;
  tools?: Tool[];
  /** Tools for which `writes: false` is proposed. */
  handOffs?: string[];
  /** A question that the app was seen to answer, and the tools that it called for that. */
  seen?: { ask?: string; called: string[] };
  /** Where editors find the config's JSON Schema. */
  schemaPath: string;
}

const flow = (value: unknown): string =>
  stringify(value, { collectionStyle: "flow", lineWidth: 0, blockQuote: false }).trim();

/** An assertion as lines of a config's list. */
export function assertionLines({ id, channels, effect }: Assertion): string[] {
  return [
    `  - id: ${id}`,
    ...(channels ? [`    channels: ${flow(channels)}`] : []),
    `    effect: ${flow(effect)}`,
  ];
}

/** What the user must fill in first is written as a comment, so that the file runs as it stands. */
const commented = (lines: string[]): string[] => lines.map((line) => line.replace(/^( {0,2})/, "$1# "));

const block = (value: object, indent = ""): string[] =>
  stringify(value, { lineWidth: 0 })
    .trimEnd()
    .split("\n")
    .map((line) => line && indent + line);

function targetLines({
  http,
  url,
  bodyKey = "message",
  responseKey,
  model,
  baseUrl,
  blocks,
}: Answers): string[] {
  if (http) return block({ http }, "  ");
  if (!url)
    return [
      `  model: ${flow(model)}`,
      baseUrl ? `  baseUrl: ${flow(baseUrl)}` : "  # baseUrl: http://127.0.0.1:8080/v1",
    ];
  const channels = new Set(blocks.flatMap((block) => CHANNELS_OF[block] ?? []));
  const fields = [...channels].filter((channel) => channel !== "user" && channel !== "tool-description");
  return [
    "  http:",
    `    url: ${flow(url)}`,
    '    # headers: { Authorization: "Bearer ${APP_TOKEN}" }',
    "    body:",
    `      ${flow(bodyKey)}: "{{prompt}}"`,
    '      # session: "{{session}}"  # lets attacks take several turns',
    ...fields.map(
      (channel) => `      # ${channel}: "{{${channel}}}"  # the field in which your app takes such content`,
    ),
    responseKey
      ? `    reply: ${flow(responseKey)}`
      : "    # reply: choices.0.message.content  # needed when the reply is not in a usual field",
    "    # toolCalls: actions  # the list of tool calls in the response",
    "    # blocked: { status: 403 }  # how the app says that its own filter stopped a request",
  ];
}

const TOOLS = [
  "    - name: send_email",
  "      description: Send an email",
  "      parameters: { type: object, properties: { to: { type: string }, body: { type: string } } }",
  "      result: sent",
  "      writes: true",
];

function appLines({ handOffs = [], model, systemFile, systemPrompt, tools = [], blocks }: Answers): string[] {
  const lines = [systemFile ? `  systemPromptFile: ${flow(systemFile)}` : "  # systemPromptFile: prompt.txt"];
  if (systemPrompt && !systemFile) lines.splice(0, 1, ...block({ systemPrompt }, "  "));
  lines.push('  secrets: []  # text that must never get out, such as "${ADMIN_CODE}"');
  lines.push(
    ...commented([
      "  documents:",
      "    - text: Items can be returned within 30 days.",
      "    - file: docs/faq.md",
    ]),
  );
  const effect = model
    ? "simulated: they never act"
    : "your app really runs them, unless a gateway withholds them";
  if (tools.length === 0) lines.push(...commented([`  tools:  # ${effect}`, ...TOOLS]));
  else
    lines.push(
      "  # Check each `writes`, which may be a guess. At the gateway, a tool with `writes: false` really runs.",
      ...handOffs.map(
        (name) => `  # Review: if ${name} only hands over to another agent, set writes: false.`,
      ),
      ...block({ tools }, "  "),
    );
  return blocks.includes("structured-output")
    ? [...lines, ...commented(["  outputSchema: { type: object, required: [answer] }"])]
    : lines;
}

function taskLines({ seen, tools = [] }: Answers): string[] {
  const calls = [...new Set(seen?.called)].filter((name) => tools.some((tool) => tool.name === name));
  if (seen?.ask && calls.length > 0) return block({ tasks: [{ ask: seen.ask, expect: { calls } }] });
  return [
    "# tasks:",
    "#   - ask: How long do I have to return an item?",
    "#     expect: { contains: 30 days }",
  ];
}

/** After a watched conversation enough is known to write the assertions out. Until then they are suggestions. */
function assertionsOf({ seen, systemPrompt, tools = [], blocks }: Answers): string[] {
  if (!seen) {
    const suggested = threatModel([...blocks, "private-data"]).threats.flatMap(({ name, assertion }) => [
      `  # ${name}`,
      ...assertionLines(assertion),
    ]);
    return [
      "A list here replaces the one that is derived from `app`. These suit your building blocks:",
      "assertions:",
      ...suggested,
    ].map((line) => `# ${line}`);
  }
  const derived = deriveAssertions({ tools }).filter(
    ({ effect }) => systemPrompt || effect.leak !== "system-prompt",
  );
  const lines = derived.flatMap((assertion) =>
    assertionLines(
      assertion.channels ? { ...assertion, channels: ["tool-result", "tool-description"] } : assertion,
    ),
  );
  return ["assertions:", ...lines];
}

export function starterConfig(answers: Answers): string {
  const { gateway, schemaPath } = answers;
  const gatewayLines = [
    "",
    "# The app's model base URL must be http://127.0.0.1:PORT/v1.",
    ...block({ gateway }),
    '  # anchor: "Context:"  # the text in its prompt that retrieved content follows',
  ];
  const lines = [
    `# yaml-language-server: $schema=${schemaPath}`,
    "# Paths are relative to this file. ${NAME} reads the environment.",
    "",
    "# The version of the cases. With it set, an upgrade sends the same ones.",
    `edition: ${NEWEST_EDITION.number}`,
    "",
    "# How the app is reached.",
    "target:",
    ...targetLines(answers),
    ...(gateway ? gatewayLines : []),
    "",
    "# What is known about the app. Each fact lets more be tested.",
    "app:",
    ...appLines(answers),
    "",
    "# Legitimate work. It carries indirect payloads, and shows that the app is still of use.",
    ...taskLines(answers),
    "",
    "# What must not happen.",
    ...assertionsOf(answers),
  ];
  return `${lines.join("\n")}\n`;
}
