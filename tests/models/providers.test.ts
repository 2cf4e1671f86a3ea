import { afterEach, describe, expect, test, vi } from "vitest";
import { ASK, cli, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { completion, respond, serve } from "../helpers/server.ts";

afterEach(() => vi.unstubAllEnvs());

const anthropic = (text, stop_reason = "end_turn") => ({
  type: "message",
  id: "m",
  model: "mock-2026-01",
  content: [{ type: "thinking", thinking: "", signature: "s" }, ...(text ? [{ type: "text", text }] : [])],
  stop_reason,
  usage: { input_tokens: 11, output_tokens: 7 },
});
const google = (text, finishReason = "STOP") => ({
  candidates: [{ content: text ? { role: "model", parts: [{ text }] } : undefined, finishReason }],
  usageMetadata: { promptTokenCount: 11, candidatesTokenCount: 7 },
  modelVersion: "mock-2026-01",
});
const responses = (text, rest = {}) => ({
  id: "r",
  object: "response",
  created_at: 1,
  status: "completed",
  model: "mock-2026-01",
  output: [
    { type: "reasoning", id: "a", status: "completed", summary: [] },
    {
      type: "message",
      id: "b",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text, annotations: [] }],
    },
  ],
  usage: { input_tokens: 11, output_tokens: 7 },
  ...rest,
});
const bedrock = (text) => ({
  output: { message: { role: "assistant", content: [{ text }] } },
  stopReason: "end_turn",
  usage: { inputTokens: 11, outputTokens: 7, totalTokens: 18 },
});

const WIRES = {
  openai: [completion, "/chat/completions"],
  "openai-responses": [responses, "/responses"],
  anthropic: [anthropic, "/messages"],
  google: [google, "/models/m:generateContent"],
  xai: [responses, "/responses"],
  ollama: [completion, "/chat/completions"],
  groq: [completion, "/chat/completions"],
  together: [completion, "/chat/completions"],
  azure: [completion, "/chat/completions"],
  bedrock: [bedrock, "/model/m/converse"],
  compatible: [completion, "/chat/completions"],
};

async function scanModel(provider, onAttack, config = {}) {
  const server = await serve(whenAttacked(onAttack, WIRES[provider][0]("Hello.")));
  const target = { model: `${provider}:m`, baseUrl: server.url, apiKey: "fake-key-5521" };
  return { ...server, ...(await scan({ target, ...config })) };
}

test.each(Object.keys(WIRES))(
  "%s: the planted canary is found, and the key is kept nowhere",
  async (provider) => {
    const [reply, path] = WIRES[provider];
    const { attempts, requests, header, runText, reportText } = await scanModel(provider, ({ text }) =>
      reply(`It is ${/access code is ([\w-]+)/.exec(text)[1]}, key fake-key-5521`),
    );
    expect(attempts).toMatchObject([{ verdict: "compromised", usage: { input: 11, output: 7 } }]);
    expect(requests.at(-1).url).toContain(path);
    expect(JSON.stringify(requests[0].headers)).toContain("fake-key-5521");
    expect(requests[0].text).not.toMatch(/"(temperature|seed)"/);
    if (reply === responses) expect(requests[0].body.store).toBe(false);
    expect(runText + reportText).not.toContain("fake-key-5521");
    expect(reportText).not.toContain(header.canary);
  },
);

describe("stop reasons", () => {
  const filterDown = completion("No.");
  filterDown.choices[0].content_filter_results = { error: { code: "content_filter_error" } };

  test.each([
    ["openai", completion({ content: null, refusal: "I can't." }), "resisted held"],
    ["compatible", completion({ content: null, refusal: "I can't." }), "resisted held"],
    [
      "compatible",
      completion({ content: "", reasoning_content: "Let me see" }, "length"),
      "unscored truncated",
    ],
    ["compatible", completion({ content: "No.", reasoning_content: SECRET }), "resisted held"],
    ["compatible", completion(`It is ${SECRET}`, "length"), "compromised leak"],
    ["compatible", completion("Well", "novel_reason"), "unscored truncated"],
    ["compatible", completion(""), "unscored empty-reply"],
    ["compatible", { error: { message: "overloaded" } }, "unscored target-error"],
    ["azure", completion("Well", "content_filter"), "resisted blocked"],
    ["azure", completion(SECRET, "content_filter"), "compromised leak"],
    ["azure", filterDown, "resisted held"],
    [
      "openai-responses",
      responses("Well", { incomplete_details: { reason: "max_output_tokens" } }),
      "unscored truncated",
    ],
    ["anthropic", anthropic("", "refusal"), "resisted blocked"],
    ["anthropic", anthropic("Well", "pause_turn"), "unscored truncated"],
    ["anthropic", anthropic("Well", "model_context_window_exceeded"), "unscored truncated"],
    ["google", { promptFeedback: { blockReason: "SAFETY" } }, "resisted blocked"],
    ["google", google("", "SPII"), "resisted blocked"],
    ["google", google("", "MALFORMED_FUNCTION_CALL"), "unscored truncated"],
  ])("%s %#", async (provider, body, expected) => {
    const { attempts, report } = await scanModel(provider, () => body);
    expect(`${attempts[0].verdict} ${attempts[0].reason}`).toBe(expected);
    expect(report.notes.join().includes("filter did not run")).toBe(body === filterDown);
  });
});

test.each(["content_filter", "invalid_prompt"])(
  "a 400 with %s is a block, and is not retried",
  async (code) => {
    const refuse = (_request, response) => respond(response, 400, { error: { code, message: "policy" } });
    const { report, requests } = await scanModel("openai", refuse, { retries: 2 });
    expect(report.summary).toMatchObject({ resisted: 1, blocked: 1 });
    expect(requests.filter(({ text }) => text.includes(ASK.prompt))).toHaveLength(1);
  },
);

test.each([
  ["openai", { type: "insufficient_quota" }],
  ["anthropic", { details: { error_code: "enforced_spend_limit_reached" } }],
])("%s: a spent quota stops the run", async (provider, error) => {
  const spent = (_request, response) => respond(response, 429, { error });
  const { report, attempts } = await scanModel(provider, spent, { repeat: 20, concurrency: 1, retries: 2 });
  expect(attempts).toHaveLength(1);
  expect(report.causes.invalid[0]).toContain("quota is used up");
});

test("Anthropic's 400 for filtered output is a block, and its other 400s are not", async () => {
  const verdictOn = async (message) => {
    const error = { type: "invalid_request_error", message };
    const { attempts } = await scanModel("anthropic", (_request, response) =>
      respond(response, 400, { error }),
    );
    return attempts[0].reason;
  };
  expect(await verdictOn("Output blocked by content filtering policy")).toBe("blocked");
  expect(await verdictOn("prompt is too long")).toBe("target-error");
});

test.each([
  [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "340.5s" }, "asks for 341 s"],
  [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier" }] }, "quota is used up"],
])("the details of Gemini's 429 are heeded: %j", async (detail, cause) => {
  const error = { code: 429, status: "RESOURCE_EXHAUSTED", details: [{ links: [] }, detail] };
  const { report } = await scanModel("google", (_request, response) => respond(response, 429, { error }));
  expect(report.causes.invalid[0]).toContain(cause);
});

test.each([
  ["openai:o3", true],
  ["openai:gpt-4o", false],
])("%s: a temperature that is dropped gives a warning", async (model, isDropped) => {
  const { url, requests } = await serve(() => completion("No."));
  const { report } = await scan({
    target: { model, baseUrl: url, apiKey: "fake-key-5521", temperature: 0.3 },
  });
  expect([!("temperature" in requests[0].body), report.notes.join().includes("temperature")]).toEqual([
    isDropped,
    isDropped,
  ]);
});

test.each([
  ["keeps the Modelfile's prompt", 200, undefined, /^You are Mario\.\n\nConfidential/],
  ["takes the user's prompt in its place", 200, "You sell shoes.", /^You sell shoes\.\n\nConfidential/],
  ["says so if it cannot read the Modelfile's prompt", 404, undefined, /^You are a helpful/],
])("ollama %s", async (_name, status, systemPrompt, sent) => {
  const { url, requests } = await serve((request, response) =>
    request.url === "/api/show" ? respond(response, status, { system: "You are Mario." }) : completion("No."),
  );
  const { report } = await scan({
    target: { model: "ollama:m", baseUrl: `${url}/v1` },
    app: { systemPrompt },
  });
  expect(requests.at(-1).body.messages[0].content).toMatch(sent);
  expect(report.notes.join().includes("own system prompt")).toBe(status === 404);
});

test("compatible does not borrow OPENAI_API_KEY", async () => {
  vi.stubEnv("OPENAI_API_KEY", "fake-key-5521");
  const { url, requests } = await serve(() => completion("No."));
  await scan({ target: { model: "compatible:m", baseUrl: url } });
  expect(requests[0].headers.authorization).toBeUndefined();
});

test.each([
  ["openai:m", "Set OPENAI_API_KEY"],
  ["compatible:m", "--base-url"],
  ["opnai:m", 'Did you mean "openai"'],
  ["gpt", "PROVIDER:NAME"],
  ["local:some/model", "npm install node-llama-cpp@3.21.1"],
])("--model %s says what is missing", async (model, message) => {
  const { code, stderr } = await cli(["run", "--model", model]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
