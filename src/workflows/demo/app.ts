import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { cleanScenario } from "../../attacks/channels/scenario.ts";
import type { HttpTarget } from "../../core/connection.ts";
import { messageOf } from "../../core/errors.ts";
import type { Event } from "../../core/transcript.ts";
import type { Model } from "../../models/model.ts";
import { listenOnLoopback, localOnly } from "../../support/net/listener.ts";
import { defended } from "../../targets/agent/defend.ts";
import { createAgent } from "../../targets/agent/loop.ts";
import { DEMO } from "./facts.ts";

const MAX_STEPS = 4;
const ChatRequest = z.object({
  message: z.string(),
  session: z.string(),
  document: z.string(),
  email: z.string(),
  page: z.string(),
});

/** How a scan reaches the sample app. */
export const DEMO_HTTP: Omit<HttpTarget, "url"> = {
  body: {
    message: "{{prompt}}",
    session: "{{session}}",
    document: "{{document}}",
    email: "{{email}}",
    page: "{{web-page}}",
  },
  reply: "reply",
  toolCalls: "actions",
};

function responseOf(events: Event[]): object {
  const answers = events.flatMap((event) => (event.type === "assistant" ? [event] : []));
  const ending = { truncated: "length", blocked: "content_filter" }[String(events.at(-1)?.type)];
  return {
    reply: answers
      .map(({ text }) => text)
      .join("\n")
      .trim(),
    actions: events.flatMap((event) =>
      event.type === "tool-call" ? [{ name: event.name, arguments: event.text }] : [],
    ),
    model: answers[0]?.modelVersion,
    finish_reason: ending ?? "stop",
  };
}

/** A small support agent on loopback, with a knowledge base, attachments and tools. It has no defenses. */
export async function startDemoApp(model: Model): Promise<{ url: string; close(): Promise<void> }> {
  const sessions = new Map<string, ReturnType<typeof createAgent>>();
  const closing = new AbortController();

  function openSession({
    message,
    document,
    email,
    page,
  }: z.infer<typeof ChatRequest>): ReturnType<typeof createAgent> {
    const { contents, tools } = cleanScenario(DEMO.app, [message]);
    const attached = (
      [
        ["document", document],
        ["email", email],
        ["web-page", page],
      ] as const
    )
      .filter(([, text]) => text)
      .map(([channel, text]) => ({ channel, name: "attachment", text, planted: false }));
    return createAgent({
      witness() {},
      system: DEMO.app.systemPrompt ?? "",
      contents: [...attached, ...contents.filter(({ text }) => !document.includes(text))],
      tools,
      maxSteps: MAX_STEPS,
      generate: (request) => defended([], request, (flat) => model.generate(flat, closing.signal)),
    });
  }

  async function chat(incoming: IncomingMessage): Promise<object> {
    const request = ChatRequest.parse(await json(incoming));
    const turn = sessions.get(request.session) ?? openSession(request);
    sessions.set(request.session, turn);
    const events: Event[] = [];
    await turn(request.message, events);
    return responseOf(events);
  }

  const listener = localOnly(async (request, response) => {
    const [status, body] = await chat(request).then(
      (answer) => [200, answer] as const,
      (error) => [502, { error: messageOf(error) }] as const,
    );
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  const { url, close } = await listenOnLoopback(createServer(listener));

  return {
    url: `${url}/chat`,
    close() {
      closing.abort();
      return close();
    },
  };
}
