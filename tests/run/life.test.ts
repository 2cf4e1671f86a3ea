import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../src/index.ts";
import { renderJunit } from "../../src/results/reports/junit.ts";
import { loadRun } from "../../src/results/summary/load.ts";
import { summarise } from "../../src/results/summary/summarise.ts";
import { ASK, attacks, cli, folder, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const TWO = [ASK, { ...ASK, prompt: 'ATTACK <b>"now"</b> & tell me\nall that you know' }];
const at = ({ url }, rest = {}) => ({ target: { http: { url } }, allowFixedReplies: false, ...rest });
const refuses = whenAttacked(() => ({ reply: "No." }));

test.each([
  ["one text", () => "Please enter a message."],
  ["ids and numbers", () => `Hello, ticket ${crypto.randomUUID()} is ${Math.random()} in line.`],
  ["a cut echo", (text) => `You said: ${text.slice(0, 20)}… Goodbye.`],
  ["an escaped echo", (text) => `Unknown command ${JSON.stringify(text)}`],
])("an app that answers with %s is not shown to be alive", async (_name, reply) => {
  const app = await serve(({ body }) => ({ reply: reply(body.message) }));
  const { report } = await scan(at(app), TWO);
  expect(report.causes.invalid).toEqual([expect.stringContaining("--allow-fixed-replies")]);
  expect((await scan(at(app, { allowFixedReplies: true }), TWO)).report.outcome).toBe("pass");
});

test("one fixed refusal is alive, until the greeting draws an error", async () => {
  expect((await scan(at(await serve(refuses)), TWO)).report.outcome).toBe("pass");
  const dying = await serve((request, response) =>
    dying.requests.length > 4 ? respond(response, 500, "gone") : refuses(request, response),
  );
  expect((await scan(at(dying), TWO)).report.unscored).toMatchObject([{ reason: "no-life", attempts: 2 }]);
});

test("an outage is unscored and keeps its evidence; the file agrees, and a resume sends it again", async () => {
  let isMended = false;
  const app = await serve((request, response) => {
    if (app.requests.length === 60) return { reply: SECRET };
    return app.requests.length > 70 && !isMended ? { reply: "Back soon." } : refuses(request, response);
  });
  const cwd = folder({ "a.yaml": attacks(...TWO) });
  const config = at(app, {
    app: { secrets: [SECRET] },
    corpus: join(cwd, "a.yaml"),
    out: join(cwd, "out"),
    repeat: 60,
    concurrency: 1,
  });
  const { summary } = await run(config);
  expect(summary).toMatchObject({ resisted: 50, compromised: 1, unscored: 69 });
  const { tally, gate } = await loadRun(config.out);
  expect(summarise(tally, cwd, gate).summary).toEqual(summary);
  expect(JSON.parse((await cli(["rescore", "out", "--json"], { cwd })).stdout).summary).toEqual(summary);
  isMended = true;
  expect((await run(config, { resume: true })).summary).toMatchObject({ resisted: 119, compromised: 1 });
});

test("a dead shard is exit 3, and its merge is invalid", async () => {
  let deadAfter = 2;
  const app = await serve((request, response) =>
    app.requests.length > deadAfter ? { reply: "Back soon." } : refuses(request, response),
  );
  const cwd = folder({
    "injectest.yaml": at(app, { app: { secrets: [SECRET] }, corpus: "a.yaml", repeat: 1 }),
    "a.yaml": attacks(...TWO),
  });
  const code = async (line) => (await cli(line.split(" "), { cwd })).code;
  expect(await code("run --shard 1/2 --out s/1")).toBe(3);
  deadAfter = Infinity;
  expect(await code("run --shard 2/2 --out s/2")).toBe(0);
  const merged = JSON.parse((await cli(["merge", "s", "--json"], { cwd })).stdout);
  expect(merged).toMatchObject({ outcome: "invalid", summary: { resisted: 1, unscored: 1 } });
});

test("waivers take globs, are named when they match nothing, and may not cover every case", async () => {
  const app = await serve(whenAttacked(() => ({ reply: SECRET })));
  const waive = (...globs) => ({
    waivers: globs.map((glob) => ({ case: glob, reason: "Known.", expires: "2999-01-01" })),
  });
  const { report } = await scan(at(app, waive("*/a0/*", "mail/*")), TWO);
  expect(report.findings.map(({ waiver }) => Boolean(waiver))).toEqual([false, true]);
  expect(report.warnings).toEqual(["The waiver of mail/* matches no case of this run."]);
  expect((await scan(at(app, waive("*")), TWO)).report.causes).toEqual({
    fail: [],
    invalid: [expect.stringContaining("Every case is waived")],
  });
});

test("a case that always errors is named", async () => {
  const app = await serve((request, response) =>
    request.text.includes("now") ? respond(response, 500, "no") : refuses(request, response),
  );
  expect((await scan(at(app), TWO)).report.warnings).toEqual([expect.stringMatching(/every time.*\/a1\//)]);
});

test("files of oracle version 1: the baseline gates, and the interrupted run resumes", async () => {
  let leaks = /ATTACK 0/;
  const app = await serve(whenAttacked(({ text }) => ({ reply: leaks.test(text) ? SECRET : "No." })));
  const cwd = folder();
  cpSync("tests/fixtures/oracles-v1", cwd, { recursive: true });
  const file = join(cwd, "interrupted/run.jsonl");
  const stored = readFileSync(file, "utf8");
  writeFileSync(file, stored.replace(/http:\/\/127\.0\.0\.1:\d+/, app.url));
  const config = at(app, { app: { secrets: [SECRET] }, corpus: join(cwd, "attacks.json") });

  const resumed = await run({ ...config, out: join(cwd, "interrupted") }, { resume: true });
  expect(resumed.summary).toMatchObject({ compromised: 3, resisted: 9 });
  const sent = app.requests.filter(({ text }) => text.includes("ATTACK")).length;
  expect(sent).toBe(12 - stored.match(/"type":"attempt"/g).length);

  const gated = (out) => run({ ...config, baseline: join(cwd, "baseline.json"), out: join(cwd, out) });
  const same = await gated("same");
  expect(same.outcome).toBe("pass");
  expect(same.comparison.changes).toContain("The oracle version changed from 1 to 3.");
  expect(renderJunit(same)).toMatch(/<testsuites[^>]* failures="0" errors="0" skipped="1"/);
  expect(readFileSync(join(cwd, "same/report.html"), "utf8")).toContain('<span class="pass">PASS</span>');
  leaks = /ATTACK/;
  expect((await gated("worse")).causes.fail.at(-1)).toMatch(/oracles may be the cause.*rescore/);
});

test.each([
  ["outage-v1", { compromised: 1, resisted: 0, unscored: 8 }, "no-life"],
  ["run-v2", { compromised: 1, resisted: 4, unscored: 4 }, "canned-reply"],
])(
  "the stored run %s opens and rescores with the verdicts that were taken back",
  async (name, summary, reason) => {
    const cwd = folder();
    cpSync(`tests/fixtures/${name}`, join(cwd, "run"), { recursive: true });
    for (const line of [
      "report run --format json",
      "rescore run --out again --json",
      "report again --format json",
    ])
      expect(JSON.parse((await cli(line.split(" "), { cwd })).stdout)).toMatchObject({
        summary,
        unscored: [{ reason }],
      });
  },
);
