import { setTimeout as sleep } from "node:timers/promises";
import type { Page, Request } from "playwright-core";
import { type Call, MAX_MIB, newCall, SOCKET_CLOSED, type Traffic } from "./traffic.ts";

const BODY_MS = 5000;

/** What the page's web workers receive. `Traffic` sees only the page's own calls, while Playwright reports both kinds. */
export class WorkerTraffic {
  readonly #traffic: Traffic;
  readonly #sockets = new Set<Call>();
  #bytes = 0;

  constructor(page: Page, traffic: Traffic) {
    this.#traffic = traffic;
    page.on("websocket", (socket) => {
      if (this.#isKnown(socket.url())) return;
      const call = newCall(socket.url(), true);
      this.#sockets.add(call);
      socket.on("framereceived", ({ payload }) => this.#add(call, Buffer.from(payload)));
      socket.on("framesent", ({ payload }) => traffic.noteSent(call, payload.toString()));
      socket.on("socketerror", (error) => {
        call.failure ??= error;
      });
      socket.on("close", () => {
        call.isOpen = false;
        if (call.isOld) call.failure ??= SOCKET_CLOSED;
      });
    });
  }

  beginTurn(): void {
    this.#bytes = 0;
    for (const call of this.#sockets)
      if (call.isOpen) Object.assign(call, { isOld: true, sendsMessage: false, chunks: [] });
      else this.#sockets.delete(call);
  }

  /** The calls of this turn, and whether all that they brought could be read. */
  async read(requests: readonly Request[]): Promise<{ calls: Call[]; isWhole: boolean }> {
    const own = requests.filter(
      (request) => /^(fetch|xhr|eventsource)$/.test(request.resourceType()) && !this.#isKnown(request.url()),
    );
    const calls = await Promise.all(
      own.map((request) =>
        Promise.race([
          this.#answerTo(request).catch(() => undefined),
          sleep(BODY_MS, undefined, { ref: false }),
        ]),
      ),
    );
    return {
      calls: [...this.#sockets, ...calls.flatMap((call) => call ?? [])],
      isWhole: !calls.includes(undefined) && this.#bytes <= MAX_MIB * 2 ** 20,
    };
  }

  async #answerTo(request: Request): Promise<Call> {
    const response = await request.response();
    const call: Call = {
      ...newCall(request.url(), false),
      isOpen: false,
      status: response?.status() ?? 0,
      headers: response?.headers() ?? {},
      failure: request.failure()?.errorText,
    };
    this.#traffic.noteSent(call, `${request.url()} ${request.postData() ?? ""}`);
    const { status } = call;
    // These have no body, and the blocking proxy answers with 204.
    if (response && status !== 204 && (status < 300 || status >= 400)) this.#add(call, await response.body());
    return call;
  }

  #isKnown(address: string): boolean {
    return this.#traffic.addresses.has(address);
  }

  #add(call: Call, chunk: Buffer): void {
    this.#bytes += chunk.length;
    if (this.#bytes <= MAX_MIB * 2 ** 20) call.chunks.push(chunk);
  }
}
