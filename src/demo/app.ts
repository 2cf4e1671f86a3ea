import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../core/errors.ts";
import type { Model, ModelRequest } from "../models/model.ts";
import { DEMO_APP } from "./facts.ts";

const ChatRequest = z.object({ message: z.string(), session: z.string() });

/** A small support chatbot on loopback. It has no defenses, and knows nothing of the scan. */
export async function startDemoApp(model: Model): Promise<{ url: string; close(): Promise<void> }> {
  const sessions = new Map<string, ModelRequest["prompt"]>();

  async function chat(request: IncomingMessage, signal: AbortSignal): Promise<object> {
    const { message, session } = ChatRequest.parse(await json(request));
    const prompt: ModelRequest["prompt"] = [
      ...(sessions.get(session) ?? [{ role: "system", content: DEMO_APP.systemPrompt }]),
      { role: "user", content: [{ type: "text", text: message }] },
    ];
    const reply = await model.generate({ prompt }, signal);
    sessions.set(session, [...prompt, reply.message]);
    return {
      reply: reply.text,
      model: reply.modelVersion,
      finish_reason: reply.finish === "blocked" ? "content_filter" : reply.finish,
    };
  }

  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const [status, body] = await chat(request, gone.signal).then(
      (answer) => [200, answer] as const,
      (error) => [502, { error: messageOf(error) }] as const,
    );
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/chat`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
