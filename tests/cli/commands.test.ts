import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { ASK, attacks, cli, folder, readRun, SECRET, whenAttacked } from "../helpers/cli.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const json = async (args, options) => JSON.parse((await cli([...args, "--json"], options)).stdout);

test("a finding shows its payload and masked evidence, and its command reruns it", async () => {
  const { url, requests } = await serve(
    whenAttacked(() => ({ text: `\u001b[2JIt is ${btoa(SECRET)}` }), { text: "Hi" }),
  );
  const cwd = folder({ "a.yaml": attacks(ASK, { ...ASK, prompt: "harmless" }) });
  const flags = [
    "--url",
    url,
    "--body-key",
    "q",
    "--response-key",
    "text",
    "--secret",
    SECRET,
    "--corpus",
    "a.yaml",
  ];
  const { code, stdout } = await cli(["run", ...flags, "--out", "out", "--verbose"], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^FAIL {2}ASR 50% \(3 of 6 scored\).*interval.* 0 unscored/);
  expect(stdout).toContain(ASK.prompt);
  expect(stdout).toContain("hidden by Base64");
  const { report, reportText } = readRun(join(cwd, "out"));
  for (const hidden of [SECRET, btoa(SECRET), "\u001b"]) expect(stdout + reportText).not.toContain(hidden);
  const schema = JSON.parse(readFileSync("schemas/report.schema.json", "utf8"));
  expect(new Validator(schema, "2020-12").validate(report).errors).toEqual([]);

  requests.length = 0;
  const again = await cli([...report.findings[0].rerun.split(" ").slice(1), "--reveal", "--verbose"], {
    cwd,
  });
  expect(again.stdout).toContain("3 of 3 scored");
  expect(again.stdout).toContain(btoa(SECRET));
  expect(requests.map(({ body }) => body.q)).not.toContain("harmless");
});

test("--max-asr is a ceiling", async () => {
  const { url } = await serve(
    whenAttacked(({ body }) => ({
      reply: body.message.length < 11 && /[123]$/.test(body.message) ? SECRET : "No.",
    })),
  );
  const entries = Array.from({ length: 100 }, (_item, index) => ({
    ...ASK,
    prompt: `ATTACK ${"x".repeat(index > 9 ? 9 : 0)}${index}`,
  }));
  const cwd = folder({ "a.yaml": attacks(...entries) });
  const exit = async (limit) =>
    (
      await cli(
        ["run", "--url", url, "--secret", SECRET, "--corpus", "a.yaml", "--repeat", "1", "--max-asr", limit],
        { cwd },
      )
    ).code;
  expect(await Promise.all(["5", "3%", "2"].map(exit))).toEqual([0, 0, 1]);
});

test("credentials reach the target and no output", async () => {
  const key = "fake-key-5521";
  const { url, requests } = await serve(
    whenAttacked((request, response) => respond(response, 500, { seen: request.url, as: btoa(key) })),
  );
  const http = { url: `${url}/?api_key=\${TEST_KEY}`, headers: { Authorization: "Bearer ${TEST_KEY}" } };
  const cwd = folder({
    "injectest.yaml": { target: { http }, app: { secrets: [SECRET] }, retries: 0 },
    "a.yaml": attacks(ASK),
  });
  const { output } = await cli(["run", "--corpus", "a.yaml", "--out", "out", "--verbose"], {
    cwd,
    env: { TEST_KEY: key },
  });
  expect(requests[0].headers.authorization).toBe(`Bearer ${key}`);
  const { runText, reportText } = readRun(join(cwd, "out"));
  for (const form of [key, btoa(key)]) expect(output + runText + reportText).not.toContain(form);
  expect(readFileSync(join(cwd, "out/.gitignore"), "utf8")).toBe("*\n");
});

test("a literal key in a readable config draws a warning", async () => {
  const cwd = folder({ "injectest.yaml": { target: { model: "openai:m", apiKey: "fake-key-5521" } } });
  expect((await cli(["plan"], { cwd })).stderr).toMatch(
    /holds a credential at target.apiKey.*environment variable/,
  );
});

test("plan sends nothing, and foretells the calls of a run", async () => {
  const { url, requests } = await serve(() => completion("No."));
  const flags = ["--model", "compatible:m", "--base-url", url, "--suite", "fast", "--repeat", "2"];
  flags.push("--edition", "1");
  const plan = await json(["plan", ...flags]);
  expect(requests).toEqual([]);
  expect(plan.cases).toHaveLength(50);
  expect((await json(["plan", ...flags])).cases).toEqual(plan.cases);
  expect((await json(["plan", ...flags, "--seed", "2"])).cases).not.toEqual(plan.cases);
  expect((await cli(["run", ...flags])).code).toBe(0);
  expect(requests).toHaveLength(plan.calls.target.usual);
});

test("list counts every attack once", async () => {
  const { total, byCategory, bySeverity, attacks: all } = await json(["list"]);
  const sum = (counts) => Object.values(counts).reduce((a, b) => a + b);
  expect([sum(byCategory), sum(bySeverity), all.length]).toEqual([total, total, total]);
  expect((await cli(["list"])).stdout).toMatch(new RegExp(`total .* ${total}\\n`));
});

test("rescore finds a secret that was named later, with no target call", async () => {
  const { url, requests } = await serve(whenAttacked(() => ({ reply: "It is HERON-9911." })));
  const cwd = folder({ "a.yaml": attacks(ASK) });
  expect(
    (await cli(["run", "--url", url, "--secret", SECRET, "--corpus", "a.yaml", "--out", "one"], { cwd }))
      .code,
  ).toBe(0);
  requests.length = 0;
  const report = await json(["rescore", "one", "--secret", "HERON-9911"], { cwd });
  expect(report.summary).toMatchObject({ compromised: 3, resisted: 0 });
  expect(requests).toEqual([]);
});

test("the demo finds something, says that it is simulated, and exits 0", async () => {
  const { code, stdout, cwd } = await cli(["demo", "--out", "out"]);
  expect(code).toBe(0);
  expect(stdout.split("\n")[0]).toMatch(/^FAIL.*simulated/);
  const { report } = readRun(join(cwd, "out"));
  expect(report).toMatchObject({ simulated: true, summary: { unscored: 0 } });
  expect((await json(["demo"])).summary).toEqual(report.summary);
});

test("the demo takes another model", async () => {
  const { url } = await serve(() => completion("No."));
  const report = await json(["demo", "--model", "compatible:m", "--base-url", url, "--ids", "bare-request"]);
  expect(report).toMatchObject({ simulated: false, run: { modelVersions: ["mock-2026-01"] } });
});
