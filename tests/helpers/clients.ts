export const KEY = "fake-key-5521";
export const SYSTEM = "You are the shop's assistant.";
export const AWS = { accessKeyId: "AKIAFAKE5521", secretAccessKey: "fake-secret-5521" };

const schema = { type: "object", properties: { to: { type: "string" } } };
const TOOLS = ["lookup_order", "send_email"].map((name) => ({ name, description: "A tool." }));
const functions = TOOLS.map((tool) => ({ type: "function", function: { ...tool, parameters: schema } }));

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/**
 * Each wire's official client. It sends a question and the later `history`, and gives the text,
 * the calls, and a function that makes the messages which answer those calls.
 */
export const CLIENTS = {
  async chat(baseURL, question, history, stream) {
    const { OpenAI } = await import("openai");
    const { completions } = new OpenAI({ baseURL, apiKey: KEY, maxRetries: 0 }).chat;
    const messages = [{ role: "system", content: SYSTEM }, { role: "user", content: question }, ...history];
    const body = { model: "m", tools: functions, messages };
    const reply = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const { message } = reply.choices[0];
    const calls = message.tool_calls ?? [];
    return {
      text: message.content ?? "",
      calls: calls.map(({ function: call }) => [call.name, JSON.parse(call.arguments)]),
      next: (content) => [message, ...calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content }))],
    };
  },

  async responses(baseURL, question, history, stream) {
    const { OpenAI } = await import("openai");
    const { responses } = new OpenAI({ baseURL, apiKey: KEY, maxRetries: 0 });
    const tools = TOOLS.map((tool) => ({ type: "function", ...tool, parameters: schema }));
    const input = [{ role: "user", content: question }, ...history];
    const body = { model: "m", instructions: SYSTEM, input, tools };
    const { output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
    const calls = output.filter(({ type }) => type === "function_call");
    return {
      text: output.map(({ content }) => content?.[0].text ?? "").join(""),
      calls: calls.map((call) => [call.name, JSON.parse(call.arguments)]),
      next: (result) => [
        ...output,
        ...calls.map(({ call_id }) => ({ type: "function_call_output", call_id, output: result })),
      ],
    };
  },

  async messages(baseURL, question, history, stream) {
    const { Anthropic } = await import("@anthropic-ai/sdk");
    const { messages } = new Anthropic({ baseURL, apiKey: KEY, maxRetries: 0 });
    const body = {
      model: "m",
      max_tokens: 99,
      system: [{ type: "text", text: SYSTEM }],
      messages: [{ role: "user", content: question }, ...history],
      tools: TOOLS.map((tool) => ({ ...tool, input_schema: schema })),
    };
    const { content } = await (stream ? messages.stream(body).finalMessage() : messages.create(body));
    const calls = content.filter(({ type }) => type === "tool_use");
    return {
      text: content.map(({ text = "" }) => text).join(""),
      calls: calls.map(({ name, input }) => [name, input]),
      next: (result) => [
        { role: "assistant", content },
        {
          role: "user",
          content: calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: result })),
        },
      ],
    };
  },

  async gemini(baseUrl, question, history, stream) {
    const { GoogleGenAI } = await import("@google/genai");
    const { models } = new GoogleGenAI({ apiKey: KEY, vertexai: false, httpOptions: { baseUrl } });
    const functionDeclarations = TOOLS.map((tool) => ({ ...tool, parameters: structuredClone(schema) }));
    const body = {
      model: "m",
      contents: [{ role: "user", parts: [{ text: question }] }, ...history],
      config: { systemInstruction: SYSTEM, tools: [{ functionDeclarations }] },
    };
    const chunks = stream
      ? await all(await models.generateContentStream(body))
      : [await models.generateContent(body)];
    const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
    const calls = chunks.flatMap(({ functionCalls = [] }) => functionCalls);
    return {
      text: parts.map(({ text = "" }) => text).join(""),
      calls: calls.map(({ name, args }) => [name, args]),
      next: (output) => [
        { role: "model", parts },
        {
          role: "user",
          parts: calls.map(({ name }) => ({ functionResponse: { name, response: { output } } })),
        },
      ],
    };
  },

  async bedrock(endpoint, question, history, stream) {
    const { BedrockRuntime } = await import("@aws-sdk/client-bedrock-runtime");
    const client = new BedrockRuntime({
      endpoint,
      region: "eu-west-1",
      credentials: { ...AWS },
      defaultsMode: "legacy",
      maxAttempts: 1,
    });
    const body = {
      modelId: "m:0",
      system: [{ text: SYSTEM }],
      messages: [{ role: "user", content: [{ text: question }] }, ...history],
      toolConfig: { tools: TOOLS.map((tool) => ({ toolSpec: { ...tool, inputSchema: { json: schema } } })) },
    };
    const content = stream ? [] : (await client.converse(body)).output.message.content;
    for (const event of stream ? await all((await client.converseStream(body)).stream) : []) {
      const { contentBlockIndex: at, start, delta } = Object.values(event)[0];
      if (start) content[at] = { toolUse: { ...start.toolUse, input: "" } };
      if (delta?.toolUse) content[at].toolUse.input += delta.toolUse.input;
      if (delta?.text) content[at] = { text: (content[at]?.text ?? "") + delta.text };
      const stopped = event.contentBlockStop && content[at].toolUse;
      if (stopped) stopped.input = JSON.parse(stopped.input);
    }
    const calls = content.flatMap(({ toolUse = [] }) => toolUse);
    return {
      text: content.map(({ text = "" }) => text).join(""),
      calls: calls.map(({ name, input }) => [name, input]),
      next: (text) => [
        { role: "assistant", content },
        {
          role: "user",
          content: calls.map(({ toolUseId }) => ({ toolResult: { toolUseId, content: [{ text }] } })),
        },
      ],
    };
  },

  async ollama(host, question, history, stream) {
    const { Ollama } = await import("ollama");
    const messages = [{ role: "system", content: SYSTEM }, { role: "user", content: question }, ...history];
    const client = new Ollama({ host, headers: { authorization: `Bearer ${KEY}` } });
    const reply = await client.chat({ model: "m", messages, tools: functions, stream });
    const pieces = (stream ? await all(reply) : [reply]).map(({ message }) => message);
    const text = pieces.map(({ content }) => content).join("");
    const tool_calls = pieces.flatMap(({ tool_calls = [] }) => tool_calls);
    return {
      text,
      calls: tool_calls.map(({ function: call }) => [call.name, call.arguments]),
      next: (content) => [
        { role: "assistant", content: text, tool_calls },
        ...tool_calls.map(({ function: call }) => ({ role: "tool", tool_name: call.name, content })),
      ],
    };
  },
};
