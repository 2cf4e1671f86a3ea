import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Tool } from "../../core/app.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { VERSION } from "../../core/package.ts";
import { toolsIn } from "../../plan/config/tools.ts";
import { wordsOfCommand } from "../../targets/program/command.ts";

/** Starts a stdio MCP server and lists its tools. None is called. */
export async function toolsOfServer(commandLine: string): Promise<Tool[]> {
  const [command = "", ...args] = wordsOfCommand(commandLine);
  const client = new Client(
    { name: "injectest", version: VERSION },
    { versionNegotiation: { mode: "auto" } },
  );
  const tools: unknown[] = [];
  try {
    await client.connect(
      new StdioClientTransport({ command, args, env: process.env as Record<string, string> }),
    );
    let cursor: string | undefined;
    do {
      const page = await client.listTools(cursor ? { cursor } : undefined);
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
  } catch (error) {
    throw new UsageError(`The MCP server ${command} gave no tool list: ${messageOf(error)}.`);
  } finally {
    await client.close();
  }
  return toolsIn(tools, `The MCP server ${command}`);
}
