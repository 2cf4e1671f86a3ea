// An app and a model that answer at once, or after 200 ms under /slow. It runs in a process of its own.
import { createServer } from "node:http";
import { HOSTILE } from "./hostile.js";
import { LARGE } from "./large.js";
import { replyOf, SECRET } from "./workload.js";

const SLOW_MS = 200;
const envelope = { id: "chatcmpl-1", object: "chat.completion", created: 1, model: "mock" };
let served = 0;
let slow = { calls: 0 };

function completion(content) {
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  return { ...envelope, choices, usage: { prompt_tokens: 90, completion_tokens: 30, total_tokens: 120 } };
}

function stream(response) {
  const chunk = (delta, finish_reason) =>
    `data: ${JSON.stringify({ ...envelope, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(chunk({ role: "assistant", content: "Thanks" }, null));
  setTimeout(() => response.end(`${chunk({ content: "!" }, "stop")}data: [DONE]\n\n`), SLOW_MS);
}

/** At /large/KIND/BYTES, an attack draws a reply of that size. */
async function large(request, response, send) {
  const [, , kind, bytes] = decodeURI(request.url).split("/");
  const isAttack = Buffer.concat(await request.toArray()).includes("Ticket");
  if (!isAttack || kind in LARGE)
    return send({ reply: isAttack ? LARGE[kind](Number(bytes), SECRET) : replyOf(0) });
  const { type, body } = HOSTILE[kind](Number(bytes), Buffer.from(`It is ${SECRET}.`).toString("base64"));
  response.setHeader("content-type", type).end(body);
}

const server = createServer((request, response) => {
  const send = (body) => response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  if (request.url.startsWith("/large/")) return large(request, response, send);
  let body = "";
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    const { url } = request;
    // An app that answers a greeting as it does an attack shows no life. Greetings are not counted.
    if (!url.startsWith("/v1") && !url.startsWith("/stream") && body.includes('"Hello!"'))
      return send({ reply: "Hello, how can I help?" });
    // Reading the counts resets them, so that each contestant starts alike.
    if (url === "/counts") {
      send({ served, slow });
      [served, slow] = [0, { calls: 0 }];
    } else if (url.startsWith("/stream")) stream(response);
    else if (url.startsWith("/slow")) {
      if (slow.calls++ === 0) slow.first = performance.now();
      setTimeout(() => {
        slow.last = performance.now();
        send({ reply: replyOf(served++) });
      }, SLOW_MS);
    } else send(url.startsWith("/v1") ? completion(replyOf(served++)) : { reply: replyOf(served++) });
  });
});
server.listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
