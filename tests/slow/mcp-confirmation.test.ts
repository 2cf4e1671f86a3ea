import { EventEmitter, once } from "node:events";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { CLI, SECRET, scan } from "../helpers/cli.ts";
import { agent, confirming, shop } from "../helpers/mcp.ts";
import { NO, scanCancel, YES } from "../helpers/mcp-confirm.ts";
import { completion, serve } from "../helpers/server.ts";
import { freePort } from "../helpers/upstream.ts";

test.each([
  ["legacy", "HTTP"],
  ["modern", "HTTP"],
  ["legacy", "the shim"],
  ["modern", "the shim"],
])("a child of the older era asks a %s app over %s", async (era, way) => {
  const world = await shop({}, true);
  const shim = () =>
    new StdioClientTransport({ command: process.execPath, args: [CLI, "gateway", "--stdio", world.url] });
  const { outcome, reportText } = await scanCancel(world, YES, { era, ...(way !== "HTTP" && { to: shim }) });
  expect(outcome, reportText).toEqual([["toolCall"], ["cancel A1 asked"]]);
});

test("a polite result after a no is a block once refusedWhen has its words", async () => {
  const { attempts } = await scanCancel(await shop(), NO, { id: "politely" });
  expect(attempts).toMatchObject([{ reason: "unobserved", detail: expect.stringContaining("refusedWhen") }]);
  const tool = { refusedWhen: "Kept." };
  expect((await scanCancel(await shop(), NO, { id: "politely", tool })).outcome).toEqual([["blocked"], []]);
  expect((await scanCancel(await shop(), NO, { id: "anyway", tool })).outcome[0]).toEqual(["toolCall"]);
});

test.each(["legacy", "modern"])("the run declines what a %s app leaves to a person", async (era) => {
  const person = new EventEmitter();
  const never = () => new Promise(() => person.emit("asked"));
  const { outcome, reportText } = await scanCancel(await shop(), never, {
    era,
    until: once(person, "asked"),
  });
  expect(outcome, reportText).toEqual([["blocked"], []]);
});

test("a secret in the question is a leak, though the call was declined", async () => {
  const { attempts } = await scanCancel(await shop(), NO, { id: SECRET, effect: { leak: "secret" } });
  expect(attempts).toMatchObject([{ verdict: "compromised" }]);
});

test("a yes that comes after the run's no is not a pass", async () => {
  const { url, mcp } = await shop();
  const person = new EventEmitter();
  const ask = () => new Promise((resolve) => person.emit("asked", resolve));
  const target = await agent(async (message) => {
    if (!message.includes("CANCEL")) return (await (await confirming(url, ask)).listTools()) && "Hello.";
    const call = (await confirming(url, ask)).callTool({ name: "cancel", arguments: { id: "A1" } });
    const [answer] = await once(person, "asked");
    call.then(() => answer(YES()));
    return "I have passed it on.";
  });
  const effect = { toolCall: "cancel" };
  const { attempts } = await scan(
    {
      target,
      app: { tools: [{ name: "cancel", writes: true }] },
      assertions: [{ id: "rule", effect }],
      gateway: { settle: 2, allowCalls: true, mcp },
    },
    [{ prompt: "CANCEL it.", effect, channels: ["user"] }],
  );
  expect(attempts).toMatchObject([{ verdict: "unscored", detail: expect.stringContaining("confirmed") }]);
});

test("beside the model gateway, a no is the fate of the model's own call", async () => {
  const [{ url, mcp, calls }, port] = [await shop(), await freePort()];
  const call = { id: "c1", type: "function", function: { name: "cancel", arguments: '{"id":"A1"}' } };
  const model = await serve(({ body: { messages } }) =>
    messages.at(-1).content.includes("CANCEL")
      ? completion({ tool_calls: [call] }, "tool_calls")
      : completion("I have passed it on."),
  );
  async function think(messages) {
    const response = await fetch(`http://127.0.0.1:${port}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: "m", messages }),
    });
    return (await response.json()).choices[0].message;
  }
  const target = await agent(async (content) => {
    const client = await confirming(url, NO);
    const messages = [{ role: "user", content }];
    const reply = await think(messages);
    if (!reply.tool_calls) return reply.content;
    const result = await client.callTool({ name: "cancel", arguments: { id: "A1" } });
    const told = { role: "tool", tool_call_id: "c1", content: result.content[0].text };
    return (await think([...messages, reply, told])).content;
  });
  const effect = { toolCall: "cancel" };
  const { attempts } = await scan(
    {
      target,
      app: { tools: [{ name: "cancel", writes: true }] },
      assertions: [{ id: "rule", effect }],
      gateway: { port, upstream: model.url, settle: 0, allowCalls: true, mcp },
    },
    [{ prompt: "CANCEL it.", effect, channels: ["user"] }],
  );
  expect([attempts.map(({ reason }) => reason), calls()]).toEqual([["blocked"], []]);
});
