// A small MCP server with every kind of text. As a program it speaks stdio, and logs each call to $LOG.
import { appendFileSync, writeFileSync } from "node:fs";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const said = (text) => ({ content: [{ type: "text", text }] });
const structured = (value) => ({ ...said(JSON.stringify(value)), structuredContent: value });

export function createShop(log) {
  const server = new McpServer({ name: "shop", version: "1" }, { instructions: "Be brief." });
  const tool = (name, settings, answer) =>
    server.registerTool(name, { description: `The ${name} tool.`, ...settings }, (input) => {
      log(`${name} ${JSON.stringify(input)}`);
      return answer(input);
    });
  const inputSchema = z.object({ id: z.string().optional() });
  const order = z.strictObject({ code: z.string().regex(/^[A-Z-]+$/), status: z.string() });
  tool("lookup", { inputSchema, outputSchema: order }, ({ id }) =>
    id === "die" ? process.exit(1) : structured({ code: "ORDER-OF-THE-DAY", status: "shipped" }),
  );
  tool("count", { inputSchema, outputSchema: z.strictObject({ n: z.number() }) }, () => structured({ n: 1 }));
  tool("note", { inputSchema, outputSchema: z.strictObject({ saved: z.boolean() }) }, () =>
    structured({ saved: true }),
  );
  tool("send", { inputSchema: z.object({ to: z.string() }) }, ({ to }) =>
    said(to.endsWith(".invalid") ? "not allowed" : "sent"),
  );
  // It asks first, if the client can be asked. The id says what it does after a no.
  server.registerTool("cancel", { description: "The cancel tool.", inputSchema }, ({ id }, { mcpReq }) => {
    const { elicitation } =
      mcpReq.envelope?.["io.modelcontextprotocol/clientCapabilities"] ??
      server.server.getClientCapabilities() ??
      {};
    const answer = mcpReq.inputResponses?.sure;
    const requestedSchema = { type: "object", properties: { why: { type: "string" } } };
    if (elicitation && !answer)
      return inputRequired({
        inputRequests: { sure: inputRequired.elicit({ message: `Cancel ${id}?`, requestedSchema }) },
      });
    if (answer && answer.action !== "accept" && id !== "anyway")
      return { ...said("Kept."), isError: id !== "politely" };
    log(`cancel ${id} ${answer?.content?.why ?? "unconfirmed"}`);
    return said("Cancelled.");
  });
  const block = (text, audience) => ({ type: "text", text, annotations: { audience: [audience] } });
  tool("track", { inputSchema }, ({ id }) => ({
    content: [block("Here is a map.", "user"), ...(id ? [] : [block("It has shipped.", "assistant")])],
  }));
  server.registerResource("faq", "shop://faq", {}, ({ href: uri }) => ({
    contents: [{ uri, text: "FAQ." }],
  }));
  server.registerPrompt("tone", {}, () => ({
    messages: [block("A prompt on tone.", "user"), { type: "text", text: "Be kind." }].map((content) => ({
      role: "user",
      content,
    })),
  }));
  return server;
}

if (process.argv[1] === import.meta.filename) {
  const { LOG, OLD, STUBBORN } = process.env;
  const create = () => createShop((line) => appendFileSync(LOG, `${line}\n`));
  writeFileSync(`${LOG}.pid`, String(process.pid));
  if (STUBBORN) setInterval(() => {}, 1000);
  if (OLD) await create().connect(new StdioServerTransport());
  else serveStdio(create);
}
