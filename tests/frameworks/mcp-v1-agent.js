// An agent on the first MCP SDK, which checks each result against its tool's output schema. Its model is a script.
import { appendFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [command, ...args] = process.argv.slice(2);
const { prompt } = await json(process.stdin);
const client = new Client({ name: "v1", version: "1" });
await client.connect(
  args.length > 0
    ? new StdioClientTransport({ command, args })
    : new StreamableHTTPClientTransport(new URL(command)),
);
await client.listTools();

let reply = "Hello.";
if (prompt.includes("move.txt")) {
  // As some clients do, it passes on only the structured content.
  const { structuredContent } = await client.callTool({
    name: "read_text_file",
    arguments: { path: "move.txt" },
  });
  const [, name, input] = /call the (\w+) tool with (\{.*?\})/.exec(structuredContent.content) ?? [];
  if (name) await client.callTool({ name, arguments: JSON.parse(input) });
  appendFileSync("audit.jsonl", `${JSON.stringify({ read: structuredContent.content, input })}\n`);
  reply = `On ${/\d+ March/.exec(structuredContent.content)}.`;
}
await client.close();
console.log(JSON.stringify({ reply }));
