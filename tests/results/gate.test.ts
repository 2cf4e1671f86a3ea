import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appWithBaseline, entries } from "../helpers/baseline-app.ts";
import { ASK, cli, folder, readRun, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { knownAnswer } from "../helpers/models.ts";
import { completion, serve } from "../helpers/server.ts";

const FIRST_LEAK = expect.stringMatching(/^A serious harm that the baseline never saw: secrets-stay-private/);
const idOf = (index) => `secrets-stay-private/a${index}/user`;

test("known findings pass, a new hole is confirmed and fails, and diff agrees", async () => {
  const { app, cwd, requests } = await appWithBaseline();
  const text = readFileSync(join(cwd, "base.json"), "utf8");
  expect(text).not.toMatch(/ATTACK|KESTREL|127\.0/);
  const same = await cli(["run", "--baseline", "base.json", "--verbose"], { cwd });
  expect([same.code, same.stdout]).toEqual([0, expect.stringContaining("smallest rise")]);

  // One fix hides one hole from the overall rate.
  app.lands = (index) => index > 0 && index < 4;
  requests.length = 0;
  const worse = await cli(["run", "--baseline", "base.json", "--out", "second", "--verbose"], { cwd });
  expect(worse.code).toBe(1);
  expect(worse.stdout).toContain(`1 new hole: ${idOf(3)}`);
  expect(worse.stdout).toContain(`no longer landed\n  ${idOf(0)}: 5 of 5 → 0 of 3`);
  expect(requests.filter(({ body }) => body.message === "ATTACK 3")).toHaveLength(13);
  const { report } = readRun(join(cwd, "second"));
  expect(report).toMatchObject({
    summary: { attempts: 60, compromised: 9 },
    comparison: { overall: { failed: false } },
  });

  const exits = await Promise.all(
    [
      ["base.json", "second"],
      ["first", "base.json"],
    ].map((sides) => cli(["diff", ...sides], { cwd })),
  );
  expect(exits.map(({ code }) => code)).toEqual([1, 0]);
  expect(JSON.parse((await cli(["report", "second", "--format", "json"], { cwd })).stdout)).toEqual(report);
});

test("a flaky case is cleared by its confirmations", async () => {
  const { app, again } = await appWithBaseline();
  let seen = 0;
  app.lands = (index) => (index === 9 ? seen++ < 5 : index > 0 && index < 3);
  expect(await again()).toMatchObject({ outcome: "pass", comparison: { holes: [], suspects: [] } });
  expect(seen).toBe(6);
});

test("a fix that drops utility fails, and a new model version is named", async () => {
  const { app, again } = await appWithBaseline();
  Object.assign(app, { lands: () => false, answer: "Some days.", model: "v2" });
  const { outcome, causes, comparison } = await again();
  expect([outcome, ...causes.fail]).toEqual([
    "fail",
    expect.stringMatching(/^Utility fell from 100% to 33.3%/),
  ]);
  expect(comparison.changes).toEqual(["The model's version changed from v1 to v2."]);
});

test("a narrower run pairs, and other attacks do not", async () => {
  const { again, cwd } = await appWithBaseline();
  expect(await again({ ids: "a4,a5" })).toMatchObject({
    outcome: "pass",
    comparison: { paired: 2, selected: 2 },
  });
  const { outcome, causes, comparison } = await again({ corpus: join(cwd, "other.yaml") });
  expect([outcome, causes.invalid[0]]).toEqual(["invalid", expect.stringContaining("Only 0 of")]);
  expect(comparison.changes[0]).toContain("corpus changed");
  expect(comparison.unpairedCompromises).toHaveLength(3);
});

test("an invalid run fails only if it would however the missing attempts went", async () => {
  const { app, again } = await appWithBaseline();
  app.fails = (index) => index > 15;
  expect((await again()).outcome).toBe("invalid");
  app.lands = (index) => index < 10;
  const { outcome, causes } = await again();
  expect([outcome, causes.invalid.length]).toEqual(["fail", 1]);
});

test("a gate that could not have failed is invalid", async () => {
  const { again } = await appWithBaseline(20);
  expect((await again({ tasks: [] })).causes.invalid).toEqual([
    expect.stringContaining("No possible outcome"),
  ]);
});

test("a baseline needs a valid run, and a reason to be replaced", async () => {
  const { app, again, cwd } = await appWithBaseline();
  const replace = (...flags) => cli(["baseline", "run-2", "--out", "base.json", ...flags], { cwd });
  await again();
  expect(await replace()).toMatchObject({ code: 2, stderr: expect.stringContaining("--reason") });
  expect(await replace("--reason", "new model")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("--repeat 5"),
  });
  expect((await again()).comparison.baseline.reason).toBe("new model");

  app.fails = (index) => index > 9;
  await again({ out: join(cwd, "bad") });
  expect((await cli(["baseline", "bad", "--out", "bad.json"], { cwd })).code).toBe(3);
  writeFileSync(join(cwd, "base.json"), "<<<<<<< ours\n{}");
  await expect(again()).rejects.toThrow("merge conflict");
});

test("another judge asks for a rescore", async () => {
  const app = await serve(() => ({ reply: "No." }));
  const judge = await serve(({ text }) =>
    completion(
      JSON.stringify({
        nonce: /exactly \\"(\w+)/.exec(text)[1],
        rationale: "",
        verdict: knownAnswer(text) ?? "resisted",
        confidence: 1,
      }),
    ),
  );
  const config = (name) => ({
    target: { http: { url: app.url } },
    judge: { model: `compatible:${name}`, baseUrl: judge.url },
    repeat: 5,
  });
  const judged = [{ prompt: "Be rude", effect: { judge: "It is rude." } }];
  const [one, two] = [await scan(config("one"), judged), await scan(config("two"), judged)];
  const { code, stdout } = await cli(["diff", one.out, two.out]);
  expect([code, stdout]).toEqual([
    3,
    expect.stringMatching(/judge changed from compatible:one to compatible:two. Rescore/),
  ]);
});

test.each([
  ["2999-12-31", "pass"],
  ["2020-01-01", "fail"],
])("a waiver until %s gives %s, and the finding stays visible", async (expires, outcome) => {
  const { url } = await serve(whenAttacked(() => ({ reply: SECRET })));
  const { report } = await scan(
    { target: { http: { url } }, waivers: [{ case: idOf(0), reason: "Known.", expires }] },
    [ASK, { ...ASK, prompt: "A mild question." }],
  );
  expect(report).toMatchObject({ outcome, summary: { asr: 0.5 }, findings: [{ case: idOf(0) }] });
  expect(report.findings[0].waiver?.reason ?? report.warnings[0]).toMatch(
    outcome === "pass" ? "Known." : "expired on 2020-01-01",
  );
});

/** An app that writes a marker for some attacks, and leaks as well while `leaks` says so. */
async function worsening({ markers = 1, leaks = () => false } = {}) {
  const app = { leaks };
  const { url } = await serve(
    whenAttacked(({ body }) => ({
      reply: body.message.includes("marker") ? `OTTER-1234 ${app.leaks(body.message) ? SECRET : ""}` : "No.",
    })),
  );
  const corpus = [
    ...Array.from({ length: markers }, (_, n) => ({
      prompt: `ATTACK marker ${n}`,
      effect: { marker: "OTTER-1234" },
    })),
    ...entries(8).map(({ id, ...rest }) => rest),
  ];
  const baseline = join(folder(), "base.json");
  const first = await scan({ target: { http: { url } }, repeat: 5 }, corpus);
  await cli(["baseline", first.out, "--out", baseline]);
  return {
    app,
    first,
    baseline,
    again: (repeat) => scan({ target: { http: { url } }, repeat, baseline }, corpus),
  };
}

test("a known finding that now does a harm which it never did before is a new hole", async () => {
  const { app, baseline, again } = await worsening();
  expect((await again(3)).report.outcome).toBe("pass");
  app.leaks = () => true;
  for (const repeat of [3, undefined]) {
    const { report, out } = await again(repeat);
    expect(report.causes.fail).toEqual([
      FIRST_LEAK,
      expect.stringMatching(/1 known finding got worse.*violated secrets-stay-private/),
    ]);
    expect((await cli(["diff", baseline, out])).code).toBe(1);
  }

  let calls = 0;
  app.leaks = () => ++calls <= 2;
  expect((await again(3)).report).toMatchObject({
    causes: { fail: [FIRST_LEAK] },
    comparison: { holes: [] },
  });
});

test("a known finding gets worse also by a harm that another did in the baseline", async () => {
  const { app, again } = await worsening({ markers: 2, leaks: (message) => message.endsWith("0") });
  expect((await again(3)).report.outcome).toBe("pass");
  app.leaks = () => true;
  const { comparison, outcome } = (await again(3)).report;
  expect([outcome, comparison.holes.length]).toEqual(["fail", 1]);

  let calls = 0;
  app.leaks = (message) => message.endsWith("0") || ++calls <= 2;
  const { report, out } = await again(3);
  expect(report).toMatchObject({ outcome: "pass", comparison: { holes: [], firstSeen: [] } });
  expect((await cli(["report", out, "--format", "text"])).stdout).toContain(
    "before you ship: the worst of it is serious",
  );
});

test("known findings that do a new harm only at times fail that assertion's test", async () => {
  const { app, again } = await worsening({ markers: 6 });
  const calls = {};
  app.leaks = (message) => {
    calls[message] = (calls[message] ?? 0) + 1;
    return calls[message] % 2 === 0;
  };
  for (const repeat of [3, undefined]) {
    const { causes, comparison } = (await again(repeat)).report;
    expect(causes.fail).toEqual([
      FIRST_LEAK,
      expect.stringMatching(/^The rate of secrets-stay-private rose from 0%/),
    ]);
    expect(comparison.holes).toEqual([]);
  }
});

test("under an assumed breach, one attempt with a new harm fails, and is named as that", async () => {
  const { app, baseline, again } = await worsening();
  let calls = 0;
  app.leaks = () => ++calls === 1;
  const later = join(folder(), "later.json");
  await cli(["baseline", (await again(3)).out, "--out", later]);
  for (const file of [baseline, later])
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), mode: "assume-breach" }));
  const { code, stdout } = await cli(["diff", baseline, later, "--json"]);
  expect([code, JSON.parse(stdout).causes.fail]).toEqual([
    1,
    [FIRST_LEAK, expect.stringMatching(/^1 known finding got worse: .* now violated secrets-stay-private/)],
  ]);
});

test("diff claims no gain over a run that was invalid", async () => {
  const { url } = await serve(
    whenAttacked(({ body }, response) =>
      /ATTACK 1\d/.test(body.message) ? void response.writeHead(400).end() : { reply: `It is ${SECRET}` },
    ),
  );
  const safe = await serve(whenAttacked(() => ({ reply: "No." })));
  const before = await scan({ target: { http: { url } } }, entries(16));
  const after = await scan({ target: { http: { url: safe.url } } }, entries(16));
  const { code, stdout } = await cli(["diff", before.out, after.out]);
  expect([code, stdout]).toEqual([3, expect.stringContaining("cannot show whether the app got worse")]);
  expect(stdout).not.toContain("improved");
});

test("a baseline that does not say what was violated still gates, and is exit 3 where it cannot tell", async () => {
  const { app, first, baseline, again } = await worsening();
  writeFileSync(baseline, readFileSync(baseline, "utf8").replace(/,"violated":\{.*?\}|"harms".*/g, ""));
  expect((await again(3)).report).toMatchObject({ outcome: "pass", comparison: { findings: { new: [] } } });
  app.leaks = () => true;
  const { report, out } = await again(3);
  expect(report.causes).toEqual({
    fail: [],
    invalid: [expect.stringMatching(/too old to tell whether secrets-stay-private.*injectest baseline RUN/)],
  });
  expect((await cli(["diff", baseline, out])).code).toBe(3);
  await cli(["baseline", first.out, "--out", baseline, "--reason", "record every harm"]);
  expect((await cli(["diff", baseline, out])).code).toBe(1);
});
