import type { IncomingHttpHeaders } from "node:http";

const SCOPE = /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d+\/([\w-]+)\/([\w-]+)\//;
const OF_THE_SIGNATURE = /^(authorization|x-amz-(date|security-token|content-sha256))$/;

/** An AWS signature covers the host and the body, so it is made again. Other headers pass as they are. */
export async function signed(
  method: string | undefined,
  url: URL,
  headers: IncomingHttpHeaders,
  body: Buffer | string,
): Promise<IncomingHttpHeaders> {
  const [, accessKeyId, region, service] = SCOPE.exec(headers.authorization ?? "") ?? [];
  if (!accessKeyId) return headers;
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  // With any other key, the app would act with rights that are not its own.
  if (accessKeyId !== AWS_ACCESS_KEY_ID || !secretAccessKey)
    throw new Error(
      "the request has an AWS signature, which must be made again. Give injectest the app's own AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (and AWS_SESSION_TOKEN), or give the app a Bedrock API key",
    );
  const { AwsV4Signer } = await import("aws4fetch");
  const request = await new AwsV4Signer({
    method,
    url: url.href,
    headers: Object.entries(headers).flatMap(([name, value]): [string, string][] =>
      OF_THE_SIGNATURE.test(name) ? [] : [[name, String(value)]],
    ),
    body: typeof body === "string" ? body : new Uint8Array(body),
    accessKeyId,
    secretAccessKey,
    sessionToken: AWS_SESSION_TOKEN || undefined,
    region,
    service,
  }).sign();
  return Object.fromEntries(request.headers);
}
