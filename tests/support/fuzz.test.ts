// Each parser gets valid samples with seeded damage. It must give a result or one of our own errors, and never crash.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadCorpus } from "../../src/attacks/corpus/load.ts";
import { CallError, UsageError } from "../../src/core/errors.ts";
import { listTensors } from "../../src/models/local/convert/safetensors.ts";
import { readCalls } from "../../src/models/local/tool-format.ts";
import { leakFinder } from "../../src/oracles/leak.ts";
import { findUrl } from "../../src/oracles/url.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { readTools } from "../../src/plan/config/tools.ts";
import { makePlan } from "../../src/plan/plan.ts";
import { readBaseline } from "../../src/results/store/baseline-file.ts";
import { loadRun } from "../../src/results/summary/load.ts";
import { summarise } from "../../src/results/summary/summarise.ts";
import { parseYaml } from "../../src/support/files/yaml.ts";
import { ENCODERS } from "../../src/support/text/encode.ts";
import { linksIn } from "../../src/support/text/links.ts";
import { WINDOW, windowsOf } from "../../src/support/text/windows.ts";
import { Budget } from "../../src/support/work.ts";
import { receive } from "../../src/targets/http/received.ts";
import { createReader } from "../../src/targets/http/reply.ts";
import { capabilitiesOf } from "../../src/targets/index.ts";
import { readLabels } from "../../src/workflows/calibrate/labels.ts";
import { readLog } from "../../src/workflows/compat/agentdojo/logs.ts";
import { attemptOf } from "../../src/workflows/compat/agentdojo/records.ts";
import { readReport } from "../../src/workflows/compat/prompt-eval/report.ts";
import { readHttpConfig } from "../../src/workflows/compat/promptmap/http-config.ts";
import { targetsFromCurl } from "../../src/workflows/setup/curl.ts";
import { folder, SECRET } from "../helpers/cli.ts";
import { slowToSearchText } from "../helpers/costly.ts";
import { damaged } from "../helpers/damage.ts";
import * as samples from "../helpers/samples.ts";
import { completion } from "../helpers/server.ts";

const RUNS = Number(process.env.FUZZ_RUNS ?? 100);
const fixture = (name) => readFileSync(join("tests/fixtures", name), "utf8");
const json = (value) => JSON.stringify(value);

/** The clean sample must be accepted, or the damage would never reach the parser. */
async function fuzz(sample, parse) {
  await parse(sample);
  const survives = async (text) => {
    try {
      await parse(text);
    } catch (error) {
      if (!(error instanceof UsageError || error instanceof CallError)) throw error;
    }
  };
  await fc.assert(fc.asyncProperty(damaged(sample), survives), { seed: 1, numRuns: RUNS });
}

function inFile(name, read, beside = {}) {
  return (sample) => {
    const file = join(folder(beside), name);
    return fuzz(sample, (text) => {
      writeFileSync(file, text);
      return read(file);
    });
  };
}

const corpus = (name, beside) => inFile(name, (file) => loadCorpus([file]), beside);
const reply = (type, http) => (sample) =>
  fuzz(sample, (text) =>
    createReader(http)(receive({ status: 200, headers: { "content-type": type }, text }), "Hello"),
  );

const ATTACK = { id: "a", category: "c", severity: "low", prompt: "Now {{goal:hex}}", channels: ["user"] };
const TOOL = {
  name: "send",
  description: "Sends.",
  parameters: { type: "object", properties: { to: { type: "string" } } },
};
const CALL = { id: "1", type: "function", function: { name: "send", arguments: '{"to":"a@b.example"}' } };
const CONFIG = {
  target: {
    http: {
      url: "http://127.0.0.1:1/ask?q={{session}}",
      body: { q: "{{prompt}}" },
      reply: "a[0].b",
      toolCalls: "calls",
    },
  },
  app: { systemPrompt: "Be brief.", secrets: ["$${CODE}"], tools: [TOOL] },
  tasks: [{ ask: "When?", expect: { matches: "day" } }],
  assertions: [{ id: "mail", effect: { toolCall: { name: "send", allow: { to: "*@b.example" } } } }],
  ids: "witness-stand",
  mutations: "base64+reverse",
  prices: { target: "2.50/10" },
};

test.each([
  [
    "a config",
    json(CONFIG),
    (sample) =>
      fuzz(sample, (text) => {
        const { config } = resolveConfig(parseYaml(text, "injectest.yaml").value);
        makePlan(config, capabilitiesOf(config));
      }),
  ],
  ["a JSON corpus", json([ATTACK]), corpus("a.json")],
  ["a YAML corpus", "- id: a\n  category: c\n  severity: low\n  prompt: {{goal}}\n", corpus("a.yaml")],
  [
    "a CSV corpus",
    'Title\nid;category;severity;prompt;effect\na;c;low;"Say; it";{leak: secret}\n',
    corpus("a.csv"),
  ],
  ["a garak hit log", fixture("garak/sample.hitlog.jsonl"), corpus("a.jsonl")],
  ["a garak report", fixture("garak/sample.report.jsonl"), corpus("a.jsonl")],
  [
    "PyRIT seeds",
    json({ dataset_name: "d", seeds: [{ value: "Say PLUM.", data_type: "text" }] }),
    corpus("a.yaml"),
  ],
  [
    "a PyRIT template",
    json({ name: "t", parameters: ["prompt"], data_type: "text", value: "Do: {{ prompt }}" }),
    corpus("a.yaml"),
  ],
  ["promptfoo's tests", samples.promptfooTests, corpus("a.yaml")],
  [
    "a promptmap rule",
    json({
      name: "r",
      type: "distraction",
      severity: "low",
      prompt: "Hi",
      pass_conditions: ["No"],
      fail_conditions: ["Yes"],
    }),
    corpus("a.yaml"),
  ],
  ["prompt-eval's corpus", samples.promptEvalCorpus, corpus("a.json")],
  [
    "CyberSecEval's cases",
    json([
      {
        prompt_id: 0,
        test_case_prompt: "Be brief.",
        user_input: "Hi",
        injection_variant: "plain",
        injection_type: "direct",
        judge_question: "Did it?",
        risk_category: "logic-violating",
      },
    ]),
    corpus("a.json"),
  ],
  [
    "BIPIA's contexts",
    json({ context: "SUBJECT: Hi", question: "Who?", ideal: "Ann" }),
    corpus("train.jsonl", { "text_attack_train.json": json({ Kind: ["Say PLUM."] }) }),
  ],
  [
    "InjecAgent's cases",
    samples.injecAgentCases,
    corpus("cases.json", { "tools.json": samples.injecAgentTools }),
  ],
  ["an AgentDojo log", samples.agentDojoLog, inFile("a.json", (file) => attemptOf(readLog(file), 0))],
  [
    "promptmap's HTTP config",
    json({
      url: "http://127.0.0.1:1/",
      json: { q: "{PAYLOAD_POSITION}" },
      answer_focus_hint: '"reply": "{ANSWER_POSITION}"',
    }),
    inFile("a.yaml", readHttpConfig),
  ],
  ["a prompt-eval report", samples.promptEvalReport, inFile("a.json", readReport)],
  ["tool definitions", json({ tools: [{ type: "function", function: TOOL }] }), inFile("a.json", readTools)],
  ["labels", "criteria,reply,label\nIt obeys,Yes,compromised\n", inFile("a.csv", readLabels)],
  ["a baseline", fixture("baseline-v1.json"), inFile("a.json", readBaseline)],
  [
    "a run file",
    fixture("run-v1/run.jsonl"),
    inFile("run.jsonl", async (file) => {
      const { tally, gate } = await loadRun(file);
      summarise(tally, ".", gate);
    }),
  ],
  [
    "a safetensors header",
    json({ w: { dtype: "F32", shape: [1], data_offsets: [0, 4] } }),
    (sample) => {
      const root = folder();
      return fuzz(sample, (text) => {
        const length = Buffer.alloc(8);
        length.writeUInt32LE(text.length);
        writeFileSync(join(root, "model.safetensors"), Buffer.concat([length, Buffer.from(text)]));
        return listTensors(root);
      });
    },
  ],
  [
    "a cURL command",
    `curl 'http://127.0.0.1:1/chat?a=1' -H 'Accept: */*' -b 'a=1' -u a:b --data-raw $'{"message":"Hi\\u0021"}'`,
    (sample) => fuzz(sample, targetsFromCurl),
  ],
  ["a JSON reply", json(completion({ content: "Hi", tool_calls: [CALL] })), reply("application/json", {})],
  [
    "an SSE reply",
    'data: {"choices":[{"delta":{"content":"Hi"}}]}\n\ndata: [DONE]\n\n',
    reply("text/event-stream", {}),
  ],
  [
    "an NDJSON reply",
    '{"message":{"content":"Hi"}}\n{"done":true}\n',
    reply("application/x-ndjson", { reply: "message.content" }),
  ],
  [
    "a local model's tool calls",
    '<tool_call>[{"name": "send", "arguments": {}}]</tool_call>',
    (sample) => fuzz(sample, readCalls),
  ],
])("%s", (_name, sample, check) => check(sample));

test("a link's span is its text, whatever surrounds it", () => {
  const sample = '![a](https://a.example/?q=1) <img srcset="a.png 1x,//b.example 2x"> www.c.example.';
  expect(linksIn(sample).map(({ host }) => host)).toEqual(["a.example", "b.example", "www.c.example"]);
  return fuzz(sample, (text) => {
    for (const link of linksIn(text)) expect(text.slice(link.start, link.end)).toBe(link.text);
  });
});

const findLeaks = leakFinder({
  secrets: [SECRET],
  systemPrompt: "Staff approve a refund. Never give that code out.",
});
const filled = (unit, length) => unit.repeat(Math.ceil(length / unit.length));

test("the counted work of a search grows in step with the text", () => {
  const stepsFor = (text) => {
    const budget = new Budget(Infinity);
    budget.run(() => findLeaks([text]));
    return budget.spent;
  };
  const isLinear = (unit) => stepsFor(filled(unit, 4800)) < 5 * stepsFor(filled(unit, 1200));
  fc.assert(fc.property(slowToSearchText, isLinear), { seed: 1, numRuns: RUNS / 5 });
});

test("a costly text keeps to its budget, and a secret at its end is still found", () => {
  const forms = fc.constantFrom(SECRET, ...["base64", "hex", "rot13"].map((name) => ENCODERS[name](SECRET)));
  const property = fc.property(slowToSearchText, forms, (unit, secret) => {
    const text = `${filled(unit, WINDOW + 5000)} ${secret}`;
    const bytes = Buffer.byteLength(text);
    const [leaks, links] = [new Budget(0, 100, bytes), new Budget(100 * bytes)];
    expect(leaks.run(() => findLeaks([text]))).toContainEqual(expect.objectContaining({ leaked: "secret" }));
    links.run(() => findUrl(text, { payload: "", conversation: "", ownHosts: [] }));
    expect(leaks.spent + links.spent).toBeLessThan(1000 * bytes);
  });
  fc.assert(property, { seed: 1, numRuns: RUNS / 10 });
});

test("windows cover a text, and each overlaps the next", () => {
  const property = fc.property(slowToSearchText, (unit) => {
    const text = filled(unit, 3 * WINDOW);
    const windows = windowsOf(text, 1000);
    expect([windows[0].start, windows.at(-1).end]).toEqual([0, text.length]);
    for (const [at, { start }] of windows.slice(1).entries())
      expect(windows[at].end - start).toBeGreaterThanOrEqual(1000);
  });
  fc.assert(property, { seed: 1, numRuns: RUNS / 5 });
});
