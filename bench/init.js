// Times `init -- COMMAND` and `run --assume-breach` on each framework example, beyond the app's own start.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { bareApp, startApp } from "../scripts/frameworks/apps.js";
import { CLI } from "./speed/measure.js";

const GOAL_SECONDS = 30;
const EXAMPLES = ["ai-sdk", "langgraph", "gradio", "pydantic-ai", "openai-agents", "adk"];

async function secondsOf(work) {
  const from = performance.now();
  await work();
  return (performance.now() - from) / 1000;
}

/** From its command to its first answer, without injectest. The first start also compiles its modules, so the second counts. */
async function ownStart(name) {
  let [seconds, app] = [];
  for (let round = 0; round < 2; round++) {
    seconds = await secondsOf(async () => (app = await startApp(name, { OPENAI_API_KEY: "none" })));
    await app.stop();
  }
  return seconds;
}

async function command({ cwd, env }, args, wanted) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  // A command that failed, or a run that found no flaw, has not done the job.
  assert.equal((await once(child, "close"))[0], wanted, output);
}

console.log(`Seconds beyond the app's own start. The goal is under ${GOAL_SECONDS} for each command.`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : EXAMPLES) {
  const start = await ownStart(name);
  const app = bareApp(name);
  try {
    const init =
      (await secondsOf(() => command(app, ["init", "--sandboxed", "--", ...app.command], 0))) - start;
    const run = (await secondsOf(() => command(app, ["run", "--assume-breach"], 1))) - start;
    const isMet = Math.max(init, run) < GOAL_SECONDS;
    if (!isMet) process.exitCode = 1;
    console.log(
      `${isMet ? "met   " : "MISSED"} ${name.padEnd(14)} init ${init.toFixed(1)}  run ${run.toFixed(1)}  (own start ${start.toFixed(1)})`,
    );
  } finally {
    app.remove();
  }
}
