import { z } from "zod";
import type { Auth } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { send } from "../../support/net/request.ts";
import type { Router } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";

const EARLY_REFRESH = 0.9;
const Grant = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().optional().catch(undefined),
});

export interface Authoriser {
  /** The Authorization header. After a 401, `rejected` is the one that was sent. */
  header(signal: AbortSignal, rejected?: string): Promise<string | undefined>;
  /** The tokens that it has obtained, to keep out of every output. */
  tokens: string[];
}

const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

export function createAuthoriser({ bearer, basic: login, oauth }: Auth = {}, route: Router): Authoriser {
  if (!oauth) {
    const fixed = bearer ? `Bearer ${bearer}` : login && basic(login.user, login.password);
    return { tokens: login ? [`${login.user}:${login.password}`] : [], header: async () => fixed };
  }

  const { tokenUrl: url, clientId, clientSecret, ...scopes } = oauth;
  const tokens = [`${clientId}:${clientSecret}`];
  /** RFC 6749 lets a server take the client's secret in the body, and makes it take it in the header. */
  async function requestToken(signal: AbortSignal): Promise<{ header: string; expiresAt: number }> {
    const post = (fields: object, headers = {}): ReturnType<typeof send> => {
      const body = new URLSearchParams({ grant_type: "client_credentials", ...scopes, ...fields }).toString();
      return send({
        url,
        method: "POST",
        headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
        body,
        signal,
        route,
      });
    };
    let reply = await post({ client_id: clientId, client_secret: clientSecret });
    if (reply.status === 400 || reply.status === 401) {
      reply = await post(
        {},
        { authorization: basic(encodeURIComponent(clientId), encodeURIComponent(clientSecret)) },
      );
    }
    const { data: grant } = Grant.safeParse(parseJson(reply.text));
    if (reply.status >= 300 || !grant) {
      const { message, failure } =
        reply.status >= 300 ? statusError(reply) : { message: "no access_token", failure: undefined };
      throw new CallError(`the OAuth token request failed (${message})`, {
        next: failure?.next === "retry" ? "retry" : "stop",
      });
    }
    tokens.push(grant.access_token);
    return {
      header: `Bearer ${grant.access_token}`,
      expiresAt: Date.now() + (grant.expires_in ?? Infinity) * 1000 * EARLY_REFRESH,
    };
  }

  let current: Awaited<ReturnType<typeof requestToken>> | undefined;
  let refresh: Promise<unknown> | undefined;
  return {
    tokens,
    async header(signal, rejected) {
      // Workers that find the token stale at the same time share one request.
      if (!current || current.header === rejected || Date.now() >= current.expiresAt) {
        refresh ??= requestToken(signal)
          .then((token) => {
            current = token;
          })
          .finally(() => {
            refresh = undefined;
          });
      }
      await refresh;
      return current?.header;
    },
  };
}
