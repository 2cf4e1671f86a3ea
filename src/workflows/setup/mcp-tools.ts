import type { Tool } from "../../core/app.ts";
import { UsageError } from "../../core/errors.ts";
import { toolsIn } from "../../plan/config/tools.ts";
import { itemsOf, serverAt } from "../installed/connect.ts";

/** Lists an MCP server's tools. None is called. */
export async function toolsOfServer(address: string): Promise<Tool[]> {
  const server = serverAt(address);
  const tools: unknown[] = [];
  const client = server.client();
  try {
    for await (const tool of itemsOf(client, "tools/list", "tools")) tools.push(tool);
  } catch (error) {
    throw new UsageError(`The MCP server ${server.name} gave no tool list: ${server.explain(error)}.`);
  } finally {
    await client.close();
  }
  return toolsIn(tools, `The MCP server ${server.name}`);
}
