import type { IncomingHttpHeaders } from "node:http";
import { isCredential, looksRandom } from "../../support/credentials/signs.ts";
import { isSigned, type Outgoing, type Received, signedAgain, Unproven } from "./wires/signing.ts";

const CREDENTIAL_HEADERS = [
  "authorization",
  "x-api-key",
  "api-key",
  "x-goog-api-key",
  "x-amz-security-token",
];

const keysIn = ({ searchParams }: URL): [name: string, value: string][] =>
  [...searchParams].filter(([name, value]) => value && (isCredential(name, value) || looksRandom(value)));

/** The credentials that pass with a request, to keep out of every output. */
export function credentialsOf(headers: IncomingHttpHeaders, url: URL): string[] {
  const { AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env;
  // A signature is new with each request, and good for no other.
  const values = isSigned(headers)
    ? [AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, headers["x-amz-security-token"]]
    : CREDENTIAL_HEADERS.map((name) => headers[name]);
  return [...values, ...keysIn(url).map(([, value]) => value)].flatMap((value) =>
    value ? String(value).replace(/^Bearer +/i, "") : [],
  );
}

/** The headers to forward. Any program on this machine can reach the gateway, so it lends no key to one that lacks it. */
export async function headersFor(received: Received, outgoing: Outgoing): Promise<IncomingHttpHeaders> {
  const { url, headers } = received.incoming;
  const held = [
    ...new URL(`http://127.0.0.1${url}`).searchParams.values(),
    ...Object.values(headers).map((value) => String(value).replace(/^Bearer +/i, "")),
  ];
  const [lacking] = keysIn(outgoing.url).find(([, value]) => !held.includes(value)) ?? [];
  if (lacking !== undefined)
    throw new Unproven(
      `gateway.upstream has a credential in its query (${lacking}), which is added only to a request that holds it too. Have the app send it, in the query or as its API key`,
    );
  return isSigned(headers) ? signedAgain(received, outgoing) : outgoing.headers;
}
