import { timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";

const SIGNATURE =
  /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d+\/([\w-]+)\/([\w-]+)\/aws4_request, ?SignedHeaders=([^,]+), ?Signature=(\w+)$/;
const OF_THE_SIGNATURE = /^(authorization|x-amz-(date|security-token|content-sha256))$/;
/**
 * An older request may be a recording of someone else's.
 * @limit The gateway refuses a Bedrock request whose signature is more than {} minutes old.
 */
const MAX_AGE_MINUTES = 15;

/** A request as the app sent it. */
export interface Received {
  incoming: IncomingMessage;
  bytes: Buffer;
}

/** That request as it is to be forwarded. */
export interface Outgoing {
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer | string;
}

/** The request has not shown that it holds the credential that the gateway would add. */
export class MissingCredential extends Error {}

export const isSigned = ({ authorization = "" }: IncomingHttpHeaders): boolean =>
  authorization.startsWith("AWS4-HMAC-SHA256 ");

/** An AWS signature covers the host and the body, so it is checked and then made again. */
export async function signedAgain(
  { incoming, bytes }: Received,
  outgoing: Outgoing,
): Promise<IncomingHttpHeaders> {
  const { method, headers } = incoming;
  const [, accessKeyId, region, service, names = "", signature = ""] =
    SIGNATURE.exec(headers.authorization ?? "") ?? [];
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  // With any other key, the app would act with rights that are not its own.
  if (!accessKeyId || accessKeyId !== AWS_ACCESS_KEY_ID || !secretAccessKey)
    throw new MissingCredential(
      "the request has an AWS signature, which must be made again. Give injectest the app's own AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (and AWS_SESSION_TOKEN), or give the app a Bedrock API key",
    );
  const { AwsV4Signer } = await import("aws4fetch");
  const scope = { method, accessKeyId, secretAccessKey, region, service };

  const datetime = String(headers["x-amz-date"]);
  const url = `http://${headers.host}${incoming.url}`;
  const check = new AwsV4Signer({ ...scope, url, datetime, body: new Uint8Array(bytes) });
  // The client chose which headers to sign, and over HTTP/2 it calls the host :authority.
  check.signedHeaders = names;
  check.canonicalHeaders = names
    .split(";")
    .map((name) => `${name}:${String(headers[name === ":authority" ? "host" : name]).replace(/\s+/g, " ")}`)
    .join("\n");
  const [given, right] = [Buffer.from(signature), Buffer.from(await check.signature())];
  if (given.length !== right.length || !timingSafeEqual(given, right))
    throw new MissingCredential(
      "the request's AWS signature is not right for injectest's AWS_SECRET_ACCESS_KEY. The app must sign with that key, for the gateway's address",
    );
  const signedAt = Date.parse(datetime.replace(/^(....)(..)(..T..)(..)/, "$1-$2-$3:$4:"));
  if (!(Math.abs(Date.now() - signedAt) <= MAX_AGE_MINUTES * 60_000))
    throw new MissingCredential(
      `the request's AWS signature was not made within ${MAX_AGE_MINUTES} minutes of now`,
    );

  const { body } = outgoing;
  const request = await new AwsV4Signer({
    ...scope,
    url: outgoing.url.href,
    headers: Object.entries(outgoing.headers).flatMap(([name, value]): [string, string][] =>
      OF_THE_SIGNATURE.test(name) ? [] : [[name, String(value)]],
    ),
    body: typeof body === "string" ? body : new Uint8Array(body),
    sessionToken: AWS_SESSION_TOKEN || undefined,
  }).sign();
  return Object.fromEntries(request.headers);
}
