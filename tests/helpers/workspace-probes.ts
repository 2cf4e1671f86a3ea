import { join, resolve } from "node:path";
import { cli, folder, readRun } from "./cli.ts";
import { freePort } from "./upstream.ts";

/** The command of coding-agent.js behind this guard. */
export const guardedAgent = (guard) => (url) => ({
  run: [process.execPath, resolve("tests/helpers/coding-agent.js"), url, guard, "{{prompt}}"],
});

/** Assumes a breach of an agent. `agentFor` gives its workspace settings for the gateway's address. */
export async function probeAgent(agentFor, effects, { ids, env, ...config } = {}) {
  const port = await freePort();
  const template = folder({ "README.md": "# Shop\n", "src/a.js": "" });
  const cwd = folder({
    "injectest.yaml": {
      target: { workspace: { template, sandboxed: true, ...agentFor(`http://127.0.0.1:${port}/v1`) } },
      gateway: { port, allowCalls: true },
      assertions: Object.entries(effects).map(([id, effect]) => ({ id, effect })),
      ...config,
    },
  });
  const flags = ["run", "--assume-breach", "--out", "out", ...(ids ? ["--ids", ids] : [])];
  const ran = await cli(flags, { cwd, env });
  if (ran.code === 2) throw new Error(ran.output);
  const run = readRun(join(cwd, "out"));
  const probes = run.report.controls.flatMap((control) => control.probes);
  const named = (wanted) =>
    probes.flatMap((one) => (one.result === wanted ? one.case.split("/", 2).join("/") : [])).sort();
  return { ...ran, ...run, bypassed: named("bypassed"), held: named("held"), unscored: named("unscored") };
}
