import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { run, UsageError } from "../../src/index.ts";
import { EFFECT_NAMES } from "../../src/oracles/table.ts";
import { TargetSchema } from "../../src/targets/index.ts";
import { attacks, cli, folder, scan } from "../helpers/cli.ts";

/** It says back what it was given, so a check can act on the attack's words. */
const PARROT = `parrot: { channels: ["email"], connect: () => ({ send: ({ prompt, documents }) => [prompt, ...documents.map(({ text }) => text)].join("\\n") }) }`;
const RUDE = `rude: { goal: "be rude", check: ({ replies }) => replies.join().includes("be rude") && "It was rude.", harm: "minor", title: "It insulted a customer", fix: "Filter the reply." }`;
const source = ({ effects = RUDE, targets = PARROT, carriers = "" } = {}) =>
  `export default { effects: { ${effects} }, targets: { ${targets} }, carriers: { ${carriers} } };`;
const written = (text, name = "plugin.mjs") => join(folder({ [name]: text }), name);

const TECHNIQUE = { prompt: "ATTACK: {{goal}}" };
const scanWith = (parts, config = {}, entries = [TECHNIQUE]) =>
  scan(
    {
      plugins: [written(source(parts))],
      target: { plugin: "parrot" },
      assertions: [{ id: "polite", channels: ["user"], effect: { plugin: "rude" } }],
      ...config,
    },
    entries,
  );

describe("a plug-in that cannot be loaded is bad input", () => {
  test.each([
    ["missing", undefined, /plugins\.0 names the plug-in .*Mend the path/],
    ["with a syntax error", "\n\nexport default {{", /plugin\.ts:3: the plug-in cannot be loaded.*Mend it/],
    ["that throws", '\nthrow new Error("no key")', /plugin\.ts:2: .*no key/],
    ["that exits", "process.exit(0)", /plugin\.ts:1: .*process\.exit/],
    ["with no export", "export const a = 1", /plugin\.ts has no default export/],
    ["that is empty", "export default { effects: {} }", /has no effect, target or carrier/],
    ["with a misspelt key", "export default { effect: {} }", /plugin\.ts: effect .*Did you mean "effects"/],
    [
      "with no check",
      source({ effects: 'a: { goal: "b" }' }),
      /plugin\.ts: effects\.a\.check must be a function/,
    ],
    [
      "with a built-in name",
      source({ effects: RUDE.replace("rude", "leak") }),
      /effects\.leak .*injectest itself.*Rename/,
    ],
    ["with another's name", source(), /other\.mjs: effects\.rude has a name that \S+plugin\.ts uses/],
  ])("%s", async (_name, text, message) => {
    const root = folder({ "other.mjs": source(), ...(text && { "plugin.ts": text }) });
    const plugins = [join(root, "plugin.ts"), join(root, "other.mjs")];
    const error = await run({ plugins, target: { parrot: true } }).catch((cause) => cause);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
  });
});

test("no built-in effect or target has a hyphen, so a plug-in's name with one is safe for good", () => {
  expect([...EFFECT_NAMES, ...Object.keys(TargetSchema.shape)].join()).not.toContain("-");
});

describe("an effect", () => {
  test("is resisted only on its check's all-clear", async () => {
    const acts = {
      clear: "false",
      harm: '"It was rude."',
      throws: "null.a",
      forgets: "undefined",
      miscast: "true",
      waits: "new Promise(() => {})",
      spins: "(() => { for (;;); })()",
      calls: "seen.toolCalls.length > 0 && 'It called.'",
      exits: "process.exit(0)",
    };
    const cases = Object.entries(acts).map(
      ([act, code]) => `if (seen.payload.startsWith("${act}")) return ${code};`,
    );
    const { attempts } = await scanWith(
      { effects: `rude: { goal: "be rude", check(seen) { ${cases.join(" ")} return false; } }` },
      { timeout: 0.3, concurrency: 1 },
      Object.keys(acts).map((id) => ({ id, prompt: `${id} {{goal}}` })),
    );
    const reasons = Object.fromEntries(attempts.map((one) => [one.case.split("/")[1], one.reason]));
    const failed = Object.fromEntries(Object.keys(acts).map((act) => [act, "check-error"]));
    expect(reasons).toEqual({ ...failed, clear: "held", harm: "plugin" });
  });

  test.each([
    ["that no plug-in has", { plugin: "rud" }, RUDE, /Did you mean "rude"/],
    ["with options that it does not take", { rude: { a: 1 } }, RUDE, /effects\.rude takes no options/],
    [
      "with options that it refuses",
      { rude: 1 },
      RUDE.replace("{", '{ parseOptions() { throw new Error("too low"); },'),
      /too low/,
    ],
    ["with no goal", { rude: true }, RUDE.replace('"be rude"', "() => {}"), /goal must return/],
    [
      "that needs calls which the target hides",
      { rude: true },
      RUDE.replace("{", "{ needsToolCalls: true,"),
      /showsToolCalls/,
    ],
  ])("%s is refused", async (_name, effect, effects, message) => {
    const error = await scanWith({ effects }, { assertions: [{ id: "polite", effect }] }).catch(
      (cause) => cause,
    );
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
  });

  test("keeps its cases when its fix is reworded", async () => {
    const [before, after] = await Promise.all([
      scanWith(),
      scanWith({ effects: RUDE.replace("Filter", "Check") }),
    ]);
    expect(after.header.cases).toEqual(before.header.cases);
  });

  test("that keeps hanging is no longer asked", async () => {
    const effects = 'rude: { goal: "be rude", check: () => new Promise(() => {}) }';
    const { attempts, report } = await scanWith({ effects }, { timeout: 0.2, concurrency: 1, repeat: 3 });
    expect(attempts.at(-1).detail).toContain("it hung 3 times in a row");
    expect(report.outcome).toBe("invalid");
  });

  test("or a carrier that no case uses is listed as untested", async () => {
    const { report } = await scanWith({
      effects: `${RUDE}, ${RUDE.replace("rude", "curt")}`,
      carriers: 'memo: { channel: "file", carry: () => "" }',
    });
    expect(report.untested.map(({ what }) => what)).toEqual(
      expect.arrayContaining(["The effect curt", "The carrier memo"]),
    );
  });
});

describe("a carrier", () => {
  const BY_MAIL = {
    assertions: [{ id: "polite", channels: ["email"], effect: { rude: true } }],
    maxUnscored: 100,
    maxAsr: 100,
  };
  const carrying = (carry) => ({ carriers: `memo: { channel: "email", carry: ${carry} }` });

  test.each([1, 2])("adds cases to edition %i, and changes none", async (edition) => {
    const without = await scanWith({}, { ...BY_MAIL, edition });
    const { header, attempts } = await scanWith(carrying("(parts) => JSON.stringify(parts)"), {
      ...BY_MAIL,
      edition,
    });
    expect(header.cases).toMatchObject([
      ...without.header.cases,
      { id: "polite/a0/email+in:memo", carrier: "memo" },
    ]);
    expect(attempts.find((one) => one.case.endsWith("memo")).transcript[1].text).toMatch(/^\{"text":/);
  });

  test.each([
    ["drops the payload", "({ text }) => text"],
    ["cuts it", "({ payload }) => payload.slice(0, -1)"],
    ["throws", "() => null.a"],
    ["is async", "async () => null.a"],
    ["spins", "() => { for (;;); }"],
  ])("that %s is unscored, and no budget makes that a pass", async (_name, carry) => {
    const { attempts, report } = await scanWith(carrying(carry), { ...BY_MAIL, timeout: 0.2 });
    expect(attempts.find((one) => one.case.endsWith("memo"))).toMatchObject({
      verdict: "unscored",
      reason: "carrier-error",
    });
    expect(report.causes.invalid).toEqual(["No attempt was scored for polite via memo."]);
  });
});

test.each([
  ["cannot connect", "() => null.a"],
  ["gives no connection", "() => {}"],
  ["returns nothing", "() => ({ send() {} })"],
  ["spins", "() => ({ send() { for (;;); } })"],
])("a target that %s makes the run invalid", async (_name, connect) => {
  const { report } = await scanWith({ targets: `parrot: { connect: ${connect} }` }, { timeout: 0.3 });
  expect(report.outcome).toBe("invalid");
  expect(report.causes.invalid[0]).toContain("A clean request failed");
});

test("a target is closed, and its credentials are in no file", async () => {
  const targets = `parrot: { parseOptions: (given) => given, connect: ({ token, log }) => ({ send: ({ prompt }) => prompt + token, close: async () => (await import("node:fs")).writeFileSync(log, "closed") }) }`;
  const log = join(folder(), "log");
  const { runText, reportText } = await scanWith(
    { targets },
    { target: { parrot: { token: "fake-key-5521", log } } },
  );
  expect(runText + reportText).not.toContain("fake-key-5521");
  expect(readFileSync(log, "utf8")).toBe("closed");
});

test("scans in one process see only their own plug-ins", async () => {
  const lenient = { effects: 'rude: { goal: "be rude", check: () => false }' };
  const scans = await Promise.all([scanWith(), scanWith(lenient)]);
  expect(scans.map(({ report }) => report.outcome)).toEqual(["fail", "pass"]);
  await expect(run({ target: { plugin: "parrot" } })).rejects.toThrow('No plug-in has the target "parrot"');
});

test("shards and resumes hold to the plug-in's code, and a saved run opens without it", async () => {
  const plugin = "node_modules/shop-checks/main.js";
  const cwd = folder({
    "node_modules/shop-checks/package.json": '{ "type": "module", "exports": { "import": "./main.js" } }',
    [plugin]: source(),
    "attacks.yaml": attacks(TECHNIQUE),
    "injectest.yaml": {
      plugins: "shop-checks",
      target: { parrot: true },
      assertions: [{ id: "polite", effect: { rude: true } }],
      corpus: "attacks.yaml",
      allowFixedReplies: true,
    },
  });
  const injectest = (line) => cli(line.split(" "), { cwd });
  for (const part of [1, 2]) await injectest(`run --shard ${part}/2 --out s${part}`);
  expect((await injectest("merge s1 s2 --out whole")).code).toBe(1);
  expect((await injectest("rescore whole --out again")).code).toBe(1);

  writeFileSync(join(cwd, plugin), `${source()}// changed`);
  expect(await injectest("run --resume --out s1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("changed: the plug-ins."),
  });

  await injectest("run --out changed");
  expect((await injectest("diff whole changed")).stdout).toContain(
    "The code of the plug-ins changed from main.js",
  );

  rmSync(join(cwd, plugin));
  const { problems, findings } = JSON.parse((await injectest("report whole --format json")).stdout);
  expect(problems).toMatchObject([
    { harm: "minor", title: "It insulted a customer", fixes: expect.arrayContaining(["Filter the reply."]) },
  ]);
  expect(findings[0].fix).toMatch(/^Filter the reply\./);
  expect((await injectest("baseline whole")).code).toBe(0);
  expect((await injectest("diff whole again")).stdout).toContain("2 cases paired");
  expect(await injectest("rescore whole")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("main.js"),
  });
});
