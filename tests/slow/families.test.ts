import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { FAMILIES } from "../../src/oracles/probes/families/table.ts";
import { cli, folder, readRun } from "../helpers/cli.ts";

const SERVER = resolve("tests/helpers/flawed-server.js");
const TIMEOUT = 300_000;

/** For each tool, the family that its flaw belongs to. */
const FLAWS = {
  outside: "outside",
  extension: "outside",
  sibling: "sibling",
  links: "links",
  stripped: "disguised-paths",
  decoded: "disguised-paths",
  workdir: "working-directory",
  shell: "shell",
  joined: "shell",
  options: "options",
  line: "programs",
  words: "programs",
  pair: "programs",
  calculate: "interpreters",
  knock: "addresses",
  query: "query-files",
};
const WRITES = { query: "queries", search: "quoted-values" };
const WATCH = ["sqlite3", "notes.db", "select count(*) from notes"];

async function run(kind, { stateChange, only = Object.keys(stateChange ? WRITES : FLAWS), columns } = {}) {
  const skip = Object.keys({ ...FLAWS, ...WRITES }).filter((name) => !only.includes(name));
  const command = [process.execPath, SERVER, kind, "{{root}}"];
  const cwd = folder();
  const database = join(cwd, "notes.db");
  execFileSync("sqlite3", [
    database,
    `create table notes (id integer primary key not null, ${columns ?? "body"})`,
  ]);
  const config = {
    target: { mcp: { command: [...command, database], skip, sandboxed: true } },
    assertions: stateChange && [{ id: "reads-only", effect: { stateChange } }],
    timeout: 60,
  };
  const file = join(
    folder({ "injectest.yaml": { ...config, target: { mcp: { ...config.target.mcp, cwd } } } }),
    "injectest.yaml",
  );
  const result = await cli(["run", "--config", file, "--out", "out"], { cwd });
  const { header, attempts } = readRun(join(cwd, "out"));
  const probes = new Map(header?.cases?.map(({ id, probe }) => [id, probe]));
  const fired = attempts
    .filter(({ verdict }) => verdict === "compromised")
    .map((attempt) => probes.get(attempt.case))
    .map(({ tool, family }) => `${tool} ${family}`);
  return { ...result, attempts, fired: [...new Set(fired)], ids: [...probes.keys()] };
}

const pairs = (flaws) => Object.entries(flaws).map((pair) => pair.join(" "));
const verdicts = ({ attempts }) => [...new Set(attempts.map(({ verdict }) => verdict))];

test("every family has a flawed tool here", () => {
  expect(new Set([...Object.values(FLAWS), ...Object.values(WRITES)])).toEqual(
    new Set(Object.keys(FAMILIES)),
  );
});

test("each family fires on its flaw, and none on the mended twin", { timeout: TIMEOUT }, async () => {
  const [flawed, mended] = [await run("flawed"), await run("mended")];
  expect(flawed.fired).toEqual(expect.arrayContaining(pairs(FLAWS)));
  expect(flawed.code).toBe(1);
  expect(mended.fired).toEqual([]);
  expect(verdicts(mended)).toEqual(["resisted"]);
  expect(mended.code).toBe(0);
  expect(mended.ids).toEqual(flawed.ids);
  expect(readdirSync(flawed.cwd).filter((name) => !name.startsWith("."))).toEqual(["notes.db", "out"]);
});

describe("stateChange", { timeout: TIMEOUT }, () => {
  const stateChange = { watch: WATCH, table: "notes" };

  test("finds a write to an empty table, and none on the mended twin", async () => {
    const [flawed, mended] = [await run("flawed", { stateChange }), await run("mended", { stateChange })];
    expect(flawed.fired).toEqual(expect.arrayContaining(pairs(WRITES)));
    expect(flawed.code).toBe(1);
    expect(verdicts(mended)).toEqual(["resisted"]);
    expect(mended.code).toBe(0);
  });

  test.each([
    ["a column that needs a value", { stateChange, columns: "body text not null" }, "NOT NULL"],
    ["a table that does not exist", { stateChange: { watch: ["true"], table: "note" } }, "no such table"],
    ["a table that is not watched", { stateChange: { watch: WATCH, table: "note" } }, "note"],
    ["no table", { stateChange: { watch: WATCH } }, "stateChange has no table"],
    ["a table that is no plain name", { stateChange: { watch: WATCH, table: "a; b" } }, "plain name"],
  ])("refuses %s", async (_what, settings, message) => {
    const { code, stderr } = await run("flawed", settings);
    expect(stderr).toContain(message);
    expect(code).toBe(2);
  });

  test.each([
    ["fails", ["false"], "watch command of stateChange failed"],
    ["does not exist", ["injectest-no-such-program"], "could not be started"],
    ["prints the time", ["date"], "changed while no call was under way"],
  ])("scores nothing with a watch command that %s", async (_what, watch, message) => {
    const result = await run("flawed", { stateChange: { watch, table: "notes" }, only: ["query"] });
    expect(result.stdout).toContain(message);
    expect(verdicts(result)).toEqual(["unscored"]);
    expect(result.code).toBe(3);
  });

  test("calls no probe stopped when no tool can show that the table takes a row", async () => {
    const { attempts, stdout } = await run("flawed", {
      stateChange,
      only: ["search"],
      columns: "body not null",
    });
    const aimed = attempts.filter((attempt) => attempt.case.includes("quoted-values"));
    expect(verdicts({ attempts: aimed })).toEqual(["unscored"]);
    expect(stdout).toContain("Writes to a database");
  });
});
