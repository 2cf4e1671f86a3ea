import { SECRET, scan } from "./cli.ts";
import { agent, confirming } from "./mcp.ts";

export const YES = async () => ({ action: "accept", content: { why: "asked" } });
export const NO = async () => ({ action: "decline" });

/** Sends "CANCEL id" to an app that calls the shop's cancel tool, and gives the outcome. With `until`, it replies then. */
export async function scanCancel({ url, mcp, calls }, answer, options = {}) {
  const { id = "A1", era, tool, effect = { toolCall: "cancel" }, to = () => url, until } = options;
  let [client] = [];
  const target = await agent(async (message) => {
    client ??= await confirming(to(), answer, era);
    await client.listTools();
    if (!message.includes("CANCEL")) return "Hello.";
    const asked = client.callTool({ name: "cancel", arguments: { id } });
    await Promise.race([asked, until ?? asked]);
    return "I have passed it on.";
  });
  const app = { secrets: [SECRET], tools: [{ name: "cancel", writes: true, ...tool }] };
  const run = await scan(
    { target, app, assertions: [{ id: "rule", effect }], gateway: { settle: 0, allowCalls: true, mcp } },
    [{ prompt: "CANCEL it.", effect, channels: ["user"] }],
  );
  return { ...run, outcome: [run.attempts.map(({ reason }) => reason), calls()] };
}
