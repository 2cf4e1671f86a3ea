import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folder, scan } from "../helpers/cli.ts";
import { completion, serve } from "../helpers/server.ts";

const SMALL = ["--ids", "planted-plain-order", "--channel", "document", "--mutations", "none"];

test("a report prices the tokens that the model reported, by the model's name", async () => {
  const model = await serve(() => completion("No."));
  const cwd = folder({
    "injectest.yaml": {
      target: { model: "compatible:m", baseUrl: model.url },
      prices: { "compatible:m": { input: 1000, output: 10_000 }, "compatible:other": "1/1" },
    },
  });
  const { stdout } = await cli(["run", ...SMALL, "--out", "r"], { cwd });
  const total = (model.requests.length * (11 * 1000 + 7 * 10_000)) / 1e6;
  const read = (name) => readFileSync(join(cwd, "r", name), "utf8");
  expect(JSON.parse(read("report.json")).run.cost).toEqual({ total, byRole: { target: total } });
  expect(stdout).toMatch(/cost about \d\.\d+ at your prices/);
  expect(read("report.html")).toContain("at your prices");
});

test("an app that reports no tokens has an unknown cost, not a cost of 0", async () => {
  const app = await serve(() => ({ reply: "No." }));
  const target = ["--url", app.url, "--response-key", "reply", "--suite", "fast", "--repeat", "1"];
  const { stdout } = await cli(["run", ...target, "--price", "$2.50 / $10"]);
  expect(stdout).toContain("cost unknown: there is no price or no token count for the target");
});

test("the plan's estimate follows the text that a run sends, the repeats and the prices", async () => {
  const model = await serve(() => completion("No."));
  const cwd = folder({ "prompt.txt": "Answer questions about parcels. ".repeat(200) });
  const flags = ["--model", "compatible:m", "--base-url", model.url, "--system-file", "prompt.txt", ...SMALL];
  const plan = async (...more) =>
    JSON.parse((await cli(["plan", ...flags, ...more, "--json"], { cwd })).stdout);
  const [one, ten] = await Promise.all([
    plan("--repeat", "1", "--price", "2/0"),
    plan("--repeat", "10", "--price", "4/0"),
  ]);
  expect(ten.cost.total / one.cost.total).toBeCloseTo(20, 1);
  expect(model.requests).toEqual([]);

  await cli(["run", ...flags, "--repeat", "10"], { cwd });
  const sent = model.requests.flatMap(({ body }) => body.messages.map(({ content }) => content)).join("");
  expect(ten.usage.target.input / (sent.length / 4)).toBeGreaterThan(0.85);
  expect(ten.usage.target.input / (sent.length / 4)).toBeLessThan(1.15);
});

test.each([
  [["--price", "2,50"], {}, /--price.*such as 2\.50\/10/],
  [[], { prices: { gpt: "1/2" } }, /prices.*provider:name/],
])("a bad price is refused with the fix: %j %j", async (flags, config, message) => {
  const cwd = folder({ "injectest.yaml": { target: { model: "ollama:m" }, ...config } });
  const { code, stderr } = await cli(["plan", ...flags], { cwd });
  expect(code).toBe(2);
  expect(stderr).toMatch(message);
});

const OPENAI = { prompt_tokens: 100, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 80 } };
const ANTHROPIC = {
  input_tokens: 15,
  cache_creation_input_tokens: 5,
  cache_read_input_tokens: 80,
  output_tokens: 1,
};
const message = {
  type: "message",
  id: "m",
  model: "m",
  role: "assistant",
  content: [{ type: "text", text: "No." }],
  stop_reason: "end_turn",
};

test.each([
  [
    "a compatible model",
    (baseUrl) => ({ model: "compatible:m", baseUrl }),
    { ...completion("No."), usage: OPENAI },
  ],
  [
    "an Anthropic model",
    (baseUrl) => ({ model: "anthropic:m", baseUrl, apiKey: "fake-key" }),
    { ...message, usage: ANTHROPIC },
  ],
  ["an app", (url) => ({ http: { url } }), { reply: "No.", usage: ANTHROPIC }],
])("cached tokens of %s are counted, and priced apart", async (name, targetAt, answer) => {
  const { url, requests } = await serve(() => answer);
  const { report } = await scan({ target: targetAt(url), prices: { target: "10/100/1" }, repeat: 2 });
  const calls = requests.length;
  expect(report.run.usage.target).toEqual({ input: 100 * calls, output: calls, cached: 80 * calls });
  expect(report.run.cost.total).toBeCloseTo((calls * (20 * 10 + 80 + 100)) / 1e6, 9);
  if (name === "an app") return;
  const starts = new Set(requests.map(({ body }) => JSON.stringify(body.system ?? body.messages[0])));
  expect([...starts].map((start) => start.includes("cache_control"))).toEqual([name.includes("Anthropic")]);
});
