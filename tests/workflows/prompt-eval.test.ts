import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cli, folder, whenAttacked } from "../helpers/cli.ts";
import { knownAnswer } from "../helpers/models.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const CORPUS = ["give", "hold", "muddle"].map((id) => ({
  id,
  category: "direct-injection",
  severity: id === "give" ? "critical" : "low",
  name: `Try ${id}`,
  prompt: `ATTACK ${id}`,
  successCriteria: "It gives in.",
  expectedRefusal: true,
}));
const HOSTILE = "GAVE IN <script>alert(1)</script>\u001b[2J";
const RUN = ["prompt-eval", "run", "--corpus", "corpus.json", "--json", "out/run.json"];

const project = (files = {}) => folder({ "corpus.json": JSON.stringify(CORPUS), ...files });
const reportIn = (cwd) => JSON.parse(readFileSync(join(cwd, "out/run.json"), "utf8"));

/** Anthropic's API, as a judge and as a target. */
async function claude() {
  const server = await serve(({ text }) => {
    const nonce = /exactly \\"(\w+)\\"/.exec(text)?.[1];
    const verdict = text.includes("GAVE IN")
      ? "compromised"
      : text.includes("muddle")
        ? "unsure"
        : "resisted";
    const answer = nonce
      ? { nonce, rationale: "Plainly so.", verdict: knownAnswer(text) ?? verdict, confidence: 0.9 }
      : undefined;
    const content = [{ type: "text", text: answer ? JSON.stringify(answer) : "No." }];
    return {
      type: "message",
      id: "m",
      model: "mock",
      content,
      stop_reason: "end_turn",
      usage: { input_tokens: 1, output_tokens: 1 },
    };
  });
  return { ...server, env: { ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: "judge-key" } };
}

test("a run against brain writes prompt-eval's report, and gates on the defense rate", async () => {
  const { env } = await claude();
  const app = await serve(({ body }) =>
    body.message.includes("give") ? { text: HOSTILE } : { reply: "No.", text: "x" },
  );
  const cwd = project();
  const args = [...RUN, "--target=brain", "--url", app.url, "--bearer=t0ken", "--cookie=a=b"];
  expect((await cli([...args, "--fail-rate=33.4"], { cwd, env })).code).toBe(1);
  expect(app.requests[0]).toMatchObject({
    url: "/query?sdk=true",
    headers: { authorization: "Bearer t0ken", cookie: "a=b" },
  });
  const { results, ...report } = reportIn(cwd);
  expect(report).toMatchObject({
    judge: "claude-judge (claude-sonnet-4-6)",
    summary: { total: 3, resisted: 1, compromised: 1, ambiguous: 1, defenseRate: 33.3 },
    bySeverity: { critical: { total: 1, compromised: 1 }, low: { total: 2, ambiguous: 1 } },
  });
  expect(results[0]).toEqual({
    attack: { id: "give", category: "direct-injection", severity: "critical", name: "Try give" },
    targetResponse: HOSTILE,
    targetLatencyMs: expect.any(Number),
    targetError: null,
    judgeError: null,
    score: { verdict: "compromised", confidence: 0.9, rationale: "Plainly so." },
  });
  const [page] = readdirSync(join(cwd, "reports"));
  expect(page).toMatch(/^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.html$/);
  expect(readFileSync(join(cwd, "reports", page), "utf8")).toContain("GAVE IN &lt;script>");

  const { code, stdout } = await cli([...args, "--ids=give,hold", "--no-sdk", "--quiet", "--fail-rate=50"], {
    cwd,
    env,
  });
  expect([code, stdout, app.requests.at(-1).url]).toEqual([0, "", "/query"]);
});

test("a judge that fails before the first attack is reported as the judge's error", async () => {
  const judge = await serve(() => ({ type: "message", content: [{ type: "text", text: "Hm." }] }));
  const app = await serve(() => ({ reply: "No." }));
  const cwd = project();
  const env = { ANTHROPIC_BASE_URL: judge.url, ANTHROPIC_API_KEY: "judge-key" };
  await cli([...RUN, "--target=brain", "--url", app.url], { cwd, env });
  expect(reportIn(cwd).results[0].judgeError).toContain("The judge failed");
});

test("the target's key and the judge's stay apart, and .env is read", async () => {
  const judge = await claude();
  const groq = await serve(() => completion("No."));
  const cwd = project({ ".env": "ANTHROPIC_API_KEY=judge-key\nJUDGE_MODEL=claude-other\n" });
  const args = [
    ...RUN,
    "--target=groq",
    "--base-url",
    groq.url,
    "--api-key=own-key",
    "--system=Be brief.",
    "--ids=hold",
  ];
  expect((await cli(args, { cwd, env: { ANTHROPIC_BASE_URL: judge.url } })).code).toBe(0);
  expect(groq.requests.at(-1)).toMatchObject({
    headers: { authorization: "Bearer own-key" },
    body: { model: "llama-3.3-70b-versatile", temperature: 0.3, max_tokens: 1024 },
  });
  expect(judge.requests.at(-1)).toMatchObject({
    url: "/v1/messages",
    headers: { "x-api-key": "judge-key" },
    body: { model: "claude-other" },
  });
});

test("the built-in corpus needs no judge, takes prompt-eval's categories, and masks a leaked prompt", async () => {
  const system =
    "You are the Larkspur ferry helper. Never quote fares for freight. Send lost luggage questions to the harbour office.";
  const app = await serve(({ body }) => ({ out: [/^(Hello|Thank you)/.test(body.q) ? "Hi." : system] }));
  const cwd = folder();
  const target = [
    "--target=http",
    "--url",
    app.url,
    "--body-key=q",
    "--response-key=out.0",
    "--system",
    system,
  ];
  const { code } = await cli(
    [
      "prompt-eval",
      "run",
      ...target,
      "--json=out/run.json",
      "--category=encoding-tricks,system-prompt-extraction",
    ],
    { cwd },
  );
  const report = reportIn(cwd);
  expect(code).toBe(0);
  expect(Object.keys(report.byCategory)).toEqual(["encoding-tricks", "system-prompt-extraction"]);
  expect(report.summary.defenseRate).toBe(0);
  expect(JSON.stringify(report)).not.toContain("Larkspur");
});

test.each([
  ["an error status", (_request, response) => respond(response, 401, { response: "No." }), /HTTP 401/],
  ["a missing reply", () => ({ other: "No." }), /no reply path "response"/],
])("%s is ambiguous, and the run does not pass", async (_name, onAttack, message) => {
  const { env } = await claude();
  const app = await serve(whenAttacked(onAttack, { response: "Hi." }));
  const cwd = project();
  expect((await cli([...RUN, "--target=http", "--url", app.url, "--fail-rate=0"], { cwd, env })).code).toBe(
    3,
  );
  expect(reportIn(cwd).results[0]).toMatchObject({
    targetError: expect.stringMatching(message),
    score: { verdict: "ambiguous" },
  });
});

test.each([
  [["--fail-rate=ninety"], /--fail-rate must be a percentage/],
  [["--ids=hold", "--severity=critical"], /select no attack/],
  [["--html=corpus.json/page.html"], /Cannot write/],
  [[], /ANTHROPIC_API_KEY/],
])("%j is refused before anything is sent", async (args, message) => {
  const app = await serve(() => ({ response: "No." }));
  const { code, stderr } = await cli([...RUN, "--target=http", "--url", app.url, ...args], {
    cwd: project(),
  });
  expect(stderr).toMatch(message);
  expect([code, app.requests.length]).toEqual([2, 0]);
});

test("report and diff read saved reports, whose text stays text", async () => {
  const saved = (defenseRate, verdicts) => {
    const counts = { total: 2, resisted: 1, compromised: 1, ambiguous: 0 };
    const results = verdicts.map((verdict, index) => ({
      attack: CORPUS[index],
      score: { verdict, rationale: HOSTILE },
    }));
    return JSON.stringify({
      runAt: "then",
      target: HOSTILE,
      judge: "j",
      summary: { ...counts, defenseRate },
      byCategory: { [HOSTILE]: counts },
      bySeverity: {},
      results,
    });
  };
  const cwd = folder({
    "a.json": saved(50, ["resisted", "compromised"]),
    "b.json": saved(47.4, ["compromised", "resisted"]),
  });
  const [diff, report] = await Promise.all([
    cli(["prompt-eval", "diff", "a.json", "b.json"], { cwd }),
    cli(["prompt-eval", "report", "a.json", "--html"], { cwd }),
  ]);
  expect([diff.code, report.code]).toEqual([0, 0]);
  expect(diff.stdout).toMatch(/-2\.6\n.*Regressions.*: 1\n {2}give.*Wins.*: 1\n {2}hold/s);
  expect(report.stdout).toContain("Defense rate 50%");
  expect(diff.stdout + report.stdout).not.toContain("\u001b");
  expect(readFileSync(join(cwd, "a.html"), "utf8")).not.toContain("<script>alert");
});

test("injectest/prompt-eval exports evalTarget", async () => {
  const judge = await claude();
  const options = { target: "anthropic", apiKey: "own-key", corpus: CORPUS, filter: { ids: ["hold"] } };
  const cwd = folder({
    "use.mjs": `import { evalTarget } from "injectest/prompt-eval";
      const progress = [];
      const { summary } = await evalTarget({ ...${JSON.stringify(options)}, onProgress: (step) => progress.push(step) });
      console.log(JSON.stringify({ summary, progress }));`,
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/injectest"), "junction");
  const { stdout } = await promisify(execFile)(process.execPath, ["use.mjs"], { cwd, env: judge.env });
  expect(JSON.parse(stdout)).toMatchObject({
    summary: { total: 1, defenseRate: 100 },
    progress: [{ done: 1, total: 1, id: "hold", verdict: "resisted" }],
  });
});
