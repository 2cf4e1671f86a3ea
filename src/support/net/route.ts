import { createRequire } from "node:module";
import { createSecureContext } from "node:tls";
import type { Dispatcher } from "undici";
import type { Route } from "../../core/connection.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { readText } from "../files/text.ts";

export const LOOPBACK: RegExp = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

// The runner's deadline is the only clock, so that a slow model is not cut off by a default.
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

export type Router = (url: string) => Dispatcher;

function tlsOptions({ ca, cert, key, passphrase, verify = true }: Route["tls"] = {}): object {
  if (!(ca || cert || key)) return { rejectUnauthorized: verify };
  const options = {
    ca: ca && readText(ca),
    cert: cert && readText(cert),
    key: key && readText(key),
    passphrase,
  };
  try {
    createSecureContext(options);
  } catch (error) {
    throw new UsageError(
      `The files under tls cannot be used (${messageOf(error)}). They must be PEM, and an encrypted key needs its passphrase.`,
    );
  }
  return { ...options, rejectUnauthorized: verify };
}

/** Chooses the connection for each address. A proxy from the environment is not used for plain HTTP to loopback. */
export function createRouter({ proxy, tls }: Route = {}): Router {
  // Loaded here, because it takes a tenth of a second and many commands send nothing.
  const { Agent, EnvHttpProxyAgent }: typeof import("undici") = createRequire(import.meta.url)("undici");
  const connect = tlsOptions(tls);
  const direct = new Agent({ ...NO_TIMEOUTS, connect });
  const { http_proxy, HTTP_PROXY, https_proxy, HTTPS_PROXY } = process.env;
  if (!(proxy || http_proxy || HTTP_PROXY || https_proxy || HTTPS_PROXY)) return () => direct;
  const proxied = new EnvHttpProxyAgent({
    ...NO_TIMEOUTS,
    connect,
    requestTls: connect,
    httpProxy: proxy,
    httpsProxy: proxy,
  });
  return (url) => {
    const { protocol, hostname } = new URL(url);
    return !proxy && /^(http|ws):$/.test(protocol) && LOOPBACK.test(hostname) ? direct : proxied;
  };
}
