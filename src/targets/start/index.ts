import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { CallError, Interrupted, UsageError } from "../../core/errors.ts";
import { PORT_SLOT } from "../../core/fields.ts";
import { mapStrings } from "../../core/json.ts";
import { filled, GATEWAY_SLOT, hasRoot, type Start } from "../../core/start.ts";
import { ROOT_NAME } from "../../core/tripwires.ts";
import { isDistinctive } from "../../support/credentials/signs.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import { createRedactor } from "../../support/redact.ts";
import { Supervisor } from "../../support/supervisor/index.ts";
import { wordsOf } from "../workspace/command.ts";
import { Before, DEFAULTS } from "./environment.ts";
import { startFence } from "./fence.ts";
import { type Launched, launch } from "./launch.ts";
import { freePort, hostOf, portsOf } from "./ports.ts";
import { providerAt } from "./providers.ts";
import { placesIn, type Variables } from "./sources.ts";
import { addressFor, upstreamsOf } from "./upstreams.ts";
import { waitForAnswer } from "./wait.ts";

const DEFAULT_TIMEOUT_S = 120;
/** @limit A started app has {} between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;
const SHOWN_LINES = 20;

export interface StartOptions {
  /** The gateway's address, at which each provider's SDK is pointed. */
  gateway?: string;
  /** The gateway has no one upstream, and must be told which provider each call is for. */
  isSteered?: boolean;
  /** The app gets dummy keys in place of real ones, and is kept from the providers' hosts. */
  offline?: boolean;
  /** What the app inherits. Default: this process's variables. */
  inherited?: Variables;
  env?: Record<string, string>;
  /** What {{root}} stands for. Default: a new, empty folder. */
  root?: string;
  /** The target's URL. Its path helps to choose among ports, and a fixed port in it is the app's. */
  url?: string;
  /** Further texts to blot in its output. */
  secrets?: readonly string[];
  /** Is given the app's `output` as soon as it is launched, so that it is there even if the app never answers. */
  logs?: (() => string)[];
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
  /** The credentials among its variables, any of which an error page may show. */
  credentials: string[];
  /** Aborted, with the cause, if it ends by itself. */
  crashed: AbortSignal;
  /** Aborts `crashed` if nothing listens any more, as when a server has died under a watcher that lives on. */
  check(): Promise<void>;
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

/** The variables that bring the app's model calls to the gateway. A proxy must not take those elsewhere. */
function toGateway(before: Before, { gateway, isSteered = false }: StartOptions): Variables {
  if (!gateway) return {};
  const upstreams = upstreamsOf(before, isSteered, Number(new URL(gateway).port));
  const direct = [before.values.no_proxy ?? before.values.NO_PROXY ?? [], "127.0.0.1", "localhost"].flat();
  return {
    ...Object.fromEntries(upstreams.map((one) => [one.variable, addressFor(one, gateway, isSteered)])),
    ...(direct[0] !== "*" && { NO_PROXY: direct.join(), no_proxy: direct.join() }),
  };
}

function endOf(output: string): string {
  const lines = output.trimEnd().split("\n").slice(-SHOWN_LINES);
  const shown = lines.map((line) => `  ${line.slice(0, 300)}`).join("\n");
  return shown.trim() ? `Its output ended with:\n${shown}` : "It printed nothing.";
}

/** Starts an app, and waits until it answers. It and all its children end on `stop`, or with this process. */
export async function startApp(start: Start, options: StartOptions = {}): Promise<RunningApp> {
  const { gateway, offline, secrets = [], inherited = process.env } = options;
  const { port: given, isFixed, path } = await addressIn(options.url);
  const before = new Before(start);
  const hidden = [...before.credentials, ...secrets];
  const redact = createRedactor(() => hidden);

  const ownHosts = upstreamsOf(before, false).map(({ base }) => base.hostname);
  const refused = new Set<string>();
  function isRefused(host: string): boolean {
    if (providerAt(host) || (ownHosts.includes(host) && !LOOPBACK.test(host))) refused.add(host);
    return refused.has(host);
  }
  const fence = offline && gateway ? await startFence(before.values, isRefused) : undefined;
  const supervisor = new Supervisor(GRACE_MS);
  let app: Launched | undefined;
  let isStopped = false;
  function stop(): void {
    isStopped = true;
    supervisor.close();
    app?.release();
    void fence?.close();
  }
  const output = (): string => redact.text(app?.printed() ?? "");

  try {
    let { root } = options;
    if (!root && hasRoot(start)) {
      root = join(supervisor.makeFolder("app"), ROOT_NAME);
      mkdirSync(root);
    }
    // The line is split first, so that the root's path stays one word.
    const own = filled({ ...start, run: wordsOf(start.run) }, { port: given, root });
    const { run, cwd, env } = mapStrings(own, (text) =>
      text.replaceAll(GATEWAY_SLOT, gateway ?? ""),
    ) as typeof own;
    app = await launch(supervisor, run, cwd, {
      ...inherited,
      ...DEFAULTS,
      PORT: `${given}`,
      ...env,
      ...toGateway(before, options),
      ...(offline && before.dummies),
      ...fence?.env,
      ...options.env,
    });
    options.logs?.push(output);
    const crash = new AbortController();
    const crashWith = (cause: string): void => crash.abort(`${cause}. ${endOf(output())}`.replace(/\.$/, ""));
    void app.ended.then((cause) => isStopped || crashWith(cause));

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
        ? `Before it answered, ${crash.signal.reason}`
        : `The app did not answer HTTP${wanted} within ${seconds} s (target.start.timeout). It listens on ${ports.length > 0 ? `port ${ports.join(", ")}` : "no port"}. ${endOf(output())}`;
      throw new CallError(why, { next: "stop" });
    });

    const { port } = answer;
    const host = answer.host === "::1" ? "[::1]" : answer.host;
    return {
      port,
      url: `http://${host}:${port}`,
      root,
      fill: (value) => filled(value, { port, host, root }),
      output,
      credentials: before.credentials.filter(isDistinctive),
      crashed: crash.signal,
      async check() {
        if (!(await hostOf(port))) crashWith("the app no longer listens on its port");
      },
      whyPastGateway() {
        const places = placesIn(start.cwd ?? ".");
        return [
          refused.size > 0
            ? `The app tried to reach ${[...refused].join(", ")} itself, and was stopped.`
            : "The app failed before it called its model, or called it at another address.",
          places.length > 0
            ? `Look at: ${places.join("; ")}.`
            : "Look for a base URL in its code and its .env.",
          "It must take that address from its SDK's variable, such as OPENAI_BASE_URL, or from one that target.start.env sets to {{gateway}}.",
        ].join(" ");
      },
      stop,
    };
  } catch (error) {
    stop();
    throw error;
  }
}
