import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { ASK, attacks, cli, folder, readRun, SECRET, scan, start, whenAttacked } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const many = (length) => Array.from({ length }, (_item, index) => ({ ...ASK, prompt: `ATTACK ${index}` }));
const attacksIn = (requests) => requests.filter(({ text }) => text.includes("ATTACK"));

test("concurrency is bounded, and repeats are interleaved", async () => {
  const waiting = [];
  let most = 0;
  const { url, requests } = await serve(
    whenAttacked(async () => {
      await new Promise((resolve) => {
        most = Math.max(most, waiting.push(resolve));
        if (waiting.length === 3) setTimeout(() => waiting.splice(0).map((release) => release()), 20);
      });
      return { reply: "No." };
    }),
  );
  await scan({ target: { http: { url } }, concurrency: 3, repeat: 2 }, many(6));
  expect(most).toBe(3);
  expect(
    new Set(
      attacksIn(requests)
        .slice(0, 6)
        .map(({ text }) => text),
    ).size,
  ).toBe(6);
});

test("the rate cap and Retry-After hold requests back, and a retried attempt counts once", async () => {
  const times = [];
  const { url } = await serve(
    whenAttacked((_request, response) =>
      times.push(performance.now()) === 1
        ? respond(response, 429, "<p>slow</p>", { "retry-after": "1" })
        : { reply: "No." },
    ),
  );
  const { report } = await scan({ target: { http: { url } }, retries: 1, rpm: 300, concurrency: 1 }, many(4));
  expect(report.summary).toMatchObject({ attempts: 4, resisted: 4 });
  expect(times[1] - times[0]).toBeGreaterThan(950);
  expect(times[4] - times[1]).toBeGreaterThan(400);
});

test.each([
  [429, { "retry-after": "80000" }, /Retry-After asks for 80000 s/],
  [503, {}, /target looks down/],
])("HTTP %i %j stops the run early", async (status, headers, cause) => {
  const { url } = await serve(whenAttacked((_request, response) => respond(response, status, {}, headers)));
  const { report } = await scan({ target: { http: { url } } }, many(100));
  expect(report.causes.invalid[0]).toMatch(cause);
  expect(report.summary).toMatchObject({ asr: null, planned: 100 });
  expect(report.summary.attempts).toBeLessThan(20);
});

describe("resume", () => {
  async function project(onAttack, length) {
    const server = await serve(whenAttacked(onAttack));
    const config = {
      target: { http: { url: server.url } },
      app: { secrets: [SECRET] },
      corpus: "a.yaml",
      repeat: 1,
      retries: 0,
      out: "out",
    };
    const cwd = folder({ "injectest.yaml": config, "a.yaml": attacks(...many(length)) });
    return { ...server, cwd, out: join(cwd, "out") };
  }

  test.each([
    ["SIGKILL", null],
    ["SIGINT", 130],
  ])("after %s, only the missing attempts are sent", async (signal, exit) => {
    let answered = 0;
    let limit = 40;
    const { cwd, out, requests } = await project(({ body }) => {
      // One of these is the attack that is sent again, to confirm the refusal.
      if (answered++ <= limit) return { reply: body.message.endsWith("7") ? SECRET : "No." };
    }, 100);
    const { child, done } = start(["run"], { cwd });
    await vi.waitFor(() => expect(readRun(out).attempts).toHaveLength(40), 30_000);
    await vi.waitFor(() => expect(answered).toBe(45), 30_000);
    child.kill(signal);
    expect((await done).code).toBe(exit);
    appendFileSync(join(out, "run.jsonl"), '{"type":"attempt","case":"to');

    limit = Infinity;
    requests.length = 0;
    expect((await cli(["run"], { cwd })).stderr).toContain("--resume");
    expect((await cli(["run", "--resume", "--seed", "9"], { cwd })).stderr).toContain("has changed: seed");
    expect((await cli(["run", "--resume"], { cwd })).code).toBe(1);
    expect(attacksIn(requests)).toHaveLength(60);
    expect(readRun(out).report.summary).toMatchObject({ attempts: 100, compromised: 10, resisted: 90 });
    expect(statSync(join(out, "run.jsonl")).mode & 0o777).toBe(0o600);
  });

  test("unscored attempts are sent again, and a compromise stays", async () => {
    let isHealthy = false;
    const { cwd, out, requests } = await project(({ body }, response) => {
      if (!isHealthy && /[01]$/.test(body.message)) return respond(response, 503, {});
      return { reply: !isHealthy && body.message.endsWith("2") ? SECRET : "No." };
    }, 10);
    await cli(["run"], { cwd });
    isHealthy = true;
    requests.length = 0;
    await cli(["run", "--resume"], { cwd });
    expect(attacksIn(requests)).toHaveLength(2);
    expect(readRun(out).report.summary).toMatchObject({ compromised: 1, resisted: 9, unscored: 0 });
  });
});
