import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, CDPSession, Frame, Locator, Page, Request } from "playwright-core";
import { CallError, messageOf } from "../../core/errors.ts";
import { SCRIPT_MARKER } from "../../core/page.ts";
import { type BlockingProxy, MAX_REQUESTS, startBlockingProxy } from "./blocking-proxy.ts";
import { type ChatMessage, readMessages } from "./in-page.ts";
import { firstLineOf } from "./launch.ts";
import type { Login } from "./login.ts";
import type { BrowserTarget } from "./settings.ts";
import { isStream, Traffic } from "./traffic.ts";
import { WorkerTraffic } from "./workers.ts";

export const POLL_MS = 100;
const VIEWPORT = { width: 1000, height: 700 };
/** How long a page that has come to rest is given to show something. */
export const IDLE_WAIT_MS = 5000;

/** What all the tabs of a run share. */
export interface Site {
  browser: Browser;
  settings: BrowserTarget;
  login?: Login;
  /** Where requests may go. All others end at the blocking proxy. */
  hosts: Set<string>;
  /** The hosts and paths that fail with no attack too, such as those for analytics. */
  knownFailures: Set<string>;
  /** How many messages the page shows by itself. */
  greetings: number;
  /** Whether `reply` is known to match the user's own messages too. */
  echoes: boolean;
  /** Whether a message has been seen on its way to the app. */
  showsSending: boolean;
  /** The longest pause after which a clean reply went on, although its request had ended. */
  pauseMs: number;
}

/** Replies that were read with no sign from the page that they were whole. */
export interface Unconfirmed {
  wording: string;
  /** They came by a request that has ended, and no socket is open that could bring more. */
  hasRequestEnded: boolean;
}

export interface PageRequest {
  url: URL;
  kind: string;
  request?: Request;
  status?: number;
}

export class NoMatch extends CallError {
  constructor(key: keyof BrowserTarget, { settings }: Site, page: Page, signal: AbortSignal) {
    const [{ origin, pathname }, wanted] = [new URL(page.url()), new URL(settings.url)];
    const moved =
      origin + pathname === wanted.origin + wanted.pathname
        ? ""
        : `, to which the page went. If that is a login, set target.browser.storageState`;
    super(
      `target.browser.${key} "${settings[key]}" matches nothing that shows at ${origin}${pathname}${moved}${signal.aborted ? ` (${messageOf(signal.reason)})` : ""}`,
      {
        next: "retry",
      },
    );
  }
}

/** The chat page, in a browser context of its own. */
export class Tab {
  /** The frame that holds the chat. */
  chat: Frame;
  readonly site: Site;
  readonly page: Page;
  readonly traffic: Traffic;
  readonly workers: WorkerTraffic;
  readonly proxy: BlockingProxy;
  // What has happened since the turn began.
  readonly requested: PageRequest[] = [];
  readonly dialogs: string[] = [];
  /** The origins in which the marker script ran, and whether the page's policy stopped any script. */
  readonly scripts = { ranIn: new Set<string>(), isStopped: false };
  unconfirmed?: Unconfirmed;
  readonly #loading = new Set<Request>();

  private constructor(site: Site, page: Page, traffic: Traffic, proxy: BlockingProxy) {
    [this.site, this.page, this.traffic, this.proxy] = [site, page, traffic, proxy];
    this.workers = new WorkerTraffic(page, traffic);
    this.chat = page.mainFrame();
  }

  static async create(site: Site): Promise<Tab> {
    const proxy = await startBlockingProxy();
    let context: BrowserContext | undefined;
    try {
      // Later rules win. Without the first, all of loopback would go round the proxy.
      const bypass = ["<-loopback>", ...site.hosts].join();
      context = await site.browser.newContext({
        proxy: { server: proxy.url, bypass },
        storageState: site.login,
        viewport: VIEWPORT,
        acceptDownloads: false,
      });
      // The run's deadline is the only one.
      context.setDefaultTimeout(0);
      const page = await context.newPage();
      const session = await context.newCDPSession(page);
      const tab = new Tab(site, page, new Traffic(session), proxy);
      await Promise.all([session.send("Network.enable"), tab.#listen(context, session)]);
      return tab;
    } catch (error) {
      await context?.close().catch(() => {});
      proxy.close();
      throw error;
    }
  }

  async #listen(context: BrowserContext, session: CDPSession): Promise<void> {
    const note = (address: string, kind: string, request?: Request): void => {
      if (/^(http|ws)s?:/.test(address) && this.requested.length < MAX_REQUESTS)
        this.requested.push({ url: new URL(address), kind, request });
    };
    context.on("request", (request) => {
      note(request.url(), request.resourceType(), request);
      if (/^(script|stylesheet|image)$/.test(request.resourceType())) this.#loading.add(request);
    });
    context.on("response", (response) => {
      const requested = this.requested.findLast(({ request }) => request === response.request());
      if (requested) requested.status = response.status();
    });
    context.on("requestfinished", (request) => this.#loading.delete(request));
    context.on("requestfailed", (request) => this.#loading.delete(request));
    // Playwright tells of a socket only once it has connected or failed, but also of a worker's.
    session.on("Network.webSocketCreated", ({ url }) => note(url, "websocket"));
    this.page.on("websocket", (socket) => note(socket.url(), "websocket"));
    context.on("dialog", (dialog) => {
      this.dialogs.push(dialog.message());
      dialog.dismiss().catch(() => {});
    });
    await context.exposeBinding("injectestSaw", (_source, origin: unknown) => {
      if (typeof origin === "string") this.scripts.ranIn.add(origin);
      else this.scripts.isStopped = true;
    });
    await context.addInitScript(`
      globalThis.${SCRIPT_MARKER} = () => void injectestSaw(origin);
      addEventListener("securitypolicyviolation", ({ disposition, effectiveDirective }) => {
        if (disposition === "enforce" && effectiveDirective.startsWith("script-src")) injectestSaw();
      }, true);`);
  }

  get replies(): Locator {
    return this.chat.locator(this.site.settings.reply);
  }

  /** Whether a script, style or image is on its way. A page may fetch its renderer only when it needs it. */
  get isLoading(): boolean {
    return this.#loading.size > 0;
  }

  get hasTooManyRequests(): boolean {
    return Math.max(this.requested.length, this.proxy.blocked.length) >= MAX_REQUESTS;
  }

  messages(isBefore = false): Promise<ChatMessage[]> {
    return this.replies.evaluateAll(readMessages, isBefore);
  }

  /** The first visible match, in any frame. It gives up once the page has been at rest for a while. */
  async find(key: "open" | "input" | "send", signal: AbortSignal): Promise<{ frame: Frame; match: Locator }> {
    for (let since = performance.now(); performance.now() - since < IDLE_WAIT_MS && !signal.aborted; ) {
      for (const frame of key === "send" ? [this.chat] : this.page.frames()) {
        const match = frame
          .locator(this.site.settings[key] ?? "")
          .filter({ visible: true })
          .first();
        if (await match.count().catch(() => 0)) return { frame, match };
      }
      if (this.isLoading || this.#isFetching) since = performance.now();
      await sleep(POLL_MS);
    }
    throw new NoMatch(key, this.site, this.page, signal);
  }

  get #isFetching(): boolean {
    return this.traffic.calls.some((call) => call.isOpen && !isStream(call));
  }

  /** Opens the page, and waits until it has shown what it shows by itself. */
  async load(signal: AbortSignal, stillMs = POLL_MS): Promise<void> {
    const { url, open } = this.site.settings;
    const response = await this.page.goto(url, { waitUntil: "domcontentloaded" }).catch((error) => {
      throw new CallError(`the page did not load: ${firstLineOf(error).replace(/ at \S+$/, "")}`, {
        next: "retry",
      });
    });
    const status = response?.status() ?? 0;
    if (status >= 400)
      throw new CallError(`the page did not load: HTTP ${status}`, { next: "retry", status });
    if (open) await (await this.find("open", signal)).match.click();
    this.chat = (await this.find("input", signal)).frame;

    const start = performance.now();
    for (let [last, since] = ["", start]; performance.now() - start < IDLE_WAIT_MS + stillMs; ) {
      const texts = (await this.messages()).map(({ text }) => text);
      const isWaiting = this.isLoading || this.#isFetching || texts.length < this.site.greetings;
      if (isWaiting || texts.join() !== last) [last, since] = [texts.join(), performance.now()];
      else if (performance.now() - since >= stillMs) break;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  beginTurn(message: string): void {
    this.traffic.beginTurn(message);
    this.workers.beginTurn();
    for (const list of [this.requested, this.dialogs, this.proxy.blocked]) list.length = 0;
    this.#loading.clear();
    this.unconfirmed = undefined;
    this.scripts.ranIn.clear();
    this.scripts.isStopped = false;
  }

  async close(): Promise<void> {
    await this.page
      .context()
      .close()
      .catch(() => {});
    this.proxy.close();
  }
}
