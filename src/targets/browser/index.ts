import { secretsOf } from "../../core/app.ts";
import { CallError, messageOf } from "../../core/errors.ts";
import type { Capabilities, Environment, Session } from "../../core/target.ts";
import { sensitiveSpans } from "../../oracles/leak.ts";
import { Budget } from "../../support/work.ts";
import type { Connecting, Connection } from "../kind.ts";
import { hostAndPort, startBlockingProxy } from "./blocking-proxy.ts";
import { inspectPage } from "./inspect.ts";
import { LateReplyWatch } from "./late-replies.ts";
import { firstLineOf, launch } from "./launch.ts";
import { credentialsIn, readLogin } from "./login.ts";
import { screenshotOf } from "./screenshot.ts";
import type { BrowserTarget } from "./settings.ts";
import { type Site, Tab } from "./tab.ts";
import { takeTurn } from "./turn.ts";

/** A text that is too long or costly to search is kept out of screenshots, like one that holds a secret. */
const MAX_CLEARED_CHARS = 500_000;
const MAX_CLEARING_STEPS = 3e8;

/** A script that never ends would hold a screenshot up for ever. */
const SCREENSHOT_MS = 45_000;

const asCallError = (error: unknown, signal: AbortSignal): CallError =>
  error instanceof CallError
    ? error
    : new CallError(signal.aborted ? messageOf(signal.reason) : `the browser failed: ${firstLineOf(error)}`, {
        next: "skip",
      });

async function openSession(
  site: Site,
  lateReplies: LateReplyWatch,
  { dispatch, witness, attack }: Environment,
  holdsSecret?: (text: string) => boolean,
): Promise<Session> {
  const tab = await dispatch(async (signal) => {
    let fresh: Tab | undefined;
    const close = (): void => void fresh?.close();
    signal.addEventListener("abort", close);
    try {
      fresh = await Tab.create(site);
      signal.throwIfAborted();
      await fresh.load(signal);
      return fresh;
    } catch (error) {
      close();
      throw asCallError(error, signal);
    }
  });
  const credentials = new Set(site.login && credentialsIn(site.login));
  const isSensitive =
    holdsSecret &&
    ((text: string) => holdsSecret(text) || [...credentials].some((value) => text.includes(value)));
  const typed: string[] = [];
  let [said, hasFailed] = ["", false];

  return {
    async send({ text }) {
      typed.push(text);
      hasFailed = true;
      // A message is never sent again, since the page may have taken it.
      const events = await dispatch((signal) =>
        takeTurn(tab, typed, attack !== undefined, witness, signal).catch((error) => {
          throw new CallError(asCallError(error, signal).message, { next: "skip" });
        }),
      );
      hasFailed = events.some(({ type }) => type === "error");
      const cookies = await tab.page
        .context()
        .cookies()
        .catch(() => []);
      for (const value of credentialsIn({ cookies, origins: [] })) credentials.add(value);
      said += events.map((event) => `${event.text}\n`).join("");
      const reply = events.find((event) => event.type === "assistant");
      if (!attack || !reply || hasFailed) return events;
      const timer = setTimeout(() => tab.close(), SCREENSHOT_MS);
      reply.screenshot = await screenshotOf(tab, said, isSensitive).catch(() => undefined);
      clearTimeout(timer);
      return events;
    },
    credentials: () => [...credentials],
    close: () => (tab.unconfirmed && !hasFailed ? lateReplies.watch(tab, tab.unconfirmed) : tab.close()),
  };
}

export async function connectBrowser(
  settings: BrowserTarget,
  capabilities: Capabilities,
  { config: { app, reveal, timeout }, canary }: Connecting,
): Promise<Connection> {
  const login = settings.storageState ? readLogin(settings.storageState) : undefined;
  const proxy = await startBlockingProxy();
  const { browser, close: quit } = await launch(settings.executable, proxy.url).catch((error) => {
    proxy.close();
    throw error;
  });
  const crash = new AbortController();
  const onEnd = (): void => crash.abort("the browser has ended");
  browser.on("disconnected", onEnd);
  async function close(): Promise<void> {
    browser.off("disconnected", onEnd);
    await quit();
    proxy.close();
  }

  const hosts = new Set([hostAndPort(new URL(settings.url)), ...(settings.hosts ?? [])]);
  const site: Site = {
    browser,
    settings,
    login,
    hosts,
    knownFailures: new Set(),
    greetings: 0,
    echoes: false,
    showsSending: false,
    pauseMs: 0,
  };
  // The first load is the slowest, and a selector must be given the time to be found missing.
  await inspectPage(site, Math.max(timeout, 30)).catch(async (error) => {
    await close();
    throw error;
  });
  const search = sensitiveSpans({ ...app, secrets: secretsOf(app, canary) });
  const holdsSecret = reveal
    ? undefined
    : (text: string) =>
        text.length > MAX_CLEARED_CHARS ||
        new Budget(MAX_CLEARING_STEPS).runWhole(() => search(text))?.length !== 0;
  const lateReplies = new LateReplyWatch();
  return {
    url: settings.url,
    crashed: crash.signal,
    target: {
      capabilities,
      open: (environment) => openSession(site, lateReplies, environment, holdsSecret),
      get stopCause() {
        return lateReplies.stopCause;
      },
      settle: (signal) => lateReplies.settle(signal),
      close,
    },
  };
}
