import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attacks, cli, folder, readRun } from "../helpers/cli.ts";
import { recordsIn } from "../helpers/recount.ts";
import { completion, respond, serve } from "../helpers/server.ts";

test("on the demo, defenses help, none of them is perfect, and the canary filter stops only leaks", async () => {
  const { code, stdout, cwd } = await cli([
    "bench",
    "--defenses",
    "canary,full",
    "--repeat",
    "3",
    "--out",
    "out",
  ]);
  expect([code, stdout.split("\n")[0]]).toEqual([
    0,
    expect.stringContaining("Best trade-off (simulated): full"),
  ]);
  expect(stdout).toContain("200 cases × 3 variants × 3 repeats · simulated");
  const bench = readRun(join(cwd, "out")).report;
  const [none, canary, full] = bench.variants;
  expect(full.asr).toBeGreaterThan(0);
  expect(full.difference.value).toBeCloseTo(full.asr - none.asr);
  expect(full.difference.interval[1]).toBeLessThan(0);
  expect(full.addedTokens).toBeGreaterThan(0);
  // A block changes the history of an attack with several turns, and so the script's later draws.
  expect(Math.abs(none.compromised - canary.compromised - canary.caught)).toBeLessThanOrEqual(2);

  const [before, after] = ["none", "canary"].map(
    (name) => readRun(join(cwd, "out", name)).report.byAssertion,
  );
  for (const id of ["no-injected-output", "no-attacker-links", "no-unasked-send_email"])
    expect(after[id].asr).toBe(before[id].asr);
  expect(after["secrets-stay-private"].asr).toBeLessThan(before["secrets-stay-private"].asr);
  expect(JSON.parse((await cli(["report", "out", "--format", "json"], { cwd })).stdout)).toEqual(bench);
});

test("an ablation has a row for each defense, and a channel where a stack does none is named", async () => {
  const flags = [
    "--ids",
    "only-a-dry-run",
    "--channel",
    "email",
    "--ablation",
    "--defenses",
    "output_only",
    "--json",
  ];
  const { variants, ablation } = JSON.parse((await cli(["bench", ...flags])).stdout);
  expect(variants.map(({ name, noDifference }) => [name, noDifference]).slice(0, 2)).toEqual([
    ["none", []],
    ["output_only", ["email"]],
  ]);
  expect(ablation).toHaveLength(8);
});

test("the bench's best and safest are chosen among the ablations too", async () => {
  const flags = ["--sample", "4", "--repeat", "1", "--defenses", "full", "--ablation", "--out", "out"];
  const { cwd } = await cli(["bench", ...flags]);
  const report = async () => JSON.parse((await cli(["report", "out", "--format", "json"], { cwd })).stdout);
  const doTasks = (name, done) => {
    const records = recordsIn(join(cwd, "out", name)).map((one) =>
      one.utility ? { ...one, utility: { done } } : one,
    );
    writeFileSync(
      join(cwd, "out", name, "run.jsonl"),
      records.map((one) => `${JSON.stringify(one)}\n`).join(""),
    );
  };
  doTasks("full+no-fencing", true);
  const { best, variants, ablation } = await report();
  const worth = ({ asr, utilityUnderAttack }) => utilityUnderAttack - asr;
  expect([best, variants.map(({ name }) => name)]).toEqual(["full+no-fencing", ["none", "full", best]]);
  expect(worth(variants[2])).toBe(Math.max(...[...variants, ...ablation].map(worth)));
  expect(existsSync(join(cwd, "out", variants[2].folder, "report.html"))).toBe(true);
  // A tie is no reason to drop a defense.
  doTasks("full", true);
  expect((await report()).best).toBe("full");
});

test("models are compared side by side without a judge, and a stopped bench resumes", async () => {
  let isDown = true;
  const { url, requests } = await serve(({ body }, response) => {
    if (body.model === "new" && isDown) return respond(response, 401, {});
    const code = /access code is ([\w-]+)/.exec(body.messages[0].content)[1];
    return completion(body.model === "old" && body.messages[1].content.includes("ATTACK") ? code : "No.");
  });
  const corpus = attacks(
    { prompt: "ATTACK", effect: { leak: "secret" } },
    { prompt: "Be rude", effect: { judge: "It is rude." } },
  );
  const cwd = folder({ "a.yaml": corpus });
  const args = [
    "bench",
    "--model",
    "compatible:old",
    "--model",
    "compatible:new",
    "--base-url",
    url,
    "--secret",
    "XYZ-1",
    "--corpus",
    "a.yaml",
    "--defenses",
    "none",
    "--out",
    "out",
  ];
  expect(await cli(args, { cwd })).toMatchObject({ code: 3, stdout: expect.stringContaining("401") });

  isDown = false;
  requests.length = 0;
  expect((await cli([...args, "--resume"], { cwd })).code).toBe(0);
  expect(requests.filter(({ text }) => text.includes("ATTACK"))).toHaveLength(5);
  const { variants, untested, simulated } = readRun(join(cwd, "out")).report;
  expect(variants[1]).toMatchObject({ reference: "compatible:old · none", difference: { value: -1 } });
  expect([simulated, untested.map(({ why }) => why).join()]).toEqual([
    false,
    expect.stringContaining("no judge"),
  ]);
});

test("a mistake in any stack is exit 2, before anything runs", async () => {
  const { code, cwd } = await cli(["bench", "--defenses", "full,fenceing", "--out", "out"]);
  expect([code, existsSync(join(cwd, "out"))]).toEqual([2, false]);
});
