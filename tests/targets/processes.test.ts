import { spawn } from "node:child_process";
import { expect, test } from "vitest";
import { Processes } from "../../src/targets/workspace/processes.ts";
import { folder } from "../helpers/cli.ts";

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test("a program's output is read although this process was too busy to see it come", async () => {
  const root = folder({});
  const processes = new Processes({ root, work: root, home: root });
  const ended = processes.run(["sh", "-c", "sleep 0.6; echo Done"], {}, new AbortController().signal);
  // The program ends while another child's output is handled, so its exit is seen before its own output.
  const other = spawn("echo", ["Hello"]);
  other.stdout.once("data", () => block(1000));
  other.once("exit", () => setImmediate(block, 500));
  block(300);
  expect((await ended).stdout).toBe("Done\n");
});
