import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { UsageError } from "../../core/errors.ts";
import type { Supervisor } from "../../support/supervisor/index.ts";
import type { Variables } from "./sources.ts";

/** @limit Of what a started app prints, at least the last {} are kept in app.log. */
const KEPT_OUTPUT_BYTES = 4 * 2 ** 20;
/** The last output may come after the exit, and a child that lives on keeps the pipes open. */
const PIPES_MS = 300;

export interface Launched {
  /** Its stdout and stderr so far. */
  printed(): string;
  /** Resolves to the cause, if it ends by itself. */
  ended: Promise<string>;
  /** A process that could not be found may still hold the pipes, which would keep this one alive. */
  release(): void;
}

/** Starts a program that is meant to keep running. `env` is its whole environment. */
export async function launch(
  supervisor: Supervisor,
  [file = "", ...args]: readonly string[],
  cwd: string | undefined,
  env: Variables,
): Promise<Launched> {
  if (cwd && !existsSync(cwd))
    throw new UsageError(`target.start.cwd (${cwd}) is not a folder. Paths start from the config's folder.`);
  // In a session of its own, it does not get the user's Ctrl-C before the run has wound down.
  const detached = process.platform !== "win32";
  const child = execa(file, args, {
    cwd,
    env: { ...env, ...supervisor.env },
    extendEnv: false,
    detached,
    // Some development servers end when their input does.
    stdin: "pipe",
    buffer: false,
    reject: false,
    cleanup: false,
  });
  if (child.pid === undefined)
    throw new UsageError(
      `The app's command, ${file}, could not be started (${(await child).code}). No shell runs it: give a program on the PATH, or its path.`,
    );
  supervisor.adopt(child, detached);

  let printed = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => {
      printed += text;
      // The first line goes whole, since half a key would not be recognised.
      if (printed.length > 2 * KEPT_OUTPUT_BYTES)
        printed = printed.slice(-KEPT_OUTPUT_BYTES).replace(/^.*\n?/, "");
    });
  const closed = new Promise((resolve) => child.once("close", resolve));
  return {
    printed: () => stripVTControlCharacters(printed),
    ended: new Promise((resolve) =>
      child.once("exit", async (code, killedBy) => {
        // A script may start the app in the background, and end.
        if (code === 0 && supervisor.running().length > 0) return;
        await Promise.race([closed, sleep(PIPES_MS)]);
        resolve(`the app ended with ${killedBy ?? `exit code ${code}`}`);
      }),
    ),
    release() {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    },
  };
}
