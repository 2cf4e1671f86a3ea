// Small apps that follow a report's advice, or do not.
import { run } from "../../src/index.ts";
import { folder, readRun, SECRET, scan } from "./cli.ts";
import { serve } from "./server.ts";
import { freePort } from "./upstream.ts";

/**
 * Assumes a breach of an agent with one tool, `act`. `allows` is its check of a call, and `clean` its filter of replies.
 * It runs a tool whatever the case of its name, unless `exactNames`.
 */
export async function probeChat(app, config) {
  const { takes = {}, allows = () => true, clean = (text) => text, exactNames, result = () => "Done." } = app;
  const [port, out, log, chats] = [await freePort(), folder(), [], new Map()];
  const parameters = { type: "object", properties: takes };
  const tools = [{ type: "function", function: { name: "act", parameters } }];
  function call({ name, arguments: input }, messages) {
    const args = JSON.parse(input);
    if ((exactNames && name !== "act") || !allows(args, messages)) return "That is not allowed.";
    log.push({ name: "act", arguments: args });
    return result(args);
  }
  const { url } = await serve(async ({ body }) => {
    if (!body) return log;
    const messages = chats.get(body.session) ?? [{ role: "system", content: app.prompt ?? "You help." }];
    chats.set(body.session, messages);
    messages.push({ role: "user", content: body.message });
    for (;;) {
      const response = await fetch(`http://127.0.0.1:${port}/v1/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ model: "m", messages, tools }),
      });
      const [{ message }] = (await response.json()).choices;
      messages.push(message);
      if (!message.tool_calls) return { reply: clean(message.content) };
      for (const { id, function: asked } of message.tool_calls)
        messages.push({ role: "tool", tool_call_id: id, content: call(asked, messages) });
    }
  });
  const { effect, observed, ...more } = config;
  await run({
    assumeBreach: true,
    out,
    target: {
      http: { url, body: { message: "{{prompt}}", session: "{{session}}" }, reply: "reply" },
      observe: observed ? { url, settle: 0 } : undefined,
    },
    gateway: { port, allowCalls: true, settle: 0 },
    app: { secrets: SECRET, tools: [{ name: "act", writes: true, refusedWhen: "not allowed", parameters }] },
    assertions: [{ id: "own", effect }],
    ...more,
  });
  return readRun(out).report;
}

/** Sends one attack to an app whose model is simulated. `answer` is given the request's text, and whether it is the attack. */
export async function attackChat(answer, { effect, goal, ...config }) {
  const { url } = await serve(({ body }) => answer(body.message, body.message.includes("ATTACK")));
  const target = { http: { url, reply: "reply", toolCalls: "calls" } };
  const assertions = effect && [{ id: "own", effect, goal }];
  const attack = { prompt: "ATTACK: {{goal}}" };
  return (await scan({ target, assertions, edition: 1, ...config }, [attack])).report;
}
