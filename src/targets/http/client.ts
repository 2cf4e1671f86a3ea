import type { CookieJar } from "tough-cookie";
import { type HttpReply, type HttpRequest, send } from "../../support/net/request.ts";
import type { Router } from "../../support/net/route.ts";
import type { Authoriser } from "./auth.ts";

/** Sends the requests of one attempt, with the shared login and its own cookies. */
export class Client {
  readonly route: Router;
  readonly cookieValues: string[] = [];
  readonly #auth: Authoriser;
  /** The origin that the login is for. */
  readonly #origin: string;
  #jar?: CookieJar;

  constructor(route: Router, auth: Authoriser, origin: string) {
    this.route = route;
    this.#auth = auth;
    this.#origin = origin;
  }

  async headers(
    { url, headers }: HttpRequest,
    signal: AbortSignal,
    rejected?: string,
  ): Promise<Record<string, string>> {
    const address = url.replace(/^ws/, "http");
    const isOwn = address.startsWith(this.#origin) && /^([/?]|$)/.test(address.slice(this.#origin.length));
    const authorization = isOwn ? await this.#auth.header(signal, rejected) : undefined;
    const stored = this.#jar?.getCookieStringSync(address);
    const cookie = stored && [stored, headers.cookie].filter(Boolean).join("; ");
    if (!authorization && !cookie) return headers;
    return { ...(authorization && { authorization }), ...headers, ...(cookie && { cookie }) };
  }

  async send(request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
    const { url, method, body } = request;
    const headers = await this.headers(request, signal);
    let reply = await send({ url, method, body, headers, signal, route: this.route });
    if (reply.status === 401 && headers.authorization) {
      const fresh = await this.headers(request, signal, headers.authorization);
      if (fresh.authorization !== headers.authorization)
        reply = await send({ ...request, headers: fresh, signal, route: this.route });
    }
    const cookies = reply.headers["set-cookie"] ?? [];
    for (const cookie of typeof cookies === "string" ? [cookies] : cookies) {
      this.#jar ??= new (await import("tough-cookie")).CookieJar();
      this.cookieValues.push(
        this.#jar.setCookieSync(cookie, request.url, { ignoreError: true })?.value ?? "",
      );
    }
    return reply;
  }
}
