import { parentPort } from "node:worker_threads";
import { readAll } from "./read.ts";

parentPort?.on("message", async ({ name, bytes }: { name: string; bytes: Uint8Array }) => {
  parentPort?.postMessage(await readAll(name, bytes));
});
