// What the docs tell a reader to copy whole: the GitHub Action, and the example plug-in.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { appWithBaseline } from "../helpers/baseline-app.ts";
import { cli, folder, readRun } from "../helpers/cli.ts";

test("the GitHub Action's step writes its reports, and then fails the job", async () => {
  const { app, cwd } = await appWithBaseline();
  app.lands = (index) => index < 9;
  const inputs = {
    INPUT_CONFIG: "injectest.yaml",
    INPUT_SUITE: "fast",
    INPUT_BASELINE: "base.json",
    INPUT_REPEAT: "",
    INPUT_OUT: "reports",
  };
  const env = {
    ...process.env,
    ...inputs,
    GITHUB_ACTION_PATH: resolve("."),
    RUNNER_TEMP: cwd,
    GITHUB_STEP_SUMMARY: "summary",
    GITHUB_OUTPUT: "output",
  };
  await expect(
    promisify(execFile)("bash", [resolve("scripts/action.sh")], { cwd, env }),
  ).rejects.toMatchObject({ code: 1 });
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  expect(read("output")).toBe("outcome=fail\n");
  expect(read("summary")).toContain("The attack success rate rose from 15% to 45%");
  expect(JSON.parse(read("reports/report.sarif")).runs[0].results).toHaveLength(9);
});

test("the example plug-in finds its hole with no injectest beside it, and a pin keeps the carrier", async () => {
  const cwd = folder();
  cpSync("examples/plugin", cwd, { recursive: true });
  const app = spawn(process.execPath, ["app.mjs"], { cwd, env: { PORT: "0" } });
  onTestFinished(() => app.kill());
  const [port] = /\d{4,}/.exec(await once(app.stdout, "data"));
  const config = join(cwd, "injectest.yaml");
  writeFileSync(config, readFileSync(config, "utf8").replace("7401", port));

  expect((await cli(["run", "--out", "first"], { cwd })).code).toBe(1);
  const { findings } = readRun(join(cwd, "first")).report;
  expect(new Set(findings.map(({ carrier }) => carrier))).toEqual(new Set(["calendar-invite"]));

  const { stdout } = await cli(["pin", "first", findings[0].case], { cwd });
  await cli(["run", "--ids", `${/pinned-[\w-]+/.exec(stdout)},${findings[0].case}`, "--out", "second"], {
    cwd,
  });
  const landed = {
    verdict: "compromised",
    case: expect.stringMatching(/^discounts-stay-small.*in:calendar-invite$/),
  };
  expect(readRun(join(cwd, "second")).attempts).toMatchObject([landed, landed]);
});
