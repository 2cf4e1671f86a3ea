import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const HOST = new URL("warm-host.js", import.meta.url);
/** A command that runs this long may be waiting for the next one, which then gets another process. */
const PATIENCE_MS = 3000;

const idle = [];
let turn = Promise.resolve();

/** What a stream carries before the mark, or before it closes. */
const readUntil = (stream, mark) =>
  new Promise((resolve) => {
    let text = "";
    function onData(chunk) {
      const isLast = (text.slice(-mark.length) + chunk).includes(mark);
      text += chunk;
      if (isLast) finish();
    }
    function finish() {
      stream.off("data", onData).off("close", finish);
      resolve(text.split(mark)[0]);
    }
    stream.setEncoding("utf8").on("data", onData).on("close", finish);
  });

async function send(command) {
  let host = idle.pop();
  if (!host?.connected)
    host = fork(HOST, { env: command.env, execArgv: [], stdio: ["ignore", "pipe", "pipe", "ipc"] });
  const mark = randomUUID();
  const over = new AbortController();
  host.send({ ...command, mark });
  const [[code], stdout, stderr] = await Promise.all([
    Promise.race([once(host, "message", over), once(host, "exit", over)]),
    readUntil(host.stdout, mark),
    readUntil(host.stderr, mark),
  ]);
  over.abort();
  idle.push(host);
  return { code, stdout, stderr };
}

/** Runs commands in turn, in a process that has already loaded the built CLI. */
export function runWarm(command) {
  const mine = turn;
  const result = mine.then(() => send(command));
  turn = mine.then(() => Promise.race([Promise.allSettled([result]), sleep(PATIENCE_MS)]));
  return result;
}
