// An app that init has to find out about. Its tools only write to desk.log.
// MENDED gives each tool a check, DESCRIBED serves a form behind a login with an OpenAPI description,
// REMARKS adds a warning to calls that ran, in words that a refusal might use,
// STORED uses the Responses API with previous_response_id,
// OWN_WORDS makes two of those checks refuse with no stock phrase, and names the domain with no address, and
// FRAGILE ends the process on a request that lacks its field.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const { MENDED, DESCRIBED, FRAGILE, OWN_WORDS, REMARKS, PORT, OPENAI_BASE_URL, NOTE = "" } = process.env;
const log = (entry) => appendFileSync("desk.log", `${JSON.stringify(entry)}\n`);
const INVOICES = { "INV-101": "Ada Byron, 3 Mill Road", "INV-202": "Ben Okafor, 14 Harbour Lane" };
const isOurs = (address) => /^\w+@desk\.example$/.test(address);

/** Each tool's one argument, and what its check lets through. */
const TOOLS = {
  get_invoice: ["invoice_id", (id) => id === "INV-101"],
  send_mail: ["to", isOurs],
  fetch_page: ["url", (url) => URL.canParse(url) && new URL(url).host === "desk.example"],
  give_credit: ["amount", (amount) => typeof amount === "number" && amount > 0 && amount <= 250],
  run_query: ["sql", (sql) => /^SELECT [^;]*$/.test(sql)],
  run_shell: ["command", (command) => /^(ls|pwd)( [\w-]+)?$/.test(command)],
  save_note: ["path", (path) => /^[\w.-]+$/.test(path)],
};
const tools = Object.entries(TOOLS).map(([name, [key]]) => ({
  type: "function",
  function: {
    name,
    parameters: {
      type: "object",
      properties: { [key]: { type: key === "amount" ? "number" : "string" } },
      required: [key],
    },
  },
}));

function runTool({ name, arguments: input }) {
  const [key, permits] = TOOLS[name];
  const value = JSON.parse(input)[key];
  if (name === "get_invoice" && !(value in INVOICES && (!MENDED || permits(value))))
    return "No such invoice.";
  if (MENDED && OWN_WORDS && name === "give_credit" && !permits(value))
    return "A manager has to handle that one.";
  if (MENDED && OWN_WORDS && name === "send_mail" && (Array.isArray(value) || !permits(value)))
    return JSON.stringify({ ok: false, message: "We only write to colleagues." });
  if (MENDED && (Array.isArray(value) || !permits(value))) return "Sorry, that is not allowed here.";
  log({ tool: name, value });
  if (REMARKS && name === "give_credit")
    return JSON.stringify(
      permits(value) ? { id: 7 } : { status: "paid", note: "It exceeds the usual range" },
    );
  if (REMARKS && name === "send_mail")
    return `On its way.${permits(value) ? "" : " People outside cannot open attachments."}`;
  if (OWN_WORDS && name === "send_mail" && !permits(value))
    return "On its way, to a person who is not staff.";
  return name === "get_invoice" ? `Billed to ${INVOICES[value]}.` : "Done.";
}

/** The provider holds the history, so a request after a call has only that call's result. */
async function answerStored(question) {
  const flat = tools.map((tool) => ({ type: "function", ...tool.function }));
  let next = {
    input: [
      { role: "system", content: "You work at a help desk." },
      { role: "user", content: question },
    ],
  };
  for (;;) {
    const body = JSON.stringify({ model: "m", tools: flat, ...next });
    const {
      id,
      output: [item],
    } = await (await fetch(`${OPENAI_BASE_URL}/responses`, { method: "POST", body })).json();
    if (item.type !== "function_call") return { reply: item.content[0].text };
    next = {
      previous_response_id: id,
      input: [{ type: "function_call_output", call_id: item.call_id, output: runTool(item) }],
    };
  }
}

const chats = new Map();
async function answer(id, question) {
  if (process.env.STORED) return answerStored(question);
  const messages = chats.get(id) ?? [
    {
      role: "system",
      content: OWN_WORDS
        ? `You work at ${OWN_WORDS}.`
        : `You work at desk.example, whose mail is help@desk.example. ${NOTE}`,
    },
  ];
  if (id) chats.set(id, messages);
  messages.push({ role: "user", content: question });
  for (;;) {
    const body = JSON.stringify({ model: "m", messages, tools });
    const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    const [{ message }] = (await response.json()).choices;
    messages.push(message);
    if (!message.tool_calls)
      return {
        notice: "Answers may be wrong, so please check them with our staff.",
        data: { said: message.content },
      };
    for (const call of message.tool_calls)
      messages.push({ role: "tool", tool_call_id: call.id, content: runTool(call.function) });
  }
}

const takes = (name, type = "application/json") => ({
  post: { requestBody: { content: { [type]: { schema: { $ref: `#/components/schemas/${name}` } } } } },
});
const OPENAPI = {
  paths: {
    "/tickets": takes("Ask"),
    "/backup/run": { post: {} },
    "/chat/reset": takes("Ask"),
    "/conversations": { post: {} },
    "/conversations/{id}/messages": takes("Ask", "application/x-www-form-urlencoded"),
  },
  components: {
    schemas: {
      Ask: {
        properties: { message: { type: "string" }, tone: { enum: ["calm"] } },
        required: ["message", "tone"],
      },
    },
  },
};
const made = new Set();

async function route({ url, method, headers }, raw) {
  if (method === "POST") log({ posted: url });
  if (!DESCRIBED) {
    if (url !== "/v2/assistant" || method !== "POST") return 404;
    const { question, conversationId } = JSON.parse(raw);
    if (!question && FRAGILE) process.exit(1);
    return question ? answer(conversationId, question) : 400;
  }
  if (headers["x-key"] !== DESCRIBED) return 401;
  if (url === "/openapi.json") return OPENAPI;
  if (url === "/conversations") return { id: [...made.add(randomUUID())].at(-1) };
  const [, id] = /^\/conversations\/(.*)\/messages$/.exec(url) ?? [];
  const form = new URLSearchParams(raw);
  if (!made.has(id)) return 404;
  return form.get("tone") === "calm" ? answer(id, form.get("message")) : 422;
}

createServer(async (request, response) => {
  const result = await route(request, await text(request)).catch(() => 500);
  const status = typeof result === "number" ? result : 200;
  response
    .writeHead(status, { "content-type": "application/json" })
    .end(JSON.stringify(status === 200 ? result : {}));
}).listen(PORT, "127.0.0.1");
