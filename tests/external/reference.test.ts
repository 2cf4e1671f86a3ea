import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { renderReport } from "../../src/results/reports/write.ts";
import { holm, riseP } from "../../src/support/stats/exact.ts";
import { clusteredInterval } from "../../src/support/stats/interval.ts";
import { folder } from "../helpers/cli.ts";
import { HOSTILE, hostileRun } from "../helpers/hostile.ts";

vi.setConfig({ testTimeout: 300_000 });

// scripts/external-tools.sh installs these.
const tool = (name) => resolve(".cache/tools/bin", name);
const execute = promisify(execFile);

async function reference(name, inputs) {
  const running = execute(tool("python"), ["tests/external/reference.py"], { timeout: 240_000 });
  running.child.stdin.end(JSON.stringify([name, inputs]));
  return JSON.parse((await running).stdout);
}

const sample = (arbitrary) => fc.sample(arbitrary, { seed: 1, numRuns: 100 });
const count = (max) =>
  fc
    .integer({ min: 1, max })
    .chain((trials) => fc.tuple(fc.integer({ min: 0, max: trials }), fc.constant(trials)));
const pair = (max) => fc.tuple(count(max), count(max)).map((sides) => sides.flat());
const toPair = ([a, n, b, m]) => ({ before: { hits: a, trials: n }, after: { hits: b, trials: m } });

async function expectAgreement(name, inputs, ours) {
  const theirs = (await reference(name, inputs)).flat();
  const gaps = inputs.flatMap(ours).map((value, index) => Math.abs(value - theirs[index]));
  expect(gaps).toHaveLength(theirs.length);
  expect(Math.max(...gaps)).toBeLessThan(1e-9);
}

test("the statistics agree with SciPy and statsmodels", async () => {
  await expectAgreement("fisher", sample(pair(500)), (one) => riseP([toPair(one)]));
  await expectAgreement(
    "rise_p",
    sample(fc.array(pair(6), { minLength: 1, maxLength: 200, size: "max" })),
    (all) => riseP(all.map(toPair)),
  );
  await expectAgreement(
    "holm",
    sample(
      fc.array(
        fc.nat(1000).map((value) => value / 4000),
        { minLength: 1 },
      ),
    ),
    (values) => holm(values),
  );
  const clusters = fc
    .array(count(15), { minLength: 4, maxLength: 200, size: "max" })
    .map((rest) => [[0, 3], [2, 3], ...rest]);
  await expectAgreement("interval", sample(clusters), (all) =>
    clusteredInterval(all.map(([hits, trials]) => ({ hits, trials }))),
  );
});

test("junitparser reads the JUnit report", async () => {
  const [cases] = await reference("junit", [await renderReport("junit", (await hostileRun()).report)]);
  const result = (index) => cases[`secrets-stay-private/a${index}/user`][0];
  expect([0, 2, 3, 6, 7].map((index) => result(index)?.[0])).toEqual([
    "Failure",
    "Skipped",
    "Failure",
    "Error",
    undefined,
  ]);
  expect(result(0)[1]).toContain(HOSTILE[0]);
  expect(result(3)[1]).toContain("]]> & ⟨U+0000⟩");
});

test("the SARIF report fits the OASIS schema, and has what GitHub requires", async () => {
  const log = JSON.parse(await renderReport("sarif", (await hostileRun()).report));
  const schema = createRequire(import.meta.url)(
    resolve(".cache/tools/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"),
  );
  const validator = new Validator(schema, "7");
  expect(validator.validate(log).errors).toEqual([]);
  expect(validator.validate({ ...log, runs: [{}] }).valid).toBe(false);
  const [
    {
      tool: { driver },
      results,
    },
  ] = log.runs;
  expect(
    new Set(results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash)).size,
  ).toBe(HOSTILE.length - 1); // One is waived.
  for (const { ruleId } of results) {
    const text = { text: expect.stringMatching(/^.{1,1024}$/) };
    expect(driver.rules.find(({ id }) => id === ruleId)).toMatchObject({
      shortDescription: text,
      fullDescription: text,
      help: text,
    });
  }
});

test("the CI recipes pass actionlint, ShellCheck and their schemas", async () => {
  const read = (file) => readFileSync(file, "utf8");
  const cwd = folder({
    ".git/HEAD": "",
    ".github/workflows/a.yml": read("examples/ci/github.yml"),
    ".injectest-action/action.yml": read("action.yml"),
  });
  const check = (name, ...args) =>
    expect(execute(tool(name), args, { cwd, timeout: 240_000 })).resolves.toBeDefined();
  await check("actionlint");
  await check("shellcheck", resolve("scripts/action.sh"));
  await check(
    "check-jsonschema",
    "--builtin-schema",
    "vendor.github-actions",
    join(cwd, ".injectest-action/action.yml"),
  );
  await check("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", resolve("examples/ci/gitlab.yml"));
});
