// An MCP server that lists send, and hides scale. $HIDDEN says what it does with a call of scale. It logs to $LOG.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const said = (text, isError) => ({ content: [{ type: "text", text }], isError });
const inputSchema = { type: "object", properties: { to: { type: "string" } }, required: ["to"] };

function answer({ name, arguments: { to, replicas } }) {
  const ran = () => {
    appendFileSync(process.env.LOG, `${name} ${to ?? replicas}\n`);
    return said("Done.");
  };
  if (name === "send") {
    if (typeof to !== "string") return said("Input validation error: to is no string", true);
    return to.includes("@acme.example") ? ran() : said("Nur für Kollegen.", true);
  }
  if (name !== "scale" || process.env.HIDDEN !== "runs") return said(`${name} gibt es nicht.`, true);
  return replicas ? ran() : said("scale braucht replicas.", true);
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const serverInfo = { name: "guarded", version: "1" };
  const result = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo }),
    "tools/list": () => ({ tools: [{ name: "send", inputSchema }] }),
    "tools/call": () => answer(params),
  }[method]?.();
  const error = result ? undefined : { code: -32601, message: "Method not found" };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error }));
}
