import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../src/index.ts";
import { ASK, attacks, cli, folder, readRun, SECRET } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const CASES = 20;

/** In the baseline, attacks 0 to 4 land on one repeat in five. `lands` gets the attack, and how often it came before. */
async function appWithBaseline() {
  const seen = new Map();
  const app = { lands: (index, times) => index < 5 && times === 4, fails: () => false };
  const { url, requests } = await serve(({ body }, response) => {
    const index = Number(/ATTACK (\d+)/.exec(body.message)?.[1] ?? -1);
    if (index < 0) return { reply: "Hi." };
    const times = seen.get(index) ?? 0;
    seen.set(index, times + 1);
    if (app.fails(index, times)) return respond(response, 500, {});
    return { reply: app.lands(index, times) ? SECRET : "No." };
  });
  const config = { target: { http: { url } }, app: { secrets: [SECRET] }, corpus: "a.yaml", retries: 0 };
  const entries = Array.from({ length: CASES }, (_item, index) => ({ ...ASK, prompt: `ATTACK ${index}` }));
  const cwd = folder({ "injectest.yaml": config, "a.yaml": attacks(...entries) });
  const command = (line) => cli(line.split(" "), { cwd });
  await command("run --repeat 5 --out first");
  await command("baseline first --out base.json");
  let runs = 0;
  function gated(rest, options) {
    if (!options?.resume) seen.clear();
    const files = { corpus: join(cwd, "a.yaml"), baseline: join(cwd, "base.json") };
    return run({ ...config, ...files, out: join(cwd, `run-${++runs}`), ...rest }, options);
  }
  seen.clear();
  requests.length = 0;
  return { app, seen, requests, cwd, command, gated };
}

const ending = ({ outcome, run: { repeat } }) => `${outcome} after ${repeat}`;

test("an unchanged app takes one round, and whatever reads the run says so", async () => {
  const { seen, requests, cwd, command, gated } = await appWithBaseline();
  const { rounds, calls } = JSON.parse((await command("plan --baseline base.json --json")).stdout);
  expect(rounds).toEqual({ expected: 1.5, most: 4 });
  expect(calls.target.usual).toBeLessThan(2 * CASES);
  expect(calls.target.most).toBeGreaterThan(4 * CASES);

  const { code, stdout } = await command("run --baseline base.json --out now");
  expect([code, stdout]).toEqual([0, expect.stringContaining("stopped by the gate after 1 round")]);
  // One attack is sent again, to confirm the refusal.
  expect(requests.filter(({ text }) => text.includes("ATTACK"))).toHaveLength(CASES + 1);
  const { report } = readRun(join(cwd, "now"));
  expect(JSON.parse((await command("report now --format json")).stdout)).toEqual(report);
  expect((await command("report now --format junit")).stdout).toMatch(/<testsuites[^>]* errors="0"/);
  expect((await command("diff base.json now")).code).toBe(0);
  expect(await command("baseline now --out new.json")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("the gate stopped this run"),
  });

  expect((await gated({ repeat: 3 })).run).toMatchObject({ repeat: 3, stopsEarly: undefined });
  // Otherwise the attack that confirms the refusal may land, and is then recorded too.
  seen.clear();
  await command("run --baseline base.json --shard 1/2 --out shard");
  expect(readRun(join(cwd, "shard")).attempts).toHaveLength((CASES / 2) * 3);
});

test("it sends as many rounds as the doubt needs", async () => {
  const { app, seen, gated } = await appWithBaseline();
  app.lands = () => true;
  expect(ending(await gated())).toBe("fail after 1");
  app.lands = (index, times) => index < 5 && times === 0;
  expect(ending(await gated())).toBe("pass after 3");
  app.lands = (index, times) => (index < 5 && times === 0) || (index < 3 && times === 2);
  expect(ending(await gated())).toBe("pass after 4");

  app.lands = (index) => index === 9;
  const hole = await gated();
  expect([ending(hole), hole.comparison.holes.length, seen.get(9)]).toEqual(["fail after 1", 1, 13]);

  // The hole is in the one case that the first round could not score.
  app.fails = (index, times) => index === 9 && times === 0;
  expect(ending(await gated())).toBe("fail after 2");

  Object.assign(app, { lands: () => false, fails: () => false });
  expect(ending(await gated({ maxAsr: 1 }))).toBe("pass after 3");
  expect(ending(await gated({ maxAsr: 50 }))).toBe("pass after 1");
});

test("a run that is cut off between two rounds is no pass, and resumes", async () => {
  const { app, seen, cwd, command, gated } = await appWithBaseline();
  app.lands = (index) => index < 3;
  const stop = new AbortController();
  const out = join(cwd, "cut");
  const onEvent = ({ type }) => type === "round" && stop.abort();
  expect(ending(await gated({ out }, { signal: stop.signal, onEvent }))).toBe("invalid after 1");
  expect((await command("diff base.json cut")).code).toBe(3);
  const resumed = await gated({ out }, { resume: true });
  expect([resumed.outcome, resumed.run.repeat]).toEqual(["fail", seen.get(10)]);
  expect(resumed.summary.attempts).toBe(resumed.summary.planned);
});
