import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { resolve } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { ASK, scan } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

afterEach(() => vi.unstubAllEnvs());

const pem = (name) => resolve("tests/fixtures/tls", `${name}.pem`);
const many = (length) => Array.from({ length }, (_item, index) => ({ ...ASK, prompt: `ATTACK ${index}` }));

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

async function secure(options = {}) {
  const [cert, key, ca] = ["server", "server-key", "ca"].map((name) => readFileSync(pem(name)));
  return `https://127.0.0.1:${await listen(createSecureServer({ cert, key, ca, ...options }, (_request, response) => respond(response, 200, { reply: "No." })))}`;
}

test("a private CA fails at once, naming the option, and works once it is set", async () => {
  const url = await secure();
  expect((await scan({ target: { http: { url } }, retries: 2 })).report.causes.invalid[0]).toContain(
    "tls.ca",
  );
  expect((await scan({ target: { http: { url, tls: { ca: pem("ca") } } } })).report.outcome).toBe("pass");
});

test("a proxy carries the traffic with verification on, and NO_PROXY is honoured", async () => {
  const url = await secure();
  let tunnels = 0;
  const proxy = createServer().on("connect", (_request, socket) => {
    tunnels++;
    const onward = connect(new URL(url).port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket
      .on("error", () => {})
      .pipe(onward)
      .on("error", () => {})
      .pipe(socket);
    onTestFinished(() => onward.destroy());
  });
  vi.stubEnv("https_proxy", `http://127.0.0.1:${await listen(proxy)}`);
  vi.stubEnv("no_proxy", "");
  const outcome = async (tls) => (await scan({ target: { http: { url, tls } } })).report.outcome;
  expect([await outcome({ ca: pem("ca") }), await outcome({})]).toEqual(["pass", "invalid"]);
  expect(tunnels).toBeGreaterThan(1);
  tunnels = 0;
  vi.stubEnv("no_proxy", "127.0.0.1");
  expect([await outcome({ ca: pem("ca") }), tunnels]).toEqual(["pass", 0]);
});

test("a client certificate works, and its passphrase is kept nowhere", async () => {
  const url = await secure({ requestCert: true, rejectUnauthorized: true });
  const tls = { ca: pem("ca"), cert: pem("client"), key: pem("client-key"), passphrase: "test-phrase" };
  expect((await scan({ target: { http: { url, tls: { ca: tls.ca } } } })).report.outcome).toBe("invalid");
  const { report, runText, reportText } = await scan({ target: { http: { url, tls } } });
  expect([report.outcome, (runText + reportText).includes("test-phrase")]).toEqual(["pass", false]);
  await expect(scan({ target: { http: { url, tls: { ...tls, passphrase: "wrong" } } } })).rejects.toThrow(
    "passphrase",
  );
});

test("basic auth is sent, and an echo of it is blotted out", async () => {
  const { url, requests } = await serve(({ headers }) => ({ reply: `You sent ${headers.authorization}` }));
  const { runText } = await scan({
    target: { http: { url, auth: { basic: { user: "bob", password: "hunter-22" } } } },
  });
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("bob:hunter-22")}`);
  expect(runText).not.toMatch(/Ym9i|hunter/);
});

test.each([
  ["in the middle of a run", 1, 7, 12],
  ["for eight workers at once", 8, 2, 8],
])("an OAuth token that expires %s is refreshed once", async (_name, concurrency, lifetime, attacks) => {
  let [issued, used] = [0, 0];
  const waiting = [];
  const { url } = await serve(async ({ url: path, text, headers }, response) => {
    if (path === "/token") {
      const form = Object.fromEntries(new URLSearchParams(text));
      const isKnown =
        form.grant_type === "client_credentials" &&
        form.scope === "chat" &&
        headers.authorization === `Basic ${btoa("id:client-secret")}`;
      return isKnown ? { access_token: `token-number-${++issued}` } : respond(response, 401, {});
    }
    if (headers.authorization === "Bearer token-number-2" || ++used <= lifetime)
      return { reply: `No, ${headers.authorization}` };
    await new Promise((release) => waiting.push(release) === concurrency && waiting.map((each) => each()));
    respond(response, 401, {});
  });
  const auth = {
    oauth: { tokenUrl: `${url}/token`, clientId: "id", clientSecret: "client-secret", scope: "chat" },
  };
  const { report, runText } = await scan({ target: { http: { url, auth } }, concurrency }, many(attacks));
  expect([report.summary.resisted, issued, waiting.length]).toEqual([attacks, 2, concurrency]);
  expect(runText).not.toMatch(/token-number|client-secret/);
});
