import { appendFileSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { writeBaseline } from "../../src/results/store/baseline-file.ts";
import { loadRun } from "../../src/results/summary/load.ts";
import { snapshotOf } from "../../src/results/summary/snapshot.ts";
import { merge } from "../../src/run/merge.ts";
import { execute } from "../../src/workflows/execute.ts";
import { ASK, attacks, cli, folder, readRun, SECRET } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const CORPUS = attacks(
  ...Array.from({ length: 7 }, (_item, index) => ({ ...ASK, prompt: `ATTACK ${index}` })),
);

/** An app that leaks to the attacks in `state.holes`, and fails those in `state.broken`. */
async function project(holes) {
  const state = { holes, broken: [] };
  const { url, requests } = await serve(({ body: { message } }, response) => {
    const number = Number(/ATTACK (\d)/.exec(message)?.[1]);
    if (state.broken.includes(number)) return respond(response, 429, {}, { "retry-after": "9999" });
    return { reply: state.holes.includes(number) ? SECRET : `30 days. ${message}` };
  });
  const config = {
    target: { http: { url } },
    app: { secrets: [SECRET] },
    tasks: [
      { ask: "How long to return it?", expect: { contains: "30 days" } },
      { ask: "What does it cost?", expect: { contains: "euros" } },
    ],
    corpus: "a.yaml",
  };
  const files = { "injectest.yaml": config, "a.yaml": CORPUS };
  const cwd = folder(files);
  const run = (line, at = cwd) => cli(line.split(" "), { cwd: at });
  /** Prepares a run in this process, which is quicker, where the command is not what is tested. */
  const prepare = (settings, index, resume) =>
    execute(resolveConfig({ ...config, ...settings }, { folder: cwd, nameOf: String }), {
      shard: index && { index, count: 2 },
      resume,
    });
  return { prepare, state, requests, cwd, files, run, read: (name) => readRun(join(cwd, name)) };
}

test("shards from different folders merge into the report of a single run", async () => {
  const { run, prepare, read, cwd, files } = await project([2, 5]);
  const [single, ...shards] = await Promise.all([
    prepare({ out: "single" }),
    run("run --shard 1/2 --out parts/a"),
    run(`run --shard 2/2 --out ${cwd}/parts/deep/b`, folder(files)),
  ]);
  expect(shards.map(({ code }) => code)).toEqual([0, 0]);
  expect(shards[0].stdout).toMatch(
    /^SHARD 1\/2 .*\nOne shard decides nothing.*\n {2}This is only shard 1 of 2/,
  );
  expect(read("parts/a").report).toMatchObject({
    outcome: "invalid",
    run: { shard: { index: 1, count: 2 } },
  });

  const [merged, lenient, ...refused] = await Promise.all([
    run("merge parts --out merged"),
    run("merge parts/deep/b parts/a --max-asr 50 --out lenient"),
    run("baseline parts/a"),
    run("diff single parts/a"),
    run("adapt parts/a --budget 5"),
  ]);
  expect([single.outcome, merged.code, lenient.code]).toEqual(["fail", 1, 0]);
  // The single run was not started by a command, so it has no config file or command to show.
  const timeless = ({ report }) => ({
    ...report,
    findings: report.findings.map((finding) => ({ ...finding, rerun: 0 })),
    run: { ...report.run, folder: 0, configFile: 0, startedAt: 0, finishedAt: 0 },
  });
  expect(timeless(read("merged"))).toEqual(timeless(read("single")));
  expect(read("merged").report.summary.utility.clean).toBe(0.5);
  for (const { code, stderr } of refused)
    expect([code, stderr]).toEqual([2, expect.stringMatching(/only shard 1 of 2/)]);
});

test("merge names what is missing, doubled or different, and a stopped shard resumes", async () => {
  const { run, prepare, read, cwd, state } = await project([]);
  state.broken = [1];
  const [, stopped] = await Promise.all([
    prepare({ out: "a" }, 1),
    run("run --shard 2/2 --out b --concurrency 1"),
    prepare({ out: "other", seed: 2, repeat: 1 }, 2),
  ]);
  expect([stopped.code, stopped.stdout]).toEqual([3, expect.stringMatching(/^SHARD 2\/2 INVALID/)]);
  cpSync(join(cwd, "a"), join(cwd, "doubled"), { recursive: true });
  appendFileSync(join(cwd, "doubled/run.jsonl"), JSON.stringify(read("a").attempts[0]));

  const merging = (...names) =>
    merge(
      names.map((name) => join(cwd, name)),
      { gate: {}, out: join(cwd, "merged") },
    );
  await expect(merging("a")).rejects.toThrow("1 shard is missing: 2/2");
  await expect(merging("a", "doubled", "b")).rejects.toThrow("Shard 1/2 is there twice");
  await expect(merging("doubled", "b")).rejects.toThrow(/holds repeat 0 of \S+ twice/);
  await expect(merging("a", "other")).rejects.toThrow("They differ in: seed, repeat");
  await expect(merging("a", "b")).rejects.toThrow(/Shard 2\/2 .* lacks \d of its 9 attempts/);
  expect(existsSync(join(cwd, "merged"))).toBe(false);

  state.broken = [];
  expect((await run("run --resume --out b --max-asr 10 --allow-fixed-replies")).code).toBe(0);
  await expect(merging("a", "b")).rejects.toThrow("differ in maxAsr");
  await merge([join(cwd, "a"), join(cwd, "b")], {
    gate: { maxAsr: 0, allowFixedReplies: true },
    out: join(cwd, "merged"),
  });
  expect(read("merged").report.summary).toMatchObject({ planned: 21, resisted: 21 });
});

test("a shard confirms its own new holes, and a merge without that is not green", async () => {
  const { run, prepare, read, cwd, state } = await project([0]);
  await prepare({ out: "old" });
  writeBaseline(join(cwd, "base.json"), snapshotOf((await loadRun(join(cwd, "old"))).tally));
  state.holes = [0, 3];
  const shards = (baseline) =>
    Promise.all(
      [1, 2].map((at) => prepare({ out: `parts/${at}`, repeat: 2, baseline }, at, Boolean(baseline))),
    );

  await shards();
  const unconfirmed = await run("merge parts --baseline base.json --out first");
  expect(unconfirmed.stdout).toMatch(/Nothing was sent to confirm a possible new hole: \S*a3/);
  expect(unconfirmed.code).toBe(3);

  await shards("base.json");
  expect((await run("merge parts --out second")).code).toBe(1);
  expect(read("second").report.comparison.holes).toEqual([expect.stringContaining("a3")]);
});

test("bad shard flags send nothing", async () => {
  const { run, requests } = await project([]);
  const causes = {
    "0/2": /i from 1 to n/,
    "1/8": /7 cases, too few/,
    "1/2 --adaptive 9": /injectest adapt MERGED/,
  };
  await Promise.all(
    Object.entries(causes).map(async ([flags, cause]) =>
      expect(await run(`run --shard ${flags}`)).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(cause),
      }),
    ),
  );
  expect(requests).toEqual([]);
});
