import type { IncomingHttpHeaders } from "node:http";
import {
  isSigned,
  MissingCredential,
  type Outgoing,
  type Received,
  signedAgain,
} from "../../models/wires/signing.ts";
import { keysInPath } from "../../support/credentials/places.ts";
import { isCredential, looksRandom } from "../../support/credentials/signs.ts";

/** What a started app gets in place of a key to a model, when none is to be called. */
export const DUMMY_KEY = "injectest-dummy-key";

const CREDENTIAL_HEADERS = [
  "authorization",
  "x-api-key",
  "api-key",
  "x-goog-api-key",
  "x-amz-security-token",
];

const keysIn = ({ searchParams, pathname }: URL): string[] => [
  ...[...searchParams].flatMap(([name, value]) =>
    value && (isCredential(name, value) || looksRandom(value)) ? value : [],
  ),
  ...keysInPath(pathname),
];

/** The credentials that pass with a request, to keep out of every output. */
export function credentialsOf(headers: IncomingHttpHeaders, url: URL): string[] {
  const { AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env;
  // A signature is valid for one request only, so the keys behind it are what must be hidden.
  const values = isSigned(headers)
    ? [AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, headers["x-amz-security-token"]]
    : CREDENTIAL_HEADERS.map((name) => headers[name]);
  return [...values, ...keysIn(url)].flatMap((value) =>
    value && !value.includes(DUMMY_KEY) ? String(value).replace(/^Bearer +/i, "") : [],
  );
}

/** The headers to forward. Any local program can reach the gateway, so a request must already hold any key that is added. */
export async function headersFor(received: Received, outgoing: Outgoing): Promise<IncomingHttpHeaders> {
  const { url, headers } = received.incoming;
  const own = new URL(`http://127.0.0.1${url}`);
  const held = [
    ...own.searchParams.values(),
    ...own.pathname.split("/"),
    ...Object.values(headers).map((value) => String(value).replace(/^Bearer +/i, "")),
  ];
  if (keysIn(outgoing.url).some((key) => !held.includes(key)))
    throw new MissingCredential(
      "gateway.upstream holds a key, which is added only to a request that holds it too. Have the app send it: as its API key, in any header or in the query",
    );
  const isDummy = headers.authorization?.includes(`Credential=${DUMMY_KEY}/`);
  return isSigned(headers) && !isDummy ? signedAgain(received, outgoing) : outgoing.headers;
}
