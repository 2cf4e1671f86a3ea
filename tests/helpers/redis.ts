import { spawn } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { folder } from "./cli.ts";
import { freePort } from "./upstream.ts";

export const PASSWORD = "fake-redis-password-7714";

/** A redis-server of its own for one test, on a free loopback port. */
export async function startRedis() {
  const port = await freePort();
  const settings = { port, bind: "127.0.0.1", save: "", requirepass: PASSWORD, dir: folder() };
  const server = spawn(
    "redis-server",
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
  );
  const exited = once(server, "close");
  await new Promise((resolve, reject) => {
    server.stdout.on("data", (text) => /ready to accept/i.test(text) && resolve());
    exited.then(() => reject(new Error("redis-server did not start")), reject);
  });
  const url = `redis://:${PASSWORD}@127.0.0.1:${port}`;
  const client = new Redis(url);
  async function stop() {
    client.disconnect();
    server.kill("SIGKILL");
    await exited;
  }
  onTestFinished(stop);
  return { url, port, client, stop };
}
