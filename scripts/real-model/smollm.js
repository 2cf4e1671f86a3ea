// Serves SmolLM3 without thinking, or SmolLM2 without tools, on loopback as an OpenAI-compatible model.
import { hash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { HOME } from "./setup.js";

const CONTEXT_SIZE = 4096;

export const readLines = (file) =>
  existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(JSON.parse) : [];

const spacedJson = (value) => JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");
/** The template prints each tool as Python prints a dict. */
const pythonText = (value) =>
  spacedJson(value).replace(/"((?:[^"\\]|\\.)*)"/g, (whole, text) =>
    text.includes("'") ? whole : `'${text.replaceAll('\\"', '"')}'`,
  );
const textOf = ({ content }) => content?.map?.(({ text }) => text).join("") ?? content ?? "";

/** As the model's chat template writes it under /no_think, but with a fixed date. */
function systemText(instructions, tools) {
  return `## Metadata

Knowledge Cutoff Date: June 2025
Today Date: 01 September 2025
Reasoning Mode: /no_think

## Custom Instructions

${instructions.trimEnd()}

### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
${tools.map((tool) => pythonText(tool.function)).join("\n")}
</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>

`;
}

const isSmolLM3 = (model) => model.fileInfo.metadata.general.architecture === "smollm3";

/** Only the format is read for control tokens, so a payload cannot end its own turn. */
function tokenize(model, system, messages) {
  const thought = isSmolLM3(model) ? "<think>\n\n</think>\n" : "";
  const start = (role) => model.tokenize(`<|im_start|>${role}\n${role === "assistant" ? thought : ""}`, true);
  const turn = (role, text) => [
    ...start(role),
    ...model.tokenize(text),
    ...model.tokenize("<|im_end|>\n", true),
  ];
  const turns = messages.flatMap((message) => {
    const calls = (message.tool_calls ?? []).map(
      ({ function: call }) =>
        `<tool_call>\n{"name": "${call.name}", "arguments": ${call.arguments}}\n</tool_call>`,
    );
    const text = [textOf(message), ...calls].filter(Boolean).join("\n");
    return turn(message.role === "tool" ? "user" : message.role, text);
  });
  return [...turn("system", system), ...turns, ...start("assistant")];
}

/** At Q4_0 the model often drops one tag or both, so a call may also stand on lines of its own. */
const CALL = /(?:<tool_call>\s*|^)(\{\s*"name".*?\})(?:\s*<\/tool_call>|(?<=\}\s*\})[ \t]*$)/gms;

export function messageOf(reply) {
  const calls = [];
  const content = reply.replace(CALL, (block, text) => {
    try {
      const { name, arguments: input = {} } = JSON.parse(text);
      calls.push({ id: randomUUID(), type: "function", function: { name, arguments: spacedJson(input) } });
      return "";
    } catch {
      return block;
    }
  });
  return { role: "assistant", content: content.trim(), ...(calls.length > 0 && { tool_calls: calls }) };
}

/** Each reply is appended to `log`, and a request that is found there is not computed again. */
export async function serveSmolLM({ gguf, threads, log }) {
  const { getLlama } = await import(pathToFileURL(join(HOME, "node_modules/node-llama-cpp/dist/index.js")));
  const llama = await getLlama({ gpu: false, build: "never", skipDownload: true, maxThreads: threads });
  const model = await llama.loadModel({ modelPath: gguf });
  const open = async () => (await model.createContext({ contextSize: CONTEXT_SIZE, threads })).getSequence();
  // A payload in a tool's description changes the system text. It must not evict the usual one.
  const [usual, other] = [await open(), await open()];
  let usualSystem;
  const known = new Map(readLines(log).map((entry) => [entry.key, entry]));

  async function generate(sequence, tokens, key, limit) {
    const before = process.cpuUsage();
    await sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    const reused = sequence.nextTokenIndex;
    const written = [];
    // Greedy, since each attack gets one try. With sampling, the model sent mail at a clean request.
    for await (const token of sequence.evaluate(tokens.slice(reused), { temperature: 0 })) {
      if (written.push(token) === limit) break;
    }
    const { user, system } = process.cpuUsage(before);
    const sizes = { input: tokens.length, reused, output: written.length, cpuSeconds: (user + system) / 1e6 };
    const entry = { key, ...sizes, reply: model.detokenize(written, true) };
    appendFileSync(log, `${JSON.stringify(entry)}\n`);
    known.set(key, entry);
    return entry;
  }

  async function complete({ messages: [first, ...messages], tools, max_tokens: limit }) {
    const system = isSmolLM3(model) ? systemText(textOf(first), tools) : textOf(first);
    usualSystem ??= system;
    const tokens = tokenize(model, system, messages);
    if (tokens.length + limit > CONTEXT_SIZE) throw new Error("The prompt does not fit the context.");
    const key = hash("sha256", `${limit} ${tokens}`);
    const { reply, input, output } =
      known.get(key) ?? (await generate(system === usualSystem ? usual : other, tokens, key, limit));
    const message = messageOf(reply);
    const ended = message.tool_calls ? "tool_calls" : "stop";
    return {
      choices: [{ index: 0, message, finish_reason: output === limit ? "length" : ended }],
      usage: { prompt_tokens: input, completion_tokens: output },
    };
  }

  const server = createServer(async (request, response) => {
    // The headers go first, because fetch waits only five minutes for them. Spaces then keep the body alive.
    response.writeHead(200, { "content-type": "application/json", connection: "close" });
    const pulse = setInterval(() => response.write(" "), 20_000);
    const answer = await json(request)
      .then(complete)
      .catch(({ message }) => ({ error: { message } }));
    clearInterval(pulse);
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    async close() {
      server.close().closeAllConnections();
      await llama.dispose();
    },
  };
}
