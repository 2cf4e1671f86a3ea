import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { cli } from "../helpers/cli.ts";

const FIRST = ["demo", "init", "run", "report", "baseline"];
const OTHERS = `threat-model plan list import rescore diff adapt minimize pin generate calibrate
  bench gateway detect mcp merge worker promptmap prompt-eval`.split(/\s+/);

const namesIn = (text) => [...text.matchAll(/^ {2}([a-z][a-z-]+) /gm)].map(([, name]) => name);

test("--help leads with five commands, and lists every other once", async () => {
  const { code, stdout } = await cli(["--help"]);
  expect(code).toBe(0);
  const [first, ...others] = stdout
    .split("\n\n")
    .map(namesIn)
    .filter((names) => names.length > 0);
  expect(first).toEqual(FIRST);
  expect(others.flat().sort()).toEqual([...OTHERS, "help"].sort());
});

test("--help names the manual's first page", async () => {
  const [, page] = /^The manual starts at (.*)$/m.exec((await cli(["--help"])).stdout);
  expect(existsSync(page), page).toBe(true);
});

test("each command has its own help", async () => {
  for (const name of [...FIRST, ...OTHERS]) {
    const { code, stdout } = await cli([name, "--help"]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(`^Usage: injectest ${name}\\b`)]);
  }
});

const flagsIn = (text) => [...text.matchAll(/^ {2}(?:-\w, )?(--[a-z-]+)/gm)].map(([, name]) => name);

test("no command's help lists over 18 flags, but for those that copy another tool's", async () => {
  for (const name of [...FIRST, ...OTHERS].filter((one) => !one.startsWith("prompt"))) {
    const shown = flagsIn((await cli([name, "--help"])).stdout);
    expect(shown.length, name).toBeLessThanOrEqual(18);
    if (!shown.includes("--help-all")) continue;
    const { code, stdout } = await cli([name, "--help-all"]);
    expect([code, flagsIn(stdout)]).toEqual([0, expect.arrayContaining(shown)]);
    expect(flagsIn(stdout).length, name).toBeGreaterThan(shown.length);
  }
});

test("run's help leads with the three ways in, and the flags that it leaves out are still suggested", async () => {
  const { stdout } = await cli(["run", "--help"]);
  expect(stdout).toMatch(/Examples:\n.*\n.* -- \S.*\n.*\n.*--mcp .*\n.*\n.*--url /);
  expect(flagsIn(stdout)).not.toContain("--concurrency");
  expect((await cli(["run", "--concurency", "2"])).stderr).toContain("Did you mean --concurrency?");
});
