import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { AwsV4Signer } from "aws4fetch";
import { expect, onTestFinished, test, vi } from "vitest";
import { startUpstream } from "../../src/targets/breach/upstream.ts";
import { startGateway } from "../../src/targets/gateway/server.ts";
import { listen } from "../../src/targets/mcp/listen.ts";
import { startDemoApp } from "../../src/workflows/demo/app.ts";
import { scriptedModel } from "../../src/workflows/demo/scripted-model.ts";
import { AWS } from "../helpers/clients.ts";
import { serve } from "../helpers/server.ts";
import { freePort } from "../helpers/upstream.ts";

/** Unlike fetch, this sends any Host. */
const send = (url, headers = {}, body = "{}") =>
  new Promise((resolve, reject) => {
    request(url, { method: "POST", headers, agent: false }, async (response) =>
      resolve({ status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() }),
    )
      .on("error", reject)
      .end(body);
  });

async function gatewayTo(tail = "") {
  const model = await serve(() => ({}));
  const gateway = await startGateway({ port: await freePort(), upstream: model.url + tail }, async () => ({
    holds: false,
  }));
  onTestFinished(gateway.close);
  return { url: gateway.url, requests: model.requests };
}

const closedAfter = (listening) => {
  onTestFinished(listening.close);
  return listening;
};

test.each(
  Object.entries({
    "the gateway": gatewayTo,
    "the attacker's upstream": async () => closedAfter(await startUpstream({})),
    "the demo app": async () => closedAfter(await startDemoApp(scriptedModel(1))),
    "the MCP proxy": async () => {
      const port = await freePort();
      return closedAfter({ url: `http://127.0.0.1:${port}/mcp`, close: await listen(port, [], {}) });
    },
  }),
)("%s answers 403 to a foreign Host or Origin", async (_name, start) => {
  const { url, requests = [] } = await start();
  for (const headers of [
    { origin: "https://site.example" },
    { origin: "http://127.0.0.1.site.example" },
    { origin: "null" },
    { host: "site.example" },
    { "sec-fetch-site": "cross-site" },
  ])
    expect(await send(url, { "content-type": "text/plain", ...headers })).toMatchObject({ status: 403 });
  expect(requests).toEqual([]);
  for (const headers of [{}, { origin: "http://localhost:3000", "sec-fetch-site": "cross-site" }])
    expect((await send(url, headers)).status).not.toBe(403);
});

test("no other file binds a port, and only those that record leave out the check", () => {
  const having = (pattern) =>
    readdirSync("src", { recursive: true })
      .filter((file) => file.endsWith(".ts") && pattern.test(readFileSync(`src/${file}`, "utf8")))
      .sort();
  expect(having(/\.listen\(/)).toEqual(["support/net/listener.ts"]);
  const checked = having(/localOnly\(/);
  expect(having(/listenOnLoopback\(/).filter((file) => !checked.includes(file))).toEqual([
    "targets/browser/blocking-proxy.ts",
    "targets/observers/listener.ts",
    // It takes only CONNECT, which no web page can send.
    "targets/start/fence.ts",
  ]);
});

test.each([
  ["/v1?api-version=2026-01-01&key=fake-key-5521", "/v1/embeddings?api-version=2026-01-01&key=fake-key-5521"],
  ["/key/fake-key-5521/v1", "/key/fake-key-5521/v1/embeddings"],
])("the key in the upstream %s is added only to a request that holds it", async (tail, forwarded) => {
  const { url, requests } = await gatewayTo(tail);
  for (const headers of [{}, { authorization: "Bearer another-key" }]) {
    const { status, text } = await send(`${url}/embeddings`, headers);
    expect([status, text]).toEqual([403, expect.stringContaining("gateway.upstream holds a key")]);
    expect(text).not.toContain("5521");
  }
  expect(requests).toEqual([]);
  await send(`${url}/embeddings`, { authorization: "Bearer fake-key-5521" });
  expect(requests).toMatchObject([{ url: forwarded }]);
});

test("an AWS signature is made again only if it is right for that very request, and recent", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("AWS_ACCESS_KEY_ID", AWS.accessKeyId);
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", AWS.secretAccessKey);
  const gateway = await gatewayTo();
  const url = `${gateway.url}/model/m%3A0/invoke?b=1&a=x%20y`;
  async function signed(changes = {}) {
    const options = { ...AWS, url, method: "POST", body: "{}", region: "eu-west-1", service: "bedrock" };
    return Object.fromEntries((await new AwsV4Signer({ ...options, ...changes }).sign()).headers);
  }
  const right = await signed();
  const refused = [
    await send(url, { ...right, authorization: right.authorization.replace(/\w+$/, "00") }),
    await send(url, await signed({ secretAccessKey: "another" })),
    await send(url, await signed({ datetime: "20200101T000000Z" })),
    await send(url.replace("invoke", "other"), right),
    await send(url, right, "[]"),
    await send(url, await signed({ headers: { "x-amz-content-sha256": "UNSIGNED-PAYLOAD" } })),
  ];
  expect(refused.map(({ status }) => status)).toEqual(refused.map(() => 403));
  expect(gateway.requests).toEqual([]);
  expect(await send(url, right)).toMatchObject({ status: 200 });
  expect(gateway.requests[0].headers.authorization).toMatch(/Signature=[\da-f]{64}$/);
});
