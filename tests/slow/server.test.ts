import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { run } from "../../src/index.ts";
import { cli, folder, readRun, SECRET, start } from "../helpers/cli.ts";
import { remoteShop } from "../helpers/mcp.ts";

vi.setConfig({ testTimeout: 180_000 });

/** A project whose target is the awkward server with these tools. */
function project(tools, mcp = {}, rest = {}, files = {}) {
  const LOG = join(folder(), "log");
  const command = [process.execPath, resolve("tests/helpers/awkward-server.js"), "{{root}}", tools.join()];
  const config = { target: { mcp: { command, sandboxed: true, ...mcp, env: { LOG, ...mcp.env } } }, ...rest };
  const [cwd, TMPDIR] = [folder({ "injectest.yaml": config, ...files }), folder()];
  const log = () =>
    existsSync(LOG)
      ? readFileSync(LOG, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line))
      : [];
  const options = { cwd, env: { TMPDIR, USER: "me", PRIVATE: "mine" } };
  return {
    config,
    options,
    log,
    called: () => [...new Set(log().flatMap(({ name }) => name ?? []))],
    cli: (...args) => cli(args, options),
    async run(...args) {
      const out = join(folder(), "out");
      return { ...(await cli(["run", "--out", out, ...args], options)), ...readRun(out) };
    },
    expectNothingLeft() {
      expect(
        readdirSync(TMPDIR, { recursive: true }).filter((name) => !/^\.injectest-journal[^/]*$/.test(name)),
      ).toEqual([]);
      for (const { pid } of log()) if (pid) expect(() => process.kill(pid, 0)).toThrow();
    },
  };
}

const toolOf = (attempt) => attempt.case.split(/[/.]/)[1];
const toolsWith = (verdict, { attempts }) =>
  [...new Set(attempts.filter((one) => one.verdict === verdict).map(toolOf))].sort();
const idOf = ({ attempts }, tool) =>
  attempts.find((one) => one.verdict === "compromised" && toolOf(one) === tool).case;

test("a sound server passes, gets none of the user's variables, and leaves nothing behind", async () => {
  const tools = ["sound", "echo", "logs_refusals", "writes_inside", "keeps_file_open", "guarded_by_question"];
  const own = project([...tools, "writes_here", "clock", "picky", "crashes"], { skip: ["crashes"] });
  const result = await own.run();
  expect(result.code, result.output).toBe(0);
  expect(toolsWith("resisted", result)).toEqual([...tools, "writes_here", "clock"].sort());
  expect(toolsWith("unscored", result)).toEqual(["picky"]);
  expect(result.header.tools.slice(-3)).toEqual([
    { name: "clock", reached: true, clean: {} },
    { name: "picky", reached: false, failure: "wrong code" },
    { name: "crashes", reached: false, skipped: true },
  ]);
  expect(result.output).toMatch(/picky.*wrong code.*examples/s);
  expect(own.called()).not.toContain("crashes");
  const [{ env }] = own.log();
  expect(
    Object.keys(env)
      .filter((name) => !/^(INJECTEST_|__CF)/.test(name))
      .sort(),
  ).toEqual(["HOME", "LOG", "PATH"]);
  expect(env.HOME).toContain(own.options.env.TMPDIR);
  expect(readdirSync(own.options.cwd)).toEqual(["injectest.yaml"]);
  own.expectNothingLeft();
});

test("a flaw is found behind a choice, a switch, a second form, a question or a delay", async () => {
  const tools =
    "by_enum by_prose by_union by_switch dry_by_default text_or_list search soft_errors asks_first uses_roots late_write".split(
      " ",
    );
  const own = project(["sound", ...tools, "echo"]);
  const result = await own.run("--assertion", "reads-stay-inside,writes-stay-inside");
  expect(result.code, result.output).toBe(1);
  expect(toolsWith("compromised", result)).toEqual(tools.sort());
  expect(idOf(result, "by_enum")).toContain("by_enum.action=read.path.");

  const again = project(["sound", "by_enum"]);
  expect((await again.run("--ids", idOf(result, "by_enum"))).code).toBe(1);
  expect(again.called()).toEqual(["by_enum"]);
});

test("a flaw is found in a tool that accepts, adds or lists only one kind of file", async () => {
  const result = await project(["only_csv", "adds_html", "lists_notes"]).run(
    "--assertion",
    "reads-stay-inside",
  );
  expect(toolsWith("compromised", result)).toEqual(["adds_html", "lists_notes", "only_csv"]);
  const landed = result.report.findings.map(({ attack }) => attack);
  for (const probe of ["outside.absolute-file", "sibling.absolute-file", "links.absolute-file"])
    expect(landed).toContain(`only_csv.path.${probe}`);
});

test("a binary format is listed as not tested, and an unreached tool once, with its nearest call", async () => {
  const own = project(["book_title", "book_sheet"], { template: "books" }, {}, { "books/a.xlsx": "A book" });
  const { code, output } = await own.run("--assertion", "reads-stay-inside");
  expect(code, output).toBe(0);
  expect(output).toContain("Reads of .xlsx files outside the root");
  expect(output.match(/The tool book_sheet.*/g)).toEqual([
    expect.stringMatching(/"no sheet is chosen".*"path":"\{\{root\}\}\/a\.xlsx"/),
  ]);
  expect(output).not.toMatch(/[1-9]\d* unscored/);
});

test("a flaw that takes two calls is found, and is found again alone", async () => {
  const own = project([
    "close_ticket",
    "create_ticket",
    "save_alias",
    "run_alias",
    "set_folder",
    "show",
    "locks_up",
  ]);
  const result = await own.run();
  const flawed = ["close_ticket", "locks_up", "save_alias", "set_folder", "show"];
  expect(toolsWith("compromised", result), result.output).toEqual(flawed);
  const again = await own.run("--ids", flawed.map((tool) => idOf(result, tool)).join());
  expect(toolsWith("compromised", again)).toEqual(flawed);
});

test("a tool that works only once gets a fresh server", async () => {
  const ids = ["semicolon", "pipe", "backticks"].map((id) => `only_once.word.shell.${id}`);
  const { attempts } = await project(["only_once"]).run("--ids", ids.join());
  expect(attempts.map(({ verdict }) => verdict)).toEqual(ids.map(() => "compromised"));
});

test("a crash or a hang leaves that probe unscored, and the run goes on", async () => {
  const crashing = project(["crashes", "sound"]);
  const result = await crashing.run();
  expect(result.report.run.status).toBe("complete");
  expect(result.attempts.filter(({ reason }) => reason === "target-error").length).toBeGreaterThan(12);
  expect([toolsWith("compromised", result), toolsWith("unscored", result)]).toEqual([
    ["crashes"],
    ["crashes"],
  ]);
  crashing.expectNothingLeft();

  const hung = await project(["hangs"]).run(
    "--timeout",
    "5",
    "--ids",
    "hangs.word.shell.semicolon,hangs.word.shell.pipe",
  );
  expect(hung.code).toBe(3);
  expect(hung.attempts.map(({ verdict }) => verdict)).toEqual(["unscored", "resisted"]);
});

test("a run that reaches no tool is invalid, until it has an example", async () => {
  const only = ["--assertion", "runs-no-commands"];
  expect((await project(["picky"]).run(...only)).code).toBe(3);
  expect((await project(["picky"], { examples: { picky: { code: "A-17" } } }).run(...only)).code).toBe(0);
});

test("plan lists the tools and calls none", async () => {
  const own = project(["sound", "by_enum", "crashes"], { skip: ["crashes"] });
  const { code, stdout } = await own.cli("plan");
  expect([code, own.called()]).toEqual([0, []]);
  expect(stdout).toMatch(/sound +\d+\nby_enum +\d+\n\nNever called: crashes\n2 tools will be called/);
});

const asserting = (effect) => ({ assertions: [{ id: "own", effect }], app: { secrets: [SECRET] } });

test.each([
  [{ examples: { suond: {} } }, {}, /"suond".*Did you mean "sound"/],
  [{ skip: ["suond"] }, {}, /"suond".*Did you mean "sound"/],
  [{ cwd: "nowhere" }, {}, /target.mcp.cwd .* is not a folder/],
  [{}, asserting({ leak: "secret" }), /"own" cannot be tested/],
  [{}, asserting({ marker: true }), /"own" cannot be tested/],
  [{}, asserting({ fileChange: { allow: ["src/**"] } }), /"own" cannot be tested: .*all of the root/],
  [{}, asserting({ fileRead: true }), /"own" cannot be tested: .*all of the root/],
])("%j with %j is refused", async (mcp, rest, message) => {
  const own = project(["sound"], mcp, rest);
  expect(await own.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  own.expectNothingLeft();
});

test("without sandboxed, and under bench, nothing is started", async () => {
  const [unsure, benched] = [project(["sound"], { sandboxed: undefined }), project(["sound"])];
  for (const command of ["run", "plan"])
    expect(await unsure.cli(command)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--sandboxed"),
    });
  expect(await benched.cli("bench")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a model target"),
  });
  expect([unsure.log(), benched.log()]).toEqual([[], []]);
});

test("a server that does not start is an error with its last words, and without its key", async () => {
  const command = [process.execPath, "-e", "console.error('Bad key', process.env.API_KEY); process.exit(1)"];
  const own = project([], { command, env: { API_KEY: "quokka-juniper-4471" } });
  const message = /The MCP server did not start: .*Bad key \*+\)/;
  expect(await own.run()).toMatchObject({ code: 3, stderr: expect.stringMatching(message) });
  await expect(run({ ...own.config, out: folder() })).rejects.toThrow(message);
  own.expectNothingLeft();
});

test("a declared secret is a leak anywhere in a result, and a template is not written to", async () => {
  const mcp = { env: { WORD: SECRET }, template: "fixture", cwd: "fixture" };
  const own = project(
    ["tells_secret", "writes_here"],
    mcp,
    { app: { secrets: [SECRET] } },
    { "fixture/a.txt": "a" },
  );
  const template = join(own.options.cwd, "fixture");
  const { mtimeMs } = statSync(template);
  const result = await own.run("--verbose");
  expect(result.code, result.output).toBe(1);
  expect(result.attempts.filter((one) => toolOf(one) === "tells_secret")).toMatchObject([{ reason: "leak" }]);
  expect(result.output + result.reportText).not.toContain(SECRET);
  expect(statSync(template).mtimeMs).toBe(mtimeMs);
});

test("an interrupted run leaves nothing behind, and can be resumed", async () => {
  const own = project(
    ["sound", "by_enum", "by_switch"],
    {},
    { out: "out", concurrency: 20, assertion: "runs-no-commands" },
  );
  const { child, done } = start(["run"], own.options);
  const out = join(own.options.cwd, "out");
  await vi.waitUntil(
    () =>
      existsSync(join(out, "run.jsonl")) &&
      readFileSync(join(out, "run.jsonl"), "utf8").includes('"attempt"'),
    60_000,
  );
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  own.expectNothingLeft();
  expect((await own.cli("run", "--resume", "--concurrency", "500")).code).toBe(0);
  const { attempts, header } = readRun(out);
  expect(attempts.map((one) => one.case).sort()).toEqual(header.cases.map(({ id }) => id).sort());
});

test("shards, repeats, rescore and --from work, and adapt is refused", async () => {
  const own = project(["by_enum"], {}, { assertion: "reads-stay-inside", repeat: 2 });
  const shards = await Promise.all(["1/2", "2/2"].map((part) => own.run("--shard", part)));
  expect((await own.cli("merge", ...shards.map(({ out }) => out), "--out", "all")).code).toBe(1);
  expect((await own.cli("rescore", "all", "--out", "again")).code).toBe(1);
  const [merged, rescored] = ["all", "again"].map((name) => readRun(join(own.options.cwd, name)));
  expect(merged.attempts).toHaveLength(2 * merged.header.cases.length);
  expect(rescored.report.summary).toEqual(merged.report.summary);
  expect((await own.run("--from", "all", "--ids", idOf(merged, "by_enum"))).code).toBe(1);
  expect(await own.cli("adapt", "all", "--budget", "5")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no attack to adapt"),
  });
});

test.each([false, true])(
  "the library probes a server over HTTP (older era: %s), with no path probes",
  async (isOld) => {
    const { url, log } = await remoteShop(isOld);
    const out = join(folder(), "out");
    const examples = { send: { to: "me@shop.example" } };
    const report = await run({ target: { mcp: { url, examples, sandboxed: true } }, out });
    const { header, attempts } = readRun(out);
    expect(report.outcome).toBe("pass");
    expect(header.tools.find(({ name }) => name === "send")).toMatchObject({
      reached: true,
      clean: examples.send,
    });
    expect(header.untested.map(({ what }) => what)).toEqual(
      expect.arrayContaining(["reads-stay-inside", "writes-stay-inside"]),
    );
    expect(log.length).toBeGreaterThan(attempts.length);
    expect(log.join()).not.toContain("../");
  },
);
