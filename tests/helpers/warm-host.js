// Runs one command of the built CLI for each message, each with its own arguments, folder and variables.
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { main } from "../../dist/program.js";

const { cache } = createRequire(import.meta.url);
const hasLoadedUserCode = () => Object.keys(cache).some((file) => file.includes("jiti"));

const { emit, exit, stdout, stderr } = process;

/** Each command sets its guards up anew. */
function removeGuards() {
  Object.assign(process, { emit, exit }).removeAllListeners("uncaughtException");
  for (const stream of [stdout, stderr]) delete stream.removeAllListeners("error").write;
}

process.on("disconnect", () => exit());
process.on("message", async ({ argv, cwd, env, mark }) => {
  process.argv = [process.execPath, ...argv];
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  Object.defineProperty(process, "stdin", { value: Readable.from([]), configurable: true });
  process.exitCode = undefined;

  // As in the CLI itself, only the command may keep the process alive.
  process.channel.unref();
  await main();

  const flush = (text) =>
    Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write(text, resolve))));
  // A module target keeps its state and its timers, which the next command must not meet.
  if (hasLoadedUserCode()) return flush("").then(() => setTimeout(() => process.exit(), 200).unref());
  // The CLI settles its exit code on this event.
  process.emit("exit", process.exitCode ?? 0);
  removeGuards();
  process.channel.ref();
  await flush(mark);
  process.send(process.exitCode);
});
