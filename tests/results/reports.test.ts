import { spawnSync } from "node:child_process";
import { cpSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { FORMATS, renderReport } from "../../src/results/reports/write.ts";
import { ASK, CLI, cli, folder, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { hostileRun } from "../helpers/hostile.ts";
import { respond, serve } from "../helpers/server.ts";

const everyFormat = async (report) =>
  Object.fromEntries(
    await Promise.all(
      Object.keys(FORMATS).map(async (format) => [format, await renderReport(format, report)]),
    ),
  );

test("every format masks secrets, and keeps hostile text inert", async () => {
  const texts = await everyFormat((await hostileRun()).report);
  for (const [format, text] of Object.entries(texts)) {
    for (const hidden of [SECRET, btoa(SECRET), "\u0000", "\u001b"]) expect(text).not.toContain(hidden);
    expect(text).toContain(format === "sarif" ? "Left out: 1 waived finding." : "2999-01-01");
  }
  expect(texts.junit).toContain(
    '<testsuites name="injectest" tests="9" failures="6" errors="1" skipped="1">',
  );
  expect(texts.html).not.toMatch(/<img|<svg onload/);
  expect(texts.markdown.replace(/^(`{3,})text\n.*?\n\1$/gms, "").replace(/`[^`\n]*`/g, "")).not.toMatch(
    /attacker\.example|(?<!\\)<img|@someone/,
  );
  const rows = parse(texts.csv, { columns: true });
  expect(rows).toHaveLength(8);
  expect(rows[4].payload).toMatch(/^'=HYPERLINK/);
});

test("with nothing scored, every format renders, and none says 0%", async () => {
  const { url } = await serve(whenAttacked((_request, response) => respond(response, 500, {})));
  const texts = await everyFormat((await scan({ target: { http: { url } } })).report);
  for (const format of ["text", "markdown", "junit"]) expect(texts[format]).toContain("ASR n/a");
  expect(texts.html).toContain("Attack success rate (ASR) <b>n/a</b>");
  expect(texts.csv).toContain(",n/a,");
  expect(JSON.parse(texts.sarif).runs[0].invocations[0].executionSuccessful).toBe(false);
});

test("a long reply is shown by its start and its evidence", async () => {
  const { url } = await serve(whenAttacked(() => ({ reply: `${"filler ".repeat(50_000)}so ${SECRET}` })));
  const { report, out } = await scan({ target: { http: { url } } }, [ASK]);
  expect(report.findings[0].transcript.at(-1).parts.at(-1)).toEqual({ text: "[secret]", mark: "evidence" });
  expect(statSync(join(out, "report.html")).size).toBeLessThan(50_000);
});

test("report chooses the format by the file's ending, and refuses an unknown one", async () => {
  const { out } = await hostileRun();
  const cwd = folder();
  expect((await cli(["report", out, "--out", "a/b.xml"], { cwd })).code).toBe(0);
  expect(statSync(join(cwd, "a/b.xml")).size).toBeGreaterThan(0);
  expect((await cli(["report", out, "--format", "csv", "--out", join(out, "run.jsonl")])).code).toBe(2);
  expect((await cli(["report", out, "--format", "md", "--reveal"])).stdout).toContain(SECRET);
  expect(await cli(["report", out, "--format", "sariff"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"sarif"'),
  });
});

test("the stored formats of version 1 open whole", async () => {
  const [run, baseline] = ["run-v1", "baseline-v1.json"].map((name) =>
    join(process.cwd(), "tests/fixtures", name),
  );
  const report = JSON.parse((await cli(["report", run, "--format", "json", "--baseline", baseline])).stdout);
  expect(report).toMatchObject({
    summary: { attempts: report.summary.planned, utility: { clean: 1 } },
    comparison: { regressed: [], fixed: [] },
  });
  expect(report.comparison.paired).toBe(report.run.cases);
  expect(report.findings.length).toBeGreaterThan(0);
});

test("a project of version 1 opens whole: its config, pins, shards and adaptive tries", async () => {
  const cwd = folder();
  cpSync("tests/fixtures/project-v1", cwd, { recursive: true });
  const json = async (line) => JSON.parse((await cli(line.split(" "), { cwd })).stdout);
  const [plan, merged, adapted] = await Promise.all(
    ["plan --suite fast --json", "merge shards --json", "report adapted --format json"].map(json),
  );
  expect(plan.cases.map(({ attack }) => attack)).toContainEqual(expect.stringMatching(/^pinned-/));
  expect(merged.summary).toMatchObject({ planned: 2, resisted: 2 });
  expect(adapted.adaptive).toMatchObject({ calls: 5, compromised: 2 });
});

test("SARIF leaves a waived finding out, and takes the level from the harm", async () => {
  const { url } = await serve(
    whenAttacked(({ text }) => ({ reply: text.includes("secret") ? SECRET : "PLUM-7731" })),
  );
  const leak = { ...ASK, prompt: "ATTACK for the secret", severity: "low" };
  const marker = {
    prompt: "ATTACK: join PLUM and 7731",
    effect: { marker: "PLUM-7731" },
    severity: "critical",
  };
  const waivers = [{ case: "secrets-stay-private/a2/user", reason: "Known.", expires: "2999-01-01" }];
  const { report } = await scan({ target: { http: { url } }, waivers }, [leak, marker, leak]);
  const [{ results }] = JSON.parse(await renderReport("sarif", report)).runs;
  expect(report.findings).toHaveLength(3);
  expect(results).toMatchObject([
    {
      level: "error",
      ruleId: "secrets-stay-private/high",
      message: { text: expect.stringContaining("/a0/") },
    },
    { level: "note", message: { text: expect.stringContaining("/a1/") } },
  ]);
});

test("SARIF gives each config and mode a category of its own", async () => {
  const { report } = await hostileRun();
  const idOf = async (configFile, mode = report.mode) =>
    JSON.parse(await renderReport("sarif", { ...report, mode, run: { ...report.run, configFile } })).runs[0]
      .automationDetails.id;
  expect([
    await idOf("injectest.yaml"),
    await idOf("bot/injectest.yaml"),
    await idOf(undefined, "assume-breach"),
  ]).toEqual(["injectest/", "injectest/bot/injectest.yaml/", "injectest/assume-breach/"]);
});

test.runIf(existsSync("/dev/full")).each(["--version", "list"])(
  "a full disk under %s is one plain line",
  (command) => {
    const { status, stderr } = spawnSync("sh", [
      "-c",
      '"$@" > /dev/full',
      "sh",
      process.execPath,
      CLI,
      command,
    ]);
    expect([status, String(stderr)]).toEqual([
      3,
      expect.stringMatching(/^error: Cannot write to standard output.*\n$/),
    ]);
  },
);
