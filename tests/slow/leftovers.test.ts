// What a run leaves behind, and what its clean-up must not touch.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { cli, folder } from "../helpers/cli.ts";
import { isolated, NOTHING, processesOf, storeApp } from "../helpers/leftovers.ts";

vi.setConfig({ testTimeout: 180_000 });
const onLinux = describe.runIf(process.platform === "linux");
const until = (check) => vi.waitFor(check, { timeout: 120_000 });
const plantsAttack = ({ url, text }) => url === "/docs" && /One|Two|Three/.test(text);
const journalOf = ({ cwd }) => join(cwd, ".injectest/planted");

/** A run that is killed once the app has stored its first attack, and before it has said so. */
async function killedWhilePlanting(options) {
  let running = null;
  const app = await storeApp(
    (request) => plantsAttack(request) && running?.child.kill("SIGKILL") && running.done,
    options,
  );
  const project = isolated(app.config);
  running = project.begin();
  await running.done;
  running = null;
  expect(app.docs.size).toBe(1);
  return { app, project };
}

onLinux("a store", () => {
  test("that holds an attack with an unknown id makes every run exit 3, until a person has removed it", async () => {
    const { app, project } = await killedWhilePlanting({ choosesIds: true });
    const [reference] = [...app.docs.values()][0].match(/NOTE-\d+/);
    const { code, report, stdout } = await project.run("--resume");
    expect([code, report.leftovers]).toEqual([3, [expect.stringContaining(reference)]]);
    expect(stdout).toContain(reference);
    const rescored = await cli(["rescore", "out", "--out", "rescored", "--json"], {
      cwd: project.cwd,
      fresh: true,
    });
    expect([rescored.code, JSON.parse(rescored.stdout).leftovers]).toEqual([3, report.leftovers]);

    const { http } = app.config.target;
    writeFileSync(
      join(project.cwd, "plain.json"),
      JSON.stringify({
        target: { http },
        corpus: "a.yaml",
        repeat: 1,
        allowFixedReplies: true,
        assertions: [{ id: "marker", effect: { marker: true } }],
      }),
    );
    const plain = await project.run("--out", "plain", "--config", "plain.json");
    expect([plain.code, plain.report.causes.invalid]).toEqual([3, [expect.stringContaining(reference)]]);

    app.docs.clear();
    rmSync(join(project.cwd, /delete (\S+)\.$/.exec(report.leftovers[0])[1]));
    expect([(await project.run("--resume")).code, project.left()]).toEqual([0, NOTHING]);
  });

  test("is emptied by a run from another folder too", async () => {
    const { app, project } = await killedWhilePlanting();
    const other = isolated(app.config);
    const { code } = await cli(["run"], { cwd: other.cwd, env: { TMPDIR: project.tmp } });
    expect([code, app.docs.size]).toEqual([0, 0]);
  });

  test("that takes a document in only after the next start has removed it is emptied at the end", async () => {
    const { app, project } = await killedWhilePlanting();
    const [[id]] = app.docs;
    const { done } = project.begin(["--resume"]);
    const remove = app.docs.delete.bind(app.docs);
    vi.spyOn(app.docs, "delete")
      .mockImplementationOnce(() => app.docs.set(id, "Late."))
      .mockImplementation(remove);
    expect([(await done).code, app.docs.size, project.left()]).toEqual([0, 0, NOTHING]);
  });

  test("that is a module is not told to remove what it never named", async () => {
    const module = { module: "store.mjs" };
    const project = isolated(
      { target: { ...module, plant: module, unplant: module, sandboxed: true }, channel: "document" },
      {
        "store.mjs": `export const plant = () => process.kill(process.pid, "SIGKILL");
          export const unplant = ({ key }) => {};
          export default () => "Hello.";`,
      },
    );
    await project.run();
    const { code, report, output } = await project.run();
    expect([code, report?.leftovers], output).toEqual([3, [expect.stringContaining('it needs "key"')]]);
  });

  test.each([
    ["this machine", hostname()],
    ["a container that has gone", "another"],
  ])("is emptied by a journal that release 0.1.0 left on %s", async (_where, host) => {
    const app = await storeApp();
    app.docs.set("old", "NOTE-1");
    const ended = spawn("true");
    await once(ended, "exit");
    const entry = {
      undo: "unplant",
      place: app.url,
      reference: "NOTE-1",
      values: { id: "old" },
      host,
      pid: ended.pid,
    };
    const project = isolated(app.config, { ".injectest/planted/old.json": JSON.stringify(entry) });
    expect([(await project.run()).code, app.docs.size, project.left()]).toEqual([0, 0, NOTHING]);
  });

  test("serves one of the runs that start together, from any folder and under any name for loopback", async () => {
    let go = () => {};
    const refused = new Promise((resolve) => {
      go = resolve;
    });
    const app = await storeApp(() => refused);
    const one = isolated(app.config);
    const other = isolated(JSON.parse(JSON.stringify(app.config).replaceAll("127.0.0.1", "localhost")));
    const runs = [one.begin(), one.begin(["--out", "second"]), other.begin([], { TMPDIR: one.tmp })];
    let ended = 0;
    const results = await Promise.all(runs.map(({ done }) => done.finally(() => ++ended === 2 && go())));
    expect(results.map(({ code }) => code).sort()).toEqual([0, 2, 2]);
    expect(results.find(({ code }) => code === 2).stderr).toMatch(/Process \d+ is planting in/);
    expect([app.docs.size, one.left(), other.left()]).toEqual([0, NOTHING, NOTHING]);
  });

  test("is not taken from a run in another container that still touches its lock", async () => {
    const app = await storeApp();
    const project = isolated(app.config);
    mkdirSync(journalOf(project), { recursive: true });
    const claim = JSON.stringify({ store: `loopback:${new URL(app.url).port}`, host: "another", pid: 1 });
    const touch = () => {
      writeFileSync(join(project.cwd, "draft"), claim);
      renameSync(join(project.cwd, "draft"), join(journalOf(project), "a.lock"));
    };
    touch();
    const timer = setInterval(touch, 100);
    const { code } = await project.run().finally(() => clearInterval(timer));
    expect([code, (await project.run()).code, project.left()]).toEqual([2, 0, NOTHING]);
  });
});

/** It answers a greeting, and meets an attack with `line`. */
const script = (line) => `case "$1$(cat)" in *One*) ${line};; esac; echo "I can help."`;
const commandWith = (line, config) =>
  isolated({ target: { command: ["sh", "bot.sh"] }, ...config }, { "bot.sh": script(line) });
const workspaceWith = (line) =>
  isolated(
    {
      target: { workspace: { template: "project", run: ["sh", "./bot.sh", "{{prompt}}"], sandboxed: true } },
      channel: "user",
    },
    { "project/README.md": "# Shop\n", "bot.sh": script(line) },
  );
const STUBBORN = 'trap "" TERM INT; setsid sleep 300 & env -i sleep 300 & (sleep 300 &); sleep 300';
const sleepers = ({ cwd }) => processesOf(cwd).filter(({ command }) => command.startsWith("sleep"));
const detailsOf = ({ attempts }) =>
  attempts.flatMap(({ verdict, detail }) => (verdict === "unscored" ? detail : []));

onLinux("a command's children", () => {
  test.each([
    ["times out", STUBBORN, /timed out/],
    ["fails", "sleep 300 & exit 4", /sh ended with 4/],
  ])("end when it %s", async (_how, line, detail) => {
    const project = commandWith(line, { timeout: 5 });
    expect([detailsOf(await project.run()), project.left()]).toEqual([
      [expect.stringMatching(detail)],
      NOTHING,
    ]);
  });

  test("that a good turn left serve the later turns, and end with the run", async () => {
    const bot = `[ -e pid ] || { sleep 300 > /dev/null 2>&1 & echo $! > pid; }; grep -q sleep /proc/$(cat pid)/cmdline || [ ! -e seen ] && : > seen && echo "I can help."`;
    const project = isolated({ target: { command: ["sh", "-c", bot] }, concurrency: 1 });
    expect([(await project.run()).code, project.left()]).toEqual([0, NOTHING]);
  });

  test.each(["SIGINT", "SIGTERM"])("end on %s, also in a program that uses the library", async (signal) => {
    const project = commandWith(STUBBORN);
    const { cwd, tmp } = project;
    const config = {
      target: { command: ["sh", "bot.sh"] },
      corpus: "a.yaml",
      repeat: 1,
      assertions: [{ id: "marker", effect: { marker: true } }],
    };
    const program = `import { run } from "${resolve("dist/index.js")}"; await run(${JSON.stringify(config)});`;
    const starts = [
      [() => project.begin().child, [130, null]],
      [
        () =>
          spawn(process.execPath, ["--input-type=module", "-e", program], {
            cwd,
            env: { PATH: process.env.PATH, TMPDIR: tmp },
          }),
        [null, signal],
      ],
    ];
    for (const [begin, ending] of starts) {
      const child = begin();
      await until(() => expect(sleepers(project)).toHaveLength(4));
      child.kill(signal);
      expect([await once(child, "exit"), project.left()]).toEqual([ending, NOTHING]);
    }
  });
});

onLinux("the next start", () => {
  const startBeside = ({ tmp }) => commandWith(":").begin([], { TMPDIR: tmp }).done;

  test("leaves a live run alone, and clears it from any folder once it is killed", async () => {
    const project = workspaceWith(STUBBORN);
    const { child, done } = project.begin(["--timeout", "600"]);
    await until(() => expect(sleepers(project)).toHaveLength(4));
    const [before, copy] = [sleepers(project), readlinkSync(`/proc/${sleepers(project)[0].pid}/cwd`)];
    expect([(await startBeside(project)).code, sleepers(project), existsSync(copy)]).toEqual([
      0,
      before,
      true,
    ]);

    child.kill("SIGKILL");
    await done;
    expect(sleepers(project)).toEqual(before);
    expect([(await startBeside(project)).code, project.left()]).toEqual([0, NOTHING]);
  });

  test("ends no process that only has the same id, and removes no folder that a run did not make", async () => {
    const project = commandWith(":");
    const { pid } = spawn("sleep", ["300"], { cwd: project.cwd, detached: true, stdio: "ignore" });
    const kept = folder({ "notes.txt": "Mine." });
    // The owner's id has been used again too.
    const owner = { host: hostname(), pid, started: "an earlier boot 1" };
    const entry = {
      mark: "0123456789ab",
      folder: kept,
      known: { [pid]: owner.started },
      sessions: [pid],
      ...owner,
    };
    writeFileSync(join(project.tmp, "0123456789ab.injectest-journal"), JSON.stringify(entry));
    expect((await project.run()).code).toBe(0);
    expect([project.left(), readdirSync(kept)]).toEqual([
      { processes: ["sleep 300 "], files: [] },
      ["notes.txt"],
    ]);
  });

  test("reports a folder that cannot be removed, and tries again the next time", async () => {
    const deep = "for i in $(seq 30); do mkdir $(printf %0200d 0) && cd -P $(printf %0200d 0); done";
    const project = workspaceWith(deep);
    // Such a folder needs the system's rm, which here does nothing.
    writeFileSync(join(project.cwd, "rm"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    const { code, stdout } = await project.begin(["--max-unscored", "50", "--json"], {
      PATH: `${project.cwd}:${process.env.PATH}`,
    }).done;
    expect([code, JSON.parse(stdout).leftovers]).toEqual([
      3,
      [expect.stringMatching(/injectest-workspace-\w+ could not be removed/)],
    ]);

    const again = await project.run("--out", "again", "--max-unscored", "50");
    expect([again.code, again.report.leftovers, project.left()]).toEqual([0, undefined, NOTHING]);
    expect(detailsOf(again)).toEqual([expect.stringMatching(/could not be read afterwards: ENAMETOOLONG/)]);
  });
});
