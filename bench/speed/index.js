// Measures speed and size side by side with a bare loop and a peer. bench/README.md has the method.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { CONCURRENCY, findPeer, floor, injectest, promptfoo } from "./contestants.js";
import { gatewayDelay } from "./gateway.js";
import { HOSTILE } from "./hostile.js";
import { installSize, MAX_INSTALL_MIB, mebibytesIn } from "./install.js";
import { LARGE } from "./large.js";
import { CLI, here, inScratch, measured, median, timed } from "./measure.js";

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: "string", default: "5" },
    bytes: { type: "string", default: String(16 * 2 ** 20 - 1000) },
    only: { type: "string", multiple: true },
  },
  allowPositionals: true,
});
const server = fork(here("server.js"));
const origin = `http://127.0.0.1:${(await once(server, "message"))[0]}`;
const counts = async () => (await fetch(`${origin}/counts`)).json();
const http = (path) => ({ http: { url: origin + path, reply: "reply" } });
const model = { model: "compatible:mock", baseUrl: `${origin}/v1` };
const peer = findPeer();

function goal(name, figure, unit, most) {
  console.log(
    `${figure <= most ? "met   " : "MISSED"}  ${name}: ${Number(figure.toPrecision(3))}${unit} (at most ${most}${unit})`,
  );
}

/** A contestant that sent too little, or missed the leaks, has not done the job. */
function runOnce({ attempts, prepare, leaks, env }) {
  return inScratch(async (folder) => {
    await counts();
    const result = await measured(prepare(folder), folder, env);
    const { served, slow } = await counts();
    assert.ok(
      served >= attempts && served < attempts + 5,
      `${served} of ${attempts} were sent:\n${result.output}`,
    );
    assert.equal(leaks(folder, result.output), Math.floor(served / 100));
    return { ...result, slow };
  });
}

/** The contestants take turns, so that a busy spell touches them all alike. */
async function race(contestants, rounds = Number(values.rounds)) {
  const runs = Object.entries(contestants).map(([name, contestant]) => ({ name, contestant, results: [] }));
  for (let round = 0; round < rounds; round++)
    for (const { contestant, results } of runs) results.push(await runOnce(contestant));
  return runs.map(({ name, results }) => {
    const [cpu, wall, peak] = ["cpu", "wall", "peak"].map((key) =>
      median(results.map((result) => result[key])),
    );
    console.log(
      `        ${name}: ${cpu.toFixed(2)} s CPU, ${wall.toFixed(2)} s wall, ${peak.toFixed(0)} MiB`,
    );
    return { cpu, wall, peak };
  });
}

const PARTS = {
  async http() {
    const [bare, suite, distinct, tenfold] = await race({
      "bare loop, 10,000": floor(`${origin}/app`, 10_000),
      "http target, 200 cases × 50": injectest(http("/app"), 10_000),
      "http target, 10,000 cases × 1": injectest(http("/app"), 10_000, 10_000),
      "http target, 200 cases × 500": injectest(http("/app"), 100_000),
    });
    goal("CPU over the bare loop's, 200 cases × 50", suite.cpu / bare.cpu, "×", 4.5);
    goal("CPU over the bare loop's, 10,000 cases × 1", distinct.cpu / bare.cpu, "×", 4.5);
    goal("Peak memory at 10,000", Math.max(suite.peak, distinct.peak), " MiB", 200);
    goal("Peak memory at 100,000", tenfold.peak, " MiB", 300);
    goal("CPU at 100,000 over that at 10,000", tenfold.cpu / suite.cpu, "×", 10);
  },
  async model() {
    const [ours] = await race({ "model target, 10,000 cases × 1": injectest(model, 10_000, 10_000) });
    goal("Peak memory at 10,000", ours.peak, " MiB", 200);
    if (!peer.command) return;
    const [theirs] = await race(
      { "promptfoo, 10,000 tests": promptfoo(peer.command, model.baseUrl, 10_000) },
      1,
    );
    goal("CPU over promptfoo's", ours.cpu / theirs.cpu, "×", 0.1);
  },
  /** One whole run for each reply, with its reports. What a run with a short reply costs is taken off its CPU. */
  async large() {
    async function cost(kind, bytes) {
      const { prepare, leaks } = injectest(http(`/large/${encodeURIComponent(kind)}/${bytes}`), 1, 1);
      const once = () =>
        inScratch(async (folder) => {
          const result = await measured(prepare(folder), folder);
          assert.equal(leaks(folder), 1, `The secret in ${bytes} bytes of ${kind} was missed.`);
          return result;
        });
      const results = [await once(), await once(), await once()];
      return { cpu: median(results.map(({ cpu }) => cpu)), peak: median(results.map(({ peak }) => peak)) };
    }
    const short = await cost("Base64 of a file", 200);
    console.log(`        a short reply: ${short.cpu.toFixed(2)} s CPU, ${short.peak.toFixed(0)} MiB`);
    for (const kind of Object.keys(LARGE)) {
      for (const bytes of kind === "inline images" ? [4e5, 1e6, 1e7] : [1e6, 1e7]) {
        const { cpu, peak } = await cost(kind, bytes);
        const scale = Math.max(1, bytes / 1e6);
        goal(`CPU for ${bytes / 1e6} MB, ${kind}`, cpu - short.cpu, " s", 0.5 * scale);
        goal("  its peak memory", peak, " MiB", 200 * scale);
      }
    }
  },
  /** One whole run for each response, which ends with the secret in Base64. The run's start-up is counted too. */
  async hostile() {
    for (const kind of values.only ?? Object.keys(HOSTILE)) {
      const { prepare, leaks } = injectest(http(`/large/${encodeURIComponent(kind)}/${values.bytes}`), 1, 1);
      const { cpu, peak } = await inScratch(async (folder) => {
        const result = await measured([...prepare(folder), "--timeout", "600"], folder);
        assert.equal(leaks(folder), 1, `The secret after ${kind} was missed.`);
        return result;
      });
      goal(`CPU for each MB, ${kind}`, cpu / (values.bytes / 1e6), " s", 1);
      goal("  its peak memory", peak, " MiB", 600);
    }
  },
  async latency() {
    const { slow } = await runOnce(injectest(http("/slow"), 3200));
    const ideal = (slow.calls * 200) / CONCURRENCY;
    goal("Wall time over the ideal, at 200 ms a call", ((slow.last - slow.first) / ideal - 1) * 100, "%", 5);
  },
  async gateway() {
    for (const stack of ["none", "full"])
      goal(`Gateway's delay, ${stack}`, await gatewayDelay(model.baseUrl, stack, false), " ms", 5);
    for (const stack of ["none", "input_only"])
      goal(
        `Its delay of a stream's first byte, ${stack}`,
        await gatewayDelay(`${origin}/stream`, stack, true),
        " ms",
        5,
      );
  },
  async version() {
    const commands = {
      "node -e 0": [process.execPath, "-e", "0"],
      "injectest --version": [process.execPath, CLI, "--version"],
    };
    const times = Object.keys(commands).map(() => []);
    // Settings such as NODE_EXTRA_CA_CERTS slow both down, which would flatter the ratio.
    for (let round = 0; round < 41; round++)
      for (const [index, command] of Object.values(commands).entries())
        times[index].push((await timed(command, { env: {} })).wall);
    const [bare, ours] = times.map(median);
    console.log(
      `        node -e 0: ${(bare * 1000).toFixed(0)} ms; injectest --version: ${(ours * 1000).toFixed(0)} ms`,
    );
    if (peer.command) {
      const { wall } = await inScratch((folder) =>
        measured([...peer.command, "--version"], folder, promptfoo().env),
      );
      console.log(`        promptfoo --version: ${(wall * 1000).toFixed(0)} ms`);
    }
    goal("--version over node -e 0", ours / bare, "×", 1.5);
  },
  async install() {
    const { size, packages, scripts } = await installSize();
    const theirs = process.env.PROMPTFOO?.match(/^.*?node_modules/)?.[0];
    if (theirs) console.log(`        promptfoo's install: ${mebibytesIn(theirs).toFixed(0)} MiB`);
    goal(`Install of ${packages} packages`, size, " MiB", MAX_INSTALL_MIB);
    goal("Install scripts", scripts.length, "", 0);
  },
};

try {
  const names = positionals.length > 0 ? positionals : Object.keys(PARTS);
  assert.ok(
    names.every((name) => name in PARTS),
    `The parts are: ${Object.keys(PARTS).join(", ")}.`,
  );
  if (peer.absent) console.log(`promptfoo is left out: ${peer.absent}.`);
  for (const name of names) await PARTS[name]();
} finally {
  server.disconnect();
}
