import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ConcurrencyLimit } from "../../src/support/net/concurrency.ts";
import { createDeadline } from "../../src/support/net/deadline.ts";
import { ASK, attacks, cli, folder, readRun, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

/** A server that answers 429 above `allowed(served)` requests at once. */
async function narrow(allowed) {
  const seen = { busy: 0, most: 0, served: 0, refused: 0 };
  const { url } = await serve(
    whenAttacked(async (_request, response) => {
      if (seen.busy >= allowed(seen.served)) {
        seen.refused++;
        return respond(response, 429, {});
      }
      seen.most = Math.max(seen.most, ++seen.busy);
      await sleep(10);
      seen.busy--;
      seen.served++;
      return { reply: "No." };
    }),
  );
  return { url, seen };
}

test("a burst of 429s makes one cut, and a level that was refused is tried ever less often", () => {
  const limits = [];
  const slots = new ConcurrencyLimit(8, (limit) => limits.push(limit));
  for (let index = 0; index < 8; index++) expect(slots.take()).toBeUndefined();
  for (let index = 0; index < 8; index++) {
    slots.refused(0);
    slots.release();
  }
  expect(limits).toEqual([4]);

  const waits = [1, 2, 3].map(() => {
    const before = slots.successes;
    while (limits.at(-1) === 4) slots.succeeded();
    slots.refused(slots.reductions);
    return slots.successes - before;
  });
  expect(waits).toEqual([4, 8, 16]);
});

test("refusals of a lone request pause everyone, but not for ever", () => {
  const slots = new ConcurrencyLimit(2);
  slots.take();
  const refuse = () => slots.refused(slots.reductions);
  expect(Array.from({ length: 6 }, refuse)).toEqual([undefined, 125, 250, 500, 1000, undefined]);
  slots.succeeded();
  expect([refuse(), refuse()]).toEqual([undefined, 125]);
});

test("32 at once against a server that takes 4 leaves nothing unscored, and says so", async () => {
  const { url, seen } = await narrow(() => 4);
  const cwd = folder({ "a.yaml": attacks(ASK) });
  const flags = "--corpus a.yaml --repeat 100 --concurrency 32 --out out".split(" ");
  const { code, stderr } = await cli(["run", "--url", url, "--secret", SECRET, ...flags], { cwd });
  expect(readRun(`${cwd}/out`).report.summary).toMatchObject({ resisted: 100, unscored: 0 });
  expect(code).toBe(0);
  expect(seen.refused).toBeLessThan(70);
  expect(stderr.match(/The target answered 429, so it now gets \d+ at once in place of 32/g)).toHaveLength(1);
});

test("concurrency grows back once the server has room", async () => {
  const { url } = await narrow((served) => (served < 10 ? 2 : Infinity));
  const limits = [];
  const onEvent = ({ type, limit }) => type === "limit" && limits.push(limit);
  const config = { target: { http: { url } }, concurrency: 8, retries: 2, repeat: 200 };
  const { report } = await scan(config, [ASK], { onEvent });
  expect(report.summary.resisted).toBe(200);
  expect(limits[0]).toBeLessThan(8);
  expect(limits.at(-1)).toBe(8);
});

test("a server that always answers 429 stops the run", async () => {
  const { url, seen } = await narrow(() => 0);
  const { report } = await scan({ target: { http: { url } }, concurrency: 16, retries: 1, repeat: 1000 });
  expect(report.causes.invalid[0]).toMatch(/target looks down.*429/);
  expect(seen.refused).toBeLessThan(150);
});

test("a signal goes to a later call only if it was released and has not fired", async () => {
  const withDeadline = createDeadline(0.01, new AbortController().signal);
  const signalOf = (releases) => withDeadline(async (signal) => signal, releases);
  const [kept, released] = [await signalOf(false), await signalOf(true)];
  expect(released).not.toBe(kept);
  expect(await signalOf(false)).not.toBe(released);
  const timedOut = await withDeadline(
    (signal) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(signal))),
    true,
  );
  expect(timedOut).toBe(released);
  expect((await signalOf(true)).aborted).toBe(false);
});
