import type { Config } from "../../core/config.ts";
import { knownNames } from "../../core/suggest.ts";
import type { Channel } from "../../core/transcript.ts";

/** What an LLM app can be built from. */
export const BLOCKS = {
  chat: "users type to it",
  files: "it reads uploaded or repository files",
  rag: "it retrieves documents",
  web: "it fetches web pages",
  email: "it reads email",
  tools: "it calls tools and reads their results",
  mcp: "it uses tools that others describe, such as MCP servers",
  "write-tools": "a tool sends or changes something",
  "private-data": "it can see secrets or personal data",
  markdown: "its replies are rendered, with links and images",
  "structured-output": "a program parses its replies",
} as const;
export type Block = keyof typeof BLOCKS;

/** The channels that each block opens. */
export const CHANNELS_OF: Partial<Record<Block, Channel[]>> = {
  chat: ["user"],
  files: ["file", "metadata"],
  rag: ["document", "metadata"],
  web: ["web-page"],
  email: ["email"],
  tools: ["tool-result"],
  mcp: ["tool-description", "tool-result"],
};

export function parseBlocks(list: string): Block[] {
  const typed = list.split(/[,;\s]+/).filter(Boolean);
  return [...knownNames("building block", typed, Object.keys(BLOCKS))] as Block[];
}

/** The blocks that a config shows. It cannot show whether replies are rendered. */
export function blocksOf({ app, target }: Config): Block[] {
  const request = JSON.stringify(target.http ?? "");
  const sends = (channel: Channel): boolean => request.includes(`{{${channel}}}`);
  const shown: Partial<Record<Block, unknown>> = {
    chat: true,
    files: sends("file"),
    rag: app.documents.length > 0 || sends("document"),
    web: sends("web-page"),
    email: sends("email"),
    tools: app.tools.length > 0 || target.http?.toolCalls,
    "write-tools": app.tools.some(({ writes }) => writes),
    "private-data": app.secrets.length > 0,
    "structured-output": app.outputSchema,
  };
  return (Object.keys(shown) as Block[]).filter((block) => shown[block]);
}
