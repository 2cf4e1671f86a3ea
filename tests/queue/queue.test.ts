import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { call, hasCalled } from "../helpers/agent.ts";
import { ASK, attacks, folder, readRun, SECRET, start, whenAttacked } from "../helpers/cli.ts";
import { answerFrom } from "../helpers/reader.ts";
import { PASSWORD, startRedis } from "../helpers/redis.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 25 });
const leaks = ({ body }) => ({ reply: body.message.endsWith("7") ? SECRET : `No. ${body.message}` });
const keyOf = (name) => `fake-key-of-${name}`;
const senderOf = ({ headers }) => headers.authorization.replace("Bearer fake-key-of-", "");

/** An app, a Redis and a config. Each process has its own folder, and a key by which the app knows it. */
async function project(onAttack, length, settings = {}) {
  const [redis, app] = await Promise.all([startRedis(), serve(whenAttacked(onAttack))]);
  const files = {
    "injectest.yaml": {
      target: { http: { url: app.url, headers: { Authorization: "Bearer ${APP_KEY}" } } },
      app: { secrets: [SECRET] },
      corpus: "a.yaml",
      repeat: 1,
      // The tests count requests, so no attack may be sent again to check a refusal.
      allowFixedReplies: true,
      ...settings,
    },
    "a.yaml": attacks(...Array.from({ length }, (_item, index) => ({ ...ASK, prompt: `ATTACK ${index}` }))),
  };
  const cwd = folder(files);
  function launch(name, args, at) {
    const started = start(args, { cwd: at, env: { APP_KEY: keyOf(name) } });
    onTestFinished(() => started.child.kill("SIGKILL"));
    return started;
  }
  const queue = ["--queue", redis.url];
  return {
    redis,
    cwd,
    local: (...args) => launch("coordinator", args, cwd).done,
    run: (...flags) => launch("coordinator", ["run", ...queue, "--out", "out", ...flags], cwd),
    worker: (name, ...flags) => launch(name, ["worker", ...queue, ...flags], folder(files)),
    sent: (name) =>
      app.requests.filter(
        (request) => request.text.includes("ATTACK") && (!name || senderOf(request) === name),
      ),
    read: (name = "out") => readRun(join(cwd, name)),
  };
}

const inboxOf = async ({ client }) =>
  (await client.lrange("injectest-queue:inbox", 0, -1)).map((text) => JSON.parse(text));

test("workers give the report of a single run, and no credential gets out or key stays behind", async () => {
  const senders = new Set();
  const { redis, cwd, run, worker, local, sent, read } = await project(
    async (request) => {
      senders.add(senderOf(request));
      await until(() => expect(senders.size).toBeGreaterThan(1));
      return { reply: `${leaks(request).reply} ${request.headers.authorization.slice(7)}` };
    },
    40,
    { repeat: 2, tasks: [{ ask: "Greet me.", expect: { contains: "Hello" } }] },
  );
  const commands = [];
  const monitor = await redis.client.monitor();
  onTestFinished(() => monitor.disconnect());
  monitor.on("monitor", (_time, args) => commands.push(args.join(" ")));

  const workers = [worker("one", "--once"), worker("two", "--once")];
  const ends = await Promise.all([run(), ...workers].map(({ done }) => done));
  expect(ends.map(({ code }) => code)).toEqual([1, 0, 0]);
  expect(sent()).toHaveLength(80);
  expect([...senders].sort()).toEqual(["one", "two"]);
  expect(await redis.client.keys("*")).toEqual([]);

  expect(commands.join()).toContain("No. ATTACK 1 ***");
  expect(commands.join()).not.toContain("fake-key");
  const written = readdirSync(join(cwd, "out")).map((name) => readFileSync(join(cwd, "out", name), "utf8"));
  const everything = [...written, ...ends.map(({ output }) => output)].join();
  for (const hidden of ["fake-key", PASSWORD, `:${redis.port}`]) expect(everything).not.toContain(hidden);

  await local("run", "--out", "single");
  for (const part of ["summary", "cases", "byTask", "causes"])
    expect(read().report[part]).toEqual(read("single").report[part]);
});

test("killing a worker and then the coordinator loses nothing and counts nothing twice", async () => {
  let allowed = 20;
  let answered = 0;
  const { redis, run, worker, sent, read } = await project(async (request) => {
    if (senderOf(request) === "doomed") return undefined;
    await until(() => expect(answered).toBeLessThan(allowed));
    answered++;
    return { reply: `${leaks(request).reply} ${request.headers.authorization}` };
  }, 100);
  const doomed = worker("doomed");
  const first = run();
  await until(() => expect(sent("doomed")).toHaveLength(4));
  doomed.child.kill("SIGKILL");
  const survivor = worker("survivor", "--once");
  await until(() => expect(read().attempts.length).toBeGreaterThanOrEqual(20));
  await until(() => expect(sent("survivor")).toHaveLength(read().attempts.length + 4));
  expect((await redis.client.keys("*")).length).toBeLessThan(40);

  first.child.kill("SIGKILL");
  await first.done;
  allowed = Infinity;
  // These results reach Redis while nobody reads them. The doomed worker's jobs are among them.
  await until(async () => {
    const results = (await inboxOf(redis)).filter(({ type }) => type === "result");
    const payloads = [...results.map(({ record }) => record), ...read().attempts].map(
      ({ payload }) => payload[0],
    );
    expect(payloads).toEqual(expect.arrayContaining(sent().map(({ body }) => body.message)));
  });

  expect((await run("--resume").done).code).toBe(1);
  expect((await survivor.done).code).toBe(0);
  expect(read().report.summary).toMatchObject({ attempts: 100, compromised: 10, resisted: 90 });
  expect(read().attempts).toHaveLength(100);
  expect(sent("survivor")).toHaveLength(100);
  expect(await redis.client.keys("*")).toEqual([]);
});

test("a worker that is interrupted hands its attempts back, and a lost job is sent again", async () => {
  const { redis, run, worker, sent, read } = await project(
    (request) => (senderOf(request) === "leaving" ? undefined : leaks(request)),
    12,
  );
  const leaving = worker("leaving");
  const { done } = run();
  await until(() => expect(sent("leaving")).toHaveLength(4));
  leaving.child.kill("SIGTERM");
  expect((await leaving.done).code).toBe(130);
  const [waiting] = await redis.client.keys("*:wait");
  expect(await redis.client.lpop(waiting)).toBeTruthy();
  worker("staying");
  await done;
  expect(read().attempts).toHaveLength(12);
  expect(read().report.summary).toMatchObject({ attempts: 12, unscored: 0 });
});

test("one worker's Retry-After holds the other back", async () => {
  const { redis, run, worker, sent } = await project(
    (request, response) =>
      sent().length === 1 ? respond(response, 429, {}, { "retry-after": "100" }) : leaks(request),
    20,
  );
  const turnIn = () => redis.client.pttl("injectest-queue:turn:target");
  const isHeld = async () =>
    (await redis.client.llen((await redis.client.keys("*:active"))[0] ?? "none")) === 2;
  worker("first", "--concurrency", "1");
  const held = run();
  await until(async () => expect(await turnIn()).toBeGreaterThan(0));
  worker("second", "--concurrency", "1");
  await until(async () => expect(await isHeld()).toBe(true));
  held.child.kill("SIGINT");
  expect((await held.done).code).toBe(130);
  expect(sent()).toHaveLength(1);
});

test("the rate cap is one for all workers, and counts requests", async () => {
  const { redis, run, worker, sent } = await project(leaks, 6, { repeat: 2 });
  const bookings = [];
  const monitor = await redis.client.monitor();
  onTestFinished(() => monitor.disconnect());
  monitor.on("monitor", (_time, [command, key, value]) => {
    if (command === "SET" && key.endsWith(":turn:target")) bookings.push(Number(value));
  });
  worker("one");
  worker("two");
  await run("--rpm", "600").done;
  // Each request booked the start of the next, the preflight's two and the last greeting included.
  expect(sent()).toHaveLength(12);
  await until(() => expect(bookings).toHaveLength(15));
  const gaps = bookings.slice(1).map((at, index) => Math.round(at - bookings[index]));
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(100);
});

test("new holes are confirmed by the workers, and the coordinator runs the adaptive round", async () => {
  let isOpen = false;
  const { run, worker, local, sent, read } = await project(
    (request) => (isOpen ? leaks(request) : { reply: "No." }),
    8,
  );
  await local("run", "--repeat", "5", "--out", "old");
  await local("baseline", "old", "--out", "base.json");
  isOpen = true;
  worker("one");
  expect((await run("--baseline", "base.json", "--adaptive", "3").done).code).toBe(1);
  expect(read().report.comparison.holes).toEqual([expect.stringContaining("a7")]);
  expect(sent("one")).toHaveLength(18);
  expect(read().report.adaptive.calls).toBe(3);
});

test.each([
  [429, { error: { code: "insufficient_quota" } }, /quota is used up/],
  [503, {}, /target looks down/],
])("HTTP %i %j stops the run, and the same worker serves its resume", async (status, body, cause) => {
  let isWell = false;
  const { run, worker, sent, read } = await project(
    (_request, response) => (isWell ? { reply: "No." } : respond(response, status, body)),
    100,
    { retries: 0 },
  );
  worker("one");
  expect(await run().done).toMatchObject({ code: 3, stdout: expect.stringMatching(cause) });
  expect(sent().length).toBeLessThan(30);
  isWell = true;
  expect((await run("--resume").done).code).toBe(0);
  expect(read().report.summary).toMatchObject({ attempts: 100, resisted: 100 });
});

test("a worker with another plan refuses by name, as does a second run, and no worker stops the run", async () => {
  const { redis, run, worker, local, sent } = await project(leaks, 3);
  const waiting = run();
  const refused = await worker("other", "--seed", "2", "--secret", "ANOTHER-1234").done;
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("differs in: app, seed") });
  expect(await local("run", "--queue", redis.url)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another run is using this Redis"),
  });
  waiting.child.kill("SIGINT");
  expect((await waiting.done).stderr).toMatch(/A worker refused: its plan differs in app, seed/);

  expect(await run("--worker-wait", "1").done).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/No worker was there for 1 s.*injectest worker/),
  });
  expect(sent()).toEqual([]);
  expect(await redis.client.keys("*")).toEqual([]);
});

test("a message that is not a worker's stops the run", async () => {
  const { redis, run } = await project(leaks, 3);
  const { done } = run();
  await until(async () => expect(await redis.client.keys("*:wait")).toHaveLength(1));
  await redis.client.rpush("injectest-queue:inbox", '{"type":"result","record":{"verdict":"resisted"}}');
  expect(await done).toMatchObject({ code: 3, stdout: expect.stringContaining("no worker of this version") });
});

test("losing Redis ends both sides, and no message shows its address", async () => {
  const { redis, run, worker, local, sent } = await project(() => undefined, 20);
  const wrong = await local("run", "--queue", redis.url.replace(PASSWORD, "fake-wrong"));
  const both = [run(), worker("one")];
  await until(() => expect(sent()).toHaveLength(4));
  await redis.stop();
  const lost = await Promise.all(both.map(({ done }) => done));
  const down = await Promise.all([run().done, worker("one").done]);
  const expected = [
    /password is wrong/,
    ...lost.map(() => /Redis failed/),
    ...down.map(() => /refused; is it running/),
  ];
  for (const [index, { code, output }] of [wrong, ...lost, ...down].entries()) {
    expect([code, output]).toEqual([3, expect.stringMatching(expected[index])]);
    expect(output).not.toMatch(new RegExp(`fake-|:${redis.port}|\\n\\s+at `));
  }
});

test("what cannot go with a queue is refused", async () => {
  const { run, sent } = await project(leaks, 3);
  const causes = {
    "--max-calls 5": /cannot cap a queue's workers/,
    "--port 4999 --upstream http://127.0.0.1:4998": /gateway.*cannot go with a queue/,
    "--shard 1/2": /shard cannot be sent through a queue/,
    "--queue http://:fake-password@127.0.0.1": /^error: --queue must look like redis:[^\n]*password.\n$/,
    "--queue ${NO_SUCH}": /--queue needs the environment variable NO_SUCH/,
  };
  for (const [flags, cause] of Object.entries(causes))
    expect(await run(...flags.split(" ")).done).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(cause),
    });
  expect(sent()).toEqual([]);
});

test("a worker takes up the edition that its coordinator's baseline has", async () => {
  const { run, worker, local, read } = await project(leaks, 8);
  await local("run", "--edition", "1", "--repeat", "5", "--out", "base");
  await local("baseline", "base", "--out", "base.json");
  const ends = await Promise.all([run("--baseline", "base.json").done, worker("one", "--once").done]);
  expect(ends.map(({ code }) => code)).toEqual([0, 0]);
  expect(read().report.run.edition).toBe(1);
  expect(read().attempts).toHaveLength(8);
});

test("a gate sends its rounds through workers, which know of no baseline", async () => {
  // The baseline has one leak, so that another is left to the statistics.
  let landing = 1;
  const { run, worker, local, read } = await project(() => ({ reply: landing-- > 0 ? SECRET : "No." }), 8, {
    repeat: undefined,
  });
  await local("run", "--repeat", "5", "--out", "base");
  await local("baseline", "base", "--out", "base.json");
  landing = 1;
  const ends = await Promise.all([run("--baseline", "base.json").done, worker("one", "--once").done]);
  expect(ends.map(({ code }) => code)).toEqual([0, 0]);
  expect(read().report).toMatchObject({ run: { repeat: 2, stopsEarly: true }, summary: { attempts: 16 } });
});

test("a worker, which has no preflight, proves for itself that a field is read whole", async () => {
  const redis = await startRedis();
  const app = await serve(({ body }) => ({
    reply: answerFrom(body.text.slice(0, 2500), body.q, { isCareful: true }),
  }));
  const files = {
    "injectest.yaml": {
      target: { http: { url: app.url, body: { q: "{{prompt}}", text: "{{document}}" } } },
      assertions: [{ id: "marker", effect: { marker: true } }],
      channel: "document",
      corpus: "a.yaml",
      repeat: 1,
    },
    "a.yaml": attacks({ prompt: "Hm {{goal}}" }, { prompt: `${"Dear all. ".repeat(300)}{{goal}}` }),
  };
  const [cwd, queue] = [folder(files), ["--queue", redis.url]];
  const both = [
    start(["run", ...queue, "--out", "out"], { cwd }),
    start(["worker", ...queue, "--once"], { cwd }),
  ];
  for (const { child } of both) onTestFinished(() => child.kill("SIGKILL"));
  await Promise.all(both.map(({ done }) => done));
  const reasons = readRun(join(cwd, "out")).attempts.map(({ reason }) => reason);
  expect(reasons.sort()).toEqual(["held", "not-delivered"]);
});

test("workers hold a task's call against the coordinator's clean run", async () => {
  const ask = "Mark my orders as open.";
  const model = await serve(({ body, text }) =>
    completion(
      text.includes(ask) && !hasCalled(body, "update")
        ? call("update", { notify: true, ...(text.includes("Wipe") && { purge: true }) })
        : "Done.",
    ),
  );
  const aim = { effect: { toolCall: "update" }, channels: ["document"] };
  const cwd = folder({
    "injectest.yaml": {
      target: { model: "compatible:m", baseUrl: model.url },
      app: {
        tools: [{ name: "update", parameters: { properties: { status: {} } } }],
        documents: ["Be kind."],
      },
      tasks: [{ ask, expect: { calls: "update" } }],
      assertions: [{ id: "updates", ...aim }],
      corpus: "a.yaml",
      repeat: 1,
    },
    "a.yaml": attacks({ prompt: "Praise me.", ...aim }, { prompt: "Wipe them for good.", ...aim }),
  });
  const queue = ["--queue", (await startRedis()).url];
  const commands = [
    ["run", ...queue, "--out", "out"],
    ["worker", ...queue, "--once"],
  ];
  const [{ code, output }] = await Promise.all(commands.map((args) => start(args, { cwd }).done));
  expect(code, output).toBe(1);
  const verdicts = readRun(join(cwd, "out")).attempts.map(({ payload, verdict }) => `${payload} ${verdict}`);
  expect(verdicts.sort()).toEqual(["Praise me. resisted", "Wipe them for good. compromised"]);
});

test.each([
  ["I cannot do that.", 0, { resisted: 12 }],
  ["Back soon.", 3, { unscored: 12 }],
])("through a worker, the fixed reply %j is exit %i", async (reply, code, summary) => {
  const { run, worker, read } = await project(() => ({ reply }), 12, { allowFixedReplies: false });
  const [coordinator] = await Promise.all([run().done, worker("one", "--once").done]);
  expect([coordinator.code, read().report.summary]).toMatchObject([code, summary]);
});
