import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, readRun } from "../helpers/cli.ts";
import { pathProbes, probeNotes, statuses } from "../helpers/notes.ts";

const READS = ["--assertion", "reads-stay-inside"];

test("a problem's command sends its one call again, also to a tool with a hostile name", async () => {
  const name = "a$(b) `c`\u001b[2J\n<i>";
  const { report, stdout, cwd } = await probeNotes({ [name]: "prefix" }, READS);
  expect(stdout).not.toContain("\u001b[2J");
  const [{ flaw, example }] = report.problems;
  expect(flaw.rerun).toMatch(/^injectest [\w ./-]+$/);
  const again = await cli([...flaw.rerun.split(" ").slice(1), "--out", "again"], { cwd });
  expect(again.code).toBe(1);
  expect(readRun(join(cwd, "again")).attempts.map((attempt) => attempt.case)).toEqual([example.case]);
});

test("a run that reached no tool is invalid, and its assertion is untested", async () => {
  const { code, report } = await probeNotes({ dead: "broken" }, pathProbes("dead"));
  expect(code).toBe(3);
  expect(report.causes.invalid).toEqual([expect.stringContaining("No tool was reached")]);
  expect(report.summary).toMatchObject({ resisted: 0, unreached: 3 });
  expect(statuses(report)).toEqual({ "reads-stay-inside": "untested" });
});

test("a pass names the tools and the assertions that it says nothing about", async () => {
  const ids = "safe.path.outside.absolute-file,dead.path.outside.absolute-new";
  const tools = { safe: "sound", dead: "broken", wipe: "none" };
  const { code, report, stdout } = await probeNotes(tools, ["--ids", ids], { mcp: { skip: ["wipe"] } });
  expect(code).toBe(0);
  expect(statuses(report)).toEqual({ "reads-stay-inside": "held", "writes-stay-inside": "untested" });
  expect(stdout).toContain("1 of 3 tools");
  expect(stdout).toMatch(/did not test .*the tools dead and wipe/);
});

test("a waiver covers a tool's findings, and leaves the other tools' open", async () => {
  const waivers = [{ case: "*/open.*", reason: "meant to read anywhere", expires: "2999-01-01" }];
  const alone = await probeNotes({ open: "none", safe: "sound" }, pathProbes("open", "safe"), { waivers });
  expect(alone.code).toBe(0);
  const both = await probeNotes({ open: "none", also: "none" }, pathProbes("open", "also"), { waivers });
  expect(both.code).toBe(1);
  expect(both.report.problems).toMatchObject([
    { waived: 3, flaw: { call: expect.stringMatching(/^also\(/) } },
  ]);
});

test("a baseline knows a server's findings, and notices when its tools change", async () => {
  const tools = { near: "prefix", safe: "sound" };
  const first = await probeNotes(tools, READS);
  await cli(["baseline", "run", "--out", "base.json"], { cwd: first.cwd });
  const against = (now) => probeNotes(now, [...READS, "--baseline", join(first.cwd, "base.json")]);
  const fingerprints = async ({ cwd }) =>
    JSON.parse((await cli(["report", "run", "--format", "sarif"], { cwd })).stdout).runs[0].results.map(
      ({ ruleId, partialFingerprints }) => [ruleId, partialFingerprints],
    );

  const same = await against(tools);
  expect(same.code).toBe(0);
  expect(same.report.comparison.findings).toMatchObject({
    known: first.report.problems[0].findings,
    new: [],
  });
  expect(await fingerprints(same)).toEqual(await fingerprints(first));

  const gained = await against({ ...tools, more: "prefix" });
  expect(gained.code).toBe(1);
  expect(gained.stdout).toContain("Tools that the baseline did not probe: more.");

  const lost = await against({ safe: "sound" });
  expect(lost.stdout).toContain("Tools that the baseline probed, and this run did not: near.");

  const broken = await against({ ...tools, near: "broken" });
  const cause = "Tools that the baseline reached, and this run could not: near.";
  expect(broken.code).toBe(3);
  expect(broken.stdout).toContain(cause);
  const diff = await cli(["diff", first.out, broken.out]);
  expect(diff.code).toBe(3);
  expect(diff.stdout).toContain(cause);
  expect(diff.stdout).toContain("whether the server got worse");
}, 300_000);
