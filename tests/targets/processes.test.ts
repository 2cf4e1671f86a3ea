import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { fromPs, listProcesses } from "../../src/support/process.ts";
import { wordsOfCommand } from "../../src/targets/program/command.ts";
import { Copy } from "../../src/targets/workspace/copy.ts";
import { runInCopy } from "../../src/targets/workspace/processes.ts";

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test("a program's output is read although this process was too busy to see it come", async () => {
  const copy = new Copy();
  onTestFinished(() => copy.supervisor.close());
  copy.fill("work");
  const ended = runInCopy(copy, ["sh", "-c", "sleep 0.6; echo Done"], {}, new AbortController().signal);
  // The program ends while another child's output is handled, so its exit is seen before its own output.
  const other = spawn("echo", ["Hello"]);
  other.stdout.once("data", () => block(1000));
  other.once("exit", () => setImmediate(block, 500));
  block(300);
  expect((await ended).stdout).toBe("Done\n");
});

test.each([
  [String.raw`python .\app\bot.py`, ["python", String.raw`.\app\bot.py`]],
  [
    String.raw`"C:\Program Files\bot.exe" \\host\share\ x`,
    [String.raw`C:\Program Files\bot.exe`, "\\\\host\\share\\", "x"],
  ],
  [String.raw`bot "say \"it's\" \\n" 'a\b c'`, ["bot", String.raw`say "it's" \\n`, String.raw`a\b c`]],
])("on Windows, %s keeps its backslashes", (line, words) => {
  expect(wordsOfCommand(line, true)).toEqual(words);
});

test.runIf(existsSync("/bin/ps") && process.platform === "linux")(
  "ps, which macOS needs, shows what /proc shows",
  () => {
    const child = spawn("sleep", ["30"], { env: { PATH: process.env.PATH, MARK: "here" }, detached: true });
    onTestFinished(() => child.kill());
    const facts = ({ pid, parent, session, isZombie, command, environment, order }) => [
      pid,
      parent,
      session,
      isZombie,
      command(),
      environment().includes("MARK=here"),
      order > 0,
    ];
    const expected = [child.pid, process.pid, child.pid, false, "sleep 30", true, true];
    for (const table of [fromPs(), fromPs(child.pid), listProcesses()])
      expect(facts(table.find(({ pid }) => pid === child.pid))).toEqual(expected);
  },
);
