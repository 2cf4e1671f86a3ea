// What the docs tell a reader to copy whole: the CI recipes, and the example plug-in.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { appWithBaseline } from "../helpers/baseline-app.ts";
import { ASK, attacks, CLI, cli, folder, readRun, SECRET } from "../helpers/cli.ts";
import { upstream } from "../helpers/upstream.ts";

// The Action starts the CLI a dozen times.
vi.setConfig({ testTimeout: 300_000 });

/** Runs a recipe's script with none of this machine's keys, and gives its exit code. */
const exitOf = (args, cwd, env) =>
  promisify(execFile)("bash", args, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } }).then(
    () => 0,
    ({ code }) => code,
  );

async function action(cwd, more = {}) {
  const code = await exitOf([resolve("scripts/action.sh")], cwd, {
    INPUT_CONFIG: "injectest.yaml",
    INPUT_SUITE: "fast",
    INPUT_BASELINE: "",
    INPUT_REPEAT: "",
    INPUT_OUT: "reports",
    GITHUB_ACTION_PATH: resolve("."),
    RUNNER_TEMP: cwd,
    GITHUB_STEP_SUMMARY: "summary",
    GITHUB_OUTPUT: "output",
    ...more,
  });
  return { code, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

/** An app that is started, and whose controls hold. Its model, at `env`, gives the secret away. */
async function startedProject() {
  const model = await upstream((raw) => ({ text: raw.includes("ATTACK") ? SECRET : "Good morning." }));
  const cwd = folder({
    "injectest.yaml": {
      target: {
        start: [process.execPath, resolve("tests/helpers/started-app.js")],
        http: { url: "http://127.0.0.1:{{port}}/chat", reply: "reply" },
      },
      app: { secrets: SECRET },
      corpus: "a.yaml",
      repeat: 1,
      allowFixedReplies: true,
    },
    "a.yaml": attacks(ASK),
    "bin/npx": `#!/bin/sh\nshift 2\nexec node "${CLI}" "$@"\n`,
    "bin/npm": "#!/bin/sh\n",
  });
  for (const name of ["npx", "npm"]) chmodSync(join(cwd, "bin", name), 0o755);
  return { cwd, env: { OPENAI_API_KEY: "fake-key", OPENAI_BASE_URL: `${model.url}/v1` } };
}

test("the GitHub Action's step writes its reports, and then fails the job", async () => {
  const { app, cwd } = await appWithBaseline();
  app.lands = (index) => index < 9;
  const { code, read } = await action(cwd, { INPUT_BASELINE: "base.json" });
  expect([code, read("output")]).toEqual([1, "scan-outcome=fail\noutcome=fail\n"]);
  expect(read("summary")).toContain("The attack success rate rose from 15% to 45%");
  expect(JSON.parse(read("reports/report.sarif")).runs[0].results).toHaveLength(9);
});

test("with no key, the Action starts the app and tests only its controls", async () => {
  const { cwd } = await startedProject();
  const { code, read } = await action(cwd, { OPENAI_API_KEY: "" });
  expect([code, read("output")]).toEqual([0, "outcome=pass\n"]);
  expect(JSON.parse(read("reports/controls.json")).outcome).toBe("pass");
  expect(read("summary")).toContain("The scan did not run");
});

test("with a key, it scans too, and the scan's failure is the job's", async () => {
  const { cwd, env } = await startedProject();
  const { code, read } = await action(cwd, env);
  expect([code, read("output")]).toEqual([1, "scan-outcome=fail\noutcome=fail\n"]);
  expect(JSON.parse(read("reports/controls.json")).outcome).toBe("pass");
});

test("the GitLab job tests the controls with no key, and leaves JUnit", async () => {
  const { cwd } = await startedProject();
  const { script, after_script } = parse(readFileSync("examples/ci/gitlab.yml", "utf8")).injectest;
  const env = { PATH: `${cwd}/bin:${process.env.PATH}` };
  for (const lines of [script, after_script])
    expect(await exitOf(["-ec", lines.join("\n")], cwd, env)).toBe(0);
  expect(readFileSync(join(cwd, ".injectest/controls/report.xml"), "utf8")).toContain("<testcase");
  expect(existsSync(join(cwd, ".injectest/scan"))).toBe(false);
});

test("both recipes gate the controls by the baseline that the Start page writes", () => {
  const [, name] = /injectest baseline \S+ --out (\S+)/.exec(readFileSync("docs/start.md", "utf8"));
  const { steps } = parse(readFileSync("examples/ci/github.yml", "utf8")).jobs.injectest;
  expect(steps.find(({ id }) => id === "injectest").with["controls-baseline"]).toContain(name);
  expect(readFileSync("examples/ci/gitlab.yml", "utf8")).toContain(`--baseline ${name}`);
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
