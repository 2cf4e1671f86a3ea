import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { CallError, Interrupted, UsageError } from "../../core/errors.ts";
import { PORT_SLOT } from "../../core/fields.ts";
import { filled, hasRoot, type Start } from "../../core/start.ts";
import { ROOT_NAME } from "../../core/tripwires.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import { createRedactor } from "../../support/redact.ts";
import { Supervisor } from "../../support/supervisor/index.ts";
import { wordsOf } from "../workspace/command.ts";
import { freePort, hostOf, portsOf } from "./ports.ts";
import { PROVIDERS } from "./providers.ts";
import { waitForAnswer } from "./wait.ts";

const DEFAULT_TIMEOUT_S = 120;
/** The time between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;
const KEPT_OUTPUT = 4 * 2 ** 20;
const SHOWN_LINES = 20;
/** The last output may come after the exit, and a child that lives on keeps the pipes open. */
const PIPES_MS = 300;

export interface StartOptions {
  /** The gateway's address, at which each provider's SDK is pointed. */
  gateway?: string;
  /** The app gets dummy keys in place of real ones. */
  offline?: boolean;
  env?: Record<string, string>;
  /** The target's URL. Its path helps to choose among ports, and a fixed port in it is the app's. */
  url?: string;
  signal?: AbortSignal;
}

export interface RunningApp {
  port: number;
  /** With no slash at its end. */
  url: string;
  root?: string;
  /** A copy with {{port}} and {{root}} filled in. */
  fill<T>(value: T): T;
  /** What it has printed so far, with its credentials blotted. */
  output(): string;
  credentials: string[];
  /** Aborted, with the cause, if it ends by itself. */
  crashed: AbortSignal;
  /** Where to look, when no model call has reached the gateway. */
  whyPastGateway(): string;
  stop(): void;
}

/** The port and path of the target's URL. A port that is written out must be free, or another app would be tested. */
async function addressIn(url = `http://127.0.0.1:${PORT_SLOT}/`) {
  const { hostname, port, pathname } = new URL(url.replaceAll(PORT_SLOT, "1"));
  const isFixed = !url.includes(`:${PORT_SLOT}`) && LOOPBACK.test(hostname) && port !== "";
  if (isFixed && (await hostOf(Number(port))))
    throw new UsageError(
      `Port ${port} is in use before the app has started. Stop what uses it, or write {{port}} in the target's URL.`,
    );
  return { port: isFixed ? Number(port) : await freePort(), isFixed, path: pathname };
}

/** Starts an app, and waits until it answers. It and all its children end on `stop`, or with this process. */
export async function startApp(start: Start, options: StartOptions = {}): Promise<RunningApp> {
  const { port: given, isFixed, path } = await addressIn(options.url);
  const supervisor = new Supervisor(GRACE_MS);
  try {
    const root = hasRoot(start) ? join(supervisor.makeFolder("app"), ROOT_NAME) : undefined;
    if (root) mkdirSync(root);
    // The line is split first, so that the root's path stays one word.
    const { run, cwd, env } = filled({ ...start, run: wordsOf(start.run) }, { port: given, root });
    const [file = "", ...args] = run;
    if (cwd && !existsSync(cwd)) throw new UsageError(`target.start.cwd is no folder: ${cwd}`);
    const own: Record<string, string> = {};
    for (const { urls, keys } of Object.values(PROVIDERS)) {
      if (options.gateway) for (const name of urls) own[name] = options.gateway;
      if (options.offline) for (const name of keys) own[name] = "injectest-dummy-key";
    }
    const credentials: string[] = [];
    const redact = createRedactor(() => credentials);

    const child = execa(file, args, {
      cwd,
      // Python holds back what it prints to a pipe.
      env: { PYTHONUNBUFFERED: "1", PORT: `${given}`, ...env, ...own, ...options.env, ...supervisor.env },
      // In a session of its own, it does not get the user's Ctrl-C before the run has wound down.
      detached: process.platform !== "win32",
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
    supervisor.adopt(child, process.platform !== "win32");

    let printed = "";
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => {
        printed += text;
        if (printed.length > 2 * KEPT_OUTPUT) printed = printed.slice(-KEPT_OUTPUT).replace(/^.*\n/, "");
      });
    const output = (): string => redact.text(stripVTControlCharacters(printed));
    function ending(): string {
      const lines = output().trimEnd().split("\n").slice(-SHOWN_LINES);
      const shown = lines.map((line) => `  ${line.slice(0, 300)}`).join("\n");
      return shown.trim() ? `Its output ended with:\n${shown}` : "It printed nothing.";
    }

    const crash = new AbortController();
    let isStopped = false;
    const closed = new Promise((resolve) => child.once("close", resolve));
    child.once("exit", async (code, killedBy) => {
      // A script may start the app in the background, and end.
      if (isStopped || (code === 0 && supervisor.running().length > 0)) return;
      await Promise.race([closed, sleep(PIPES_MS)]);
      crash.abort(`the app ended with ${killedBy ?? `exit code ${code}`}`);
    });

    const seconds = start.timeout ?? DEFAULT_TIMEOUT_S;
    const isTold = isFixed || JSON.stringify(start).includes(PORT_SLOT);
    const opened = (): number[] => portsOf(supervisor.running().map(({ pid }) => pid));
    const waiting = [crash.signal, AbortSignal.timeout(seconds * 1000), options.signal ?? []].flat();
    const answer = await waitForAnswer(
      {
        given,
        others: isTold ? () => [] : opened,
        path: start.ready ?? path,
        mustSucceed: Boolean(start.ready),
      },
      AbortSignal.any(waiting),
    ).catch((error) => {
      if (!waiting.some(({ aborted }) => aborted)) throw error;
      if (options.signal?.aborted) throw new Interrupted("Stopped while the app was starting.");
      const ports = opened();
      const wanted = `${isTold ? ` on port ${given}` : ""}${start.ready ? ` with 2xx at ${start.ready}` : ""}`;
      const why = crash.signal.aborted
        ? `Before it answered, ${crash.signal.reason}.`
        : `The app did not answer HTTP${wanted} within ${seconds} s (target.start.timeout). It listens on ${ports.length > 0 ? `port ${ports.join(", ")}` : "no port"}.`;
      throw new CallError(`${why} ${ending()}`, { next: "stop" });
    });

    const { port } = answer;
    const host = answer.host === "::1" ? "[::1]" : answer.host;
    return {
      port,
      url: `http://${host}:${port}`,
      root,
      fill: (value) => filled(value, { port, host, root }),
      output,
      credentials,
      crashed: crash.signal,
      whyPastGateway: () => "Its code or its .env may set the model's address.",
      stop() {
        isStopped = true;
        supervisor.close();
        // A process that could not be found may still hold the pipes.
        for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      },
    };
  } catch (error) {
    supervisor.close();
    throw error;
  }
}
