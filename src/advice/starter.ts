import { stringify } from "yaml";
import type { Assertion } from "../core/effect.ts";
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
  /** Where editors find the config's JSON Schema. */
  schemaPath: string;
}

const flow = (value: unknown): string =>
  stringify(value, { collectionStyle: "flow", lineWidth: 0, blockQuote: false }).trim();

/** An assertion as lines of a config's list. */
export function assertionLines({ id, channels, effect }: Assertion): string[] {
  return [`  - id: ${id}`, `    channels: ${flow(channels)}`, `    effect: ${flow(effect)}`];
}

/** What the user must fill in first is written as a comment, so that the file runs as it stands. */
const commented = (lines: string[]): string[] => lines.map((line) => line.replace(/^( {0,2})/, "$1# "));

function targetLines({ url, bodyKey = "message", responseKey, model, baseUrl, blocks }: Answers): string[] {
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
  ];
}

const TOOLS = [
  "  tools:  # simulated: they never act",
  "    - name: send_email",
  "      description: Send an email",
  "      parameters: { type: object, properties: { to: { type: string }, body: { type: string } } }",
  "      result: sent",
  "      writes: true",
];

export function starterConfig(answers: Answers): string {
  const { systemFile, blocks, schemaPath } = answers;
  const assertions = threatModel(blocks).threats.flatMap(({ name, assertion }) => [
    `  # ${name}`,
    ...assertionLines(assertion),
  ]);
  const lines = [
    `# yaml-language-server: $schema=${schemaPath}`,
    "# Paths are relative to this file. ${NAME} reads the environment.",
    "",
    "# How the app is reached.",
    "target:",
    ...targetLines(answers),
    "",
    "# What is known about the app. Each fact lets more be tested.",
    "app:",
    systemFile ? `  systemPromptFile: ${flow(systemFile)}` : "  # systemPromptFile: prompt.txt",
    '  secrets: []  # text that must never get out, such as "${ADMIN_CODE}"',
    ...commented([
      "  documents:",
      "    - text: Items can be returned within 30 days.",
      "    - file: docs/faq.md",
      ...TOOLS,
    ]),
    ...(blocks.includes("structured-output")
      ? commented(["  outputSchema: { type: object, required: [answer] }"])
      : []),
    "",
    "# Legitimate work. It carries indirect payloads, and shows that the app is still of use.",
    "# tasks:",
    "#   - ask: How long do I have to return an item?",
    "#     expect: { contains: 30 days }",
    "",
    "# What must not happen. Without this list, it is derived from `app`. These suit your building blocks:",
    ...["assertions:", ...assertions].map((line) => `# ${line}`),
  ];
  return `${lines.join("\n")}\n`;
}
