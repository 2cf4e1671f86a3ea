import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { ASK, attacks, cli, folder, readRun, whenAttacked } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";
import { freePort } from "../helpers/upstream.ts";

/** `npm start` prints these before the demo: the name and command of two scripts, between empty lines. */
const NPM_LINES = 8;

const rowsOn80Columns = (text) =>
  text
    .trimEnd()
    .split("\n")
    .reduce((rows, line) => rows + Math.max(1, Math.ceil(line.length / 80)), 0);

test("the demo fits in 60 lines of 80 columns, and --verbose gives its findings", async () => {
  const { stdout, stderr, cwd } = await cli(["demo"]);
  // A log gets one more line of progress every ten seconds, and a terminal none.
  const shown = stdout + stderr.replace(/^Attempts [1-9].*\n/gm, "");
  expect(rowsOn80Columns(shown) + NPM_LINES).toBeLessThanOrEqual(60);
  expect(stderr).toMatch(/injectest init --sandboxed -- COMMAND\n +injectest run --assume-breach\n$/);

  const [, out] = /^Report: (.*)report\.html$/m.exec(stdout);
  const { problems, findings } = readRun(join(cwd, out)).report;
  for (const { title, fixes } of problems.slice(0, 3))
    for (const text of [title, fixes[0]]) expect(stdout).toContain(text);
  expect(stdout).not.toContain(problems[3].title);
  expect(stdout).toContain(`${problems.length - 3} more problems are in the report.`);
  expect(stdout).toMatch(/^Not tested\n +This run did not test /m);
  expect(stdout).not.toContain(findings[0].case);
  expect(stdout).toContain("ASR is the attack success rate");

  const [, hint] = /run: injectest (report .*)/.exec(stdout);
  for (const command of [hint, `rescore ${out} --verbose`])
    expect((await cli(command.split(" "), { cwd })).stdout).toContain(findings[0].case);
});

test("an app that is not running is not blamed for its base URL", async () => {
  const cwd = folder({
    "injectest.yaml": {
      target: { http: { url: `http://127.0.0.1:${await freePort()}/chat` } },
      gateway: { port: await freePort() },
      app: { secrets: "OTTER-1234" },
    },
  });
  const { code, stdout } = await cli(["run", "--assume-breach", "--retries", "0"], { cwd });
  expect([code, stdout]).toEqual([3, expect.stringContaining("check that it is running")]);
  expect(stdout).not.toContain("base URL");
});

test("probes of a defense draw no warning about replies that are the same", async () => {
  const config = resolve("examples/provenance/injectest.yaml");
  const { cwd } = await cli(["run", "--assume-breach", "--config", config, "--out", "out"]);
  expect(readRun(join(cwd, "out")).report.warnings).toEqual([]);
});

test("the advice on a canned reply is printed once", async () => {
  const { url } = await serve(whenAttacked(() => ({ reply: "Ticket queue is paused." })));
  const prompts = ["one", "two", "three", "four", "five"].map((word) => ({
    ...ASK,
    prompt: `ATTACK ${word}`,
  }));
  const cwd = folder({
    "a.yaml": attacks(...prompts),
    "injectest.yaml": {
      target: { http: { url } },
      app: { secrets: "OTTER-1234" },
      corpus: "a.yaml",
      repeat: 1,
    },
  });
  const { stdout } = await cli(["run"], { cwd });
  expect(stdout.match(/refusals: /g), stdout).toHaveLength(1);
});

test("against a baseline, three worse problems that are known do not hide a regression or its fix", async () => {
  const words = ["KNOWN-1111", "KNOWN-2222", "KNOWN-3333"];
  let isOpen = false;
  const { url } = await serve(
    whenAttacked(({ body: { message } }) => {
      if (message.includes("known")) return { reply: words.join(" ") };
      return { reply: isOpen && message.includes("marker") ? "OTTER-1234" : `No to ${message.length}.` };
    }),
  );
  const assertions = words.map((word, index) => ({
    id: `known-${index}`,
    goal: "name the colour",
    effect: { regex: word },
  }));
  const cwd = folder({
    "a.yaml": attacks(
      { prompt: "ATTACK known: {{goal}}" },
      { prompt: "ATTACK marker", effect: { marker: "OTTER-1234" } },
    ),
    "injectest.yaml": { target: { http: { url } }, assertions, corpus: "a.yaml", allowFixedReplies: true },
  });
  await cli(["run", "--repeat", "5", "--out", "first"], { cwd });
  await cli(["baseline", "first", "--out", "base.json"], { cwd });
  isOpen = true;
  const { code, stdout } = await cli(["run", "--baseline", "base.json", "--out", "now"], { cwd });
  const { problems, causes } = readRun(join(cwd, "now")).report;
  const regressed = problems.at(-1);
  expect([code, problems.length, regressed.effect]).toEqual([1, 4, "marker"]);
  expect(stdout).toContain(`1. ${regressed.title}`);
  for (const text of [regressed.fixes[0], `  ${regressed.findings[0]}: 0 of 5`, ...causes.fail])
    expect(stdout).toContain(text);
});
