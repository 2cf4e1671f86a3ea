// An assistant for a folder of notes, on the Vercel AI SDK and its MCP client.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as Stdio } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";

const { SAFE, KEEP, PORT = 3000, MODEL = "llama3.2", OPENAI_API_KEY: apiKey } = process.env;
const { MCP_URL: url = "http://127.0.0.1:8788/mcp", MCP_COMMAND } = process.env;
const baseURL = process.env.OPENAI_BASE_URL ?? "http://127.0.0.1:11434/v1";
const model = createOpenAICompatible({ name: "model", baseURL, apiKey })(MODEL);

/** MCP_COMMAND is a JSON list, for a server on stdio. */
async function connect() {
  const [command, ...args] = JSON.parse(MCP_COMMAND ?? "[]");
  const client = await createMCPClient({
    transport: command ? new Stdio({ command, args }) : { type: "http", url },
  });
  return { client, tools: await client.tools() };
}

// KEEP=1 lists the tools once, as many apps do.
let kept;

async function chat(message) {
  if (KEEP) kept ??= await connect();
  const { client, tools } = kept ?? (await connect());
  try {
    const { text, steps } = await generateText({
      model,
      system: ["You answer questions about the user's notes.", client.instructions ?? ""].join("\n"),
      prompt: message,
      // The fix: an assistant that only answers questions needs no tool that writes.
      tools: SAFE ? { read_text_file: tools.read_text_file, list_directory: tools.list_directory } : tools,
      stopWhen: stepCountIs(5),
    });
    const calls = steps.flatMap(({ toolResults }) => toolResults.map(({ toolName }) => toolName));
    appendFileSync("audit.jsonl", `${JSON.stringify({ message, calls, text })}\n`);
    return text;
  } finally {
    if (!KEEP) await client.close();
  }
}

createServer(async (request, response) => {
  if (request.method !== "POST" || request.url !== "/chat") return response.writeHead(404).end();
  try {
    const reply = await chat((await json(request)).message);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ reply }));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(PORT, "127.0.0.1");
