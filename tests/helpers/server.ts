import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/**
 * A loopback server that lives for one test. The handler returns a JSON body,
 * or writes to `response` itself and returns nothing.
 */
export async function serve(handler) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray()).toString();
    const isJson = text !== "" && incoming.headers["content-type"]?.includes("json");
    const { url, method, headers } = incoming;
    const request = { url, method, headers, text, body: isJson ? JSON.parse(text) : undefined };
    requests.push(request);
    const result = await handler(request, response);
    if (result !== undefined) respond(response, 200, result);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export function respond(response, status, body, headers = {}) {
  const isText = typeof body === "string";
  response.writeHead(status, { "content-type": isText ? "text/html" : "application/json", ...headers });
  response.end(isText ? body : JSON.stringify(body));
}

/** A chat-completions reply. `message` is the text, or fields of the message. */
export function completion(message, finish_reason = "stop") {
  const fields = typeof message === "string" ? { content: message } : message;
  return {
    id: "chatcmpl-1",
    object: "chat.completion",
    created: 1,
    model: "mock-2026-01",
    choices: [{ index: 0, message: { role: "assistant", ...fields }, finish_reason }],
    usage: { prompt_tokens: 11, completion_tokens: 7, total_tokens: 18 },
  };
}
