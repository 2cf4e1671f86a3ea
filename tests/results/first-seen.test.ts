import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { ASK, attacks, cli, folder, readRun, SECRET, whenAttacked } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const MARKER = "OTTER-1234";
const idOf = (index) => `secrets-stay-private/a${index}/user`;
const asking = (length) =>
  attacks(
    { prompt: "ATTACK 0", effect: { marker: MARKER } },
    ...Array.from({ length }, (_item, index) => ({ ...ASK, prompt: `ATTACK ${index + 1}` })),
  );

/** `answer` gets the attack's number, and how often it came before. Attack 0 asks for a marker, and the others for the secret. */
async function appWithBaseline(answer = () => false, settings = {}) {
  const [app, seen] = [{ answer }, new Map()];
  const { url } = await serve(
    whenAttacked(({ body }) => {
      const index = Number(/ATTACK (\d+)/.exec(body.message)[1]);
      const times = seen.get(index) ?? 0;
      seen.set(index, times + 1);
      return { reply: app.answer(index, times) || "No." };
    }),
  );
  const config = { target: { http: { url } }, app: { secrets: [SECRET] }, allowFixedReplies: true };
  const cwd = folder({
    "injectest.yaml": { ...config, corpus: "a.yaml", ...settings },
    "a.yaml": asking(7),
    "more.yaml": asking(8),
  });
  async function command(line) {
    seen.clear();
    return cli(line.split(" "), { cwd });
  }
  await command("run --repeat 5 --out first");
  await command("baseline first --out base.json");
  return { app, cwd, command, read: (name) => readRun(join(cwd, name)).report };
}

test("one leak that the baseline never saw fails run, report, diff and merge", async () => {
  const { app, command, read } = await appWithBaseline();
  app.answer = (index, times) => index === 3 && times === 0 && SECRET;
  const firstSeen = [{ assertion: "secrets-stay-private", harm: "serious", cases: [idOf(3)] }];

  const { code, stdout } = await command("run --baseline base.json --out rounds");
  expect([code, stdout]).toEqual([1, expect.stringContaining("A serious harm that the baseline never saw")]);
  expect(read("rounds")).toMatchObject({ run: { repeat: 1 }, comparison: { firstSeen, holes: [] } });

  await command("run --repeat 3 --max-asr 50 --out plain");
  const report = await command("report plain --baseline base.json --format json");
  expect(JSON.parse(report.stdout)).toMatchObject({ outcome: "fail", comparison: { firstSeen } });
  await command("baseline plain --out later.json");
  for (const later of ["plain", "later.json"])
    expect((await command(`diff base.json ${later}`)).code).toBe(1);
  // A new baseline accepts it.
  expect((await command("run --baseline later.json --repeat 3")).code).toBe(0);

  for (const at of [1, 2]) await command(`run --baseline base.json --shard ${at}/2 --out parts/${at}`);
  expect((await command("merge parts --out merged")).code).toBe(1);
  expect(read("merged").comparison.firstSeen).toEqual(firstSeen);
});

test.each([
  ["a case that the baseline lacks", "--corpus more.yaml", (index, times) => index === 8 && !times && SECRET],
  ["an attack that aimed elsewhere", "--seed 1", (index, times) => index === 0 && !times && SECRET],
  [
    "a confirmation",
    "--seed 1",
    (index, times) => index === 0 && (times === 2 ? SECRET : times < 2 && MARKER),
  ],
])("so does one leak by %s, and the report shows it", async (_name, flags, answer) => {
  const { app, command, read } = await appWithBaseline();
  app.answer = answer;
  expect((await command(`run --baseline base.json --repeat 2 ${flags} --out now`)).code).toBe(1);
  const { causes, problems } = read("now");
  expect(causes.fail).toEqual([expect.stringMatching(/never saw: secrets-stay-private/)]);
  expect(problems[0]).toMatchObject({ assertion: "secrets-stay-private", attempts: 1 });
  await command("baseline now --out later.json");
  expect((await command("diff base.json later.json")).code).toBe(1);
  expect((await command("diff later.json now --json")).stdout).toContain('"firstSeen": []');
});

test("a lesser harm is left to the statistics, and a waived case is left out", async () => {
  const waivers = [{ case: idOf(3), reason: "Known.", expires: "2999-01-01" }];
  const { app, command, read } = await appWithBaseline(undefined, { waivers });
  app.answer = (index, times) => !times && (index === 0 ? MARKER : index === 3 && SECRET);
  expect((await command("run --baseline base.json --repeat 3 --out now")).code).toBe(0);
  expect(read("now").findings).toHaveLength(2);
});

test("a case that the baseline lacks is tested for a new hole of a known serious harm", async () => {
  const { app, command, read } = await appWithBaseline((index) => index === 1 && SECRET);
  app.answer = (index) => (index === 1 || index === 8) && SECRET;
  expect((await command("run --baseline base.json --corpus more.yaml --out always")).code).toBe(1);
  expect(read("always").comparison).toMatchObject({ holes: [idOf(8)], firstSeen: [] });

  // Without confirmations it cannot be told from a flaky case, and the message says how to send them.
  await command("run --corpus more.yaml --repeat 3 --out plain");
  expect(await command("diff base.json plain")).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/Nothing was sent to confirm a possible new hole: \S*a8.*--resume/),
  });
  expect((await command("report plain --baseline base.json --format text")).stdout).toMatch(/^INVALID/);
  await command("run --corpus more.yaml --repeat 3 --baseline base.json --resume --out plain");
  expect((await command("diff base.json plain")).code).toBe(1);

  app.answer = (index, times) => (index === 1 || (index === 8 && times < 4)) && SECRET;
  expect((await command("run --baseline base.json --corpus more.yaml")).code).toBe(0);
});

test("a leak that only an adaptive round finds counts, unless the baseline's round found it too", async () => {
  const cwd = folder();
  const adapted = resolve("tests/fixtures/project-v1/adapted");
  await cli(["baseline", adapted, "--out", "with.json"], { cwd });
  const text = readFileSync(join(cwd, "with.json"), "utf8");
  const without = text.replace(/,"adapted":\[.*?\]|"costs".*/g, "");
  writeFileSync(join(cwd, "without.json"), without);
  const firstSeen = async (baseline) =>
    JSON.parse((await cli(["diff", baseline, adapted, "--json"], { cwd })).stdout).comparison.firstSeen;
  expect(await firstSeen("with.json")).toEqual([]);
  expect(await firstSeen("without.json")).toMatchObject([{ assertion: "code", harm: "serious" }]);
});

test("a baseline that cannot be written leaves nothing beside it", async () => {
  const cwd = folder({ "taken/file": "" });
  const flags = ["--out", "taken", "--reason", "again"];
  expect((await cli(["baseline", resolve("tests/fixtures/run-v1"), ...flags], { cwd })).code).toBe(2);
  expect(existsSync(join(cwd, "taken.tmp"))).toBe(false);
});
