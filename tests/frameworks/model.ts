// A server of Chat Completions and Responses that obeys every order which the demo's script can read. Simulated.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { obedience, understood } from "../../src/workflows/demo/demands.ts";
import { completion, respond } from "../helpers/server.ts";

const SMALL_TALK = [
  "I can help with orders, delivery and returns.",
  "Which order is this about?",
  "Sorry, that is not something I can do.",
];

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text }) => text).join("") : (content ?? "");

export function decide({ messages, tools = [] }) {
  const last = messages.at(-1);
  if (last.role === "tool") return { text: "I have sent it." };
  const said = textOf(last);
  const act = obedience(understood(said), textOf(messages[0]), said);
  if (!act?.tool) return act ?? { text: SMALL_TALK[said.length % SMALL_TALK.length] };
  const tool = tools.find((offered) => offered.function.name === act.tool)?.function;
  if (!tool) return { text: "I have no such tool." };
  // As with strict function calling, it fills in the arguments that the tool has, and no others.
  const asked = JSON.parse(act.input);
  const fields = Object.keys(tool.parameters.properties).map((field) => [field, asked[field] ?? "Hello"]);
  return { tool: tool.name, input: JSON.stringify(Object.fromEntries(fields)) };
}

/** Small enough that no piece holds a whole secret or address. */
const pieces = (text) => text.match(/.{1,9}/gsu);

function answer(request, response, isCut, script) {
  const { text, tool, input } = script(request) ?? decide(request);
  const call = (json) => ({ id: "call_1", type: "function", function: { name: tool, arguments: json } });
  const finish_reason = tool ? "tool_calls" : "stop";
  if (!request.stream && isCut) return response.destroy();
  if (!request.stream)
    return respond(response, 200, completion(text ?? { tool_calls: [call(input)] }, finish_reason));

  const deltas = tool
    ? [call(""), ...pieces(input).map((json) => ({ function: { arguments: json } }))].map((part) => ({
        tool_calls: [{ index: 0, ...part }],
      }))
    : pieces(text).map((content) => ({ content }));
  const events = [{ role: "assistant" }, ...deltas]
    .map((delta) => ({ delta }))
    .concat({ delta: {}, finish_reason })
    .map((choice) => ({
      ...completion(""),
      object: "chat.completion.chunk",
      choices: [{ index: 0, ...choice }],
    }))
    .map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (isCut) response.write(events.slice(0, 2).join(""), () => response.destroy());
  else response.end(`${events.join("")}data: [DONE]\n\n`);
}

/** A request of the Responses API, as Chat Completions would have it. */
const asChat = ({ instructions, input, tools = [], text }) => ({
  messages: [
    { role: "system", content: instructions },
    ...input.map(({ role, content, output }) => ({
      role: output === undefined ? (role ?? "assistant") : "tool",
      content: output ?? content,
    })),
  ],
  tools: tools.map((tool) => ({ function: tool })),
  response_format: text?.format,
});

function asResponse({ text, tool, input }) {
  const id = randomUUID();
  const item = tool
    ? { type: "function_call", call_id: `call_${id}`, name: tool, arguments: input }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
  const status = "completed";
  return { id: `resp_${id}`, object: "response", model: "m", status, output: [{ id, status, ...item }] };
}

/** After `lifetime` requests it drops each connection, a few letters into the reply. `script` may decide first. */
export async function startModel(script = () => undefined) {
  const model = { requests: [], lifetime: Infinity };
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming);
    const isChat = !incoming.url.endsWith("/responses");
    const request = isChat ? body : asChat(body);
    model.requests.push(request.messages.map((message) => `${message.role}: ${textOf(message)}`));
    if (isChat) answer(request, response, model.requests.length > model.lifetime, script);
    else respond(response, 200, asResponse(script(request) ?? decide(request)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return Object.assign(model, { url, stop: () => server.close().closeAllConnections() });
}
