import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

// A port that the system picked may be given to another socket before its user listens on it. These
// ports are below those that the system hands out, and each test worker has a thousand of its own.
const SIZE = 1000;
const FIRST = 11_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 20) * SIZE;
let next = randomInt(SIZE);

/** A loopback port for a program that must be told its port before it starts. */
export async function freePort() {
  for (let tries = 0; tries < SIZE; tries++) {
    const port = FIRST + (next++ % SIZE);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch {
      continue;
    }
    await once(server.close(), "close");
    return port;
  }
  throw new Error(`No port from ${FIRST} to ${FIRST + SIZE - 1} is free.`);
}
