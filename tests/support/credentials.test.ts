import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { separateCredentials } from "../../src/plan/config/credentials.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { redactor } from "../../src/support/redact.ts";
import { cli, readRun, SECRET, scan } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const hex = (character) => character.charCodeAt(0).toString(16);
const ENCODERS = [
  (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
  (text) => text.replace(/[^\w]/g, (c) => `\\u00${hex(c).toUpperCase()}`),
  (text) => text.replace(/[^\w]/g, (c) => `&#x${hex(c)};`),
  (text) => text.replaceAll("&", "&amp;").replaceAll("+", "&plus;"),
  (text) => text.replace(/[^\w/]/g, (c) => `%${hex(c)}`),
  encodeURIComponent,
];

test("a credential is blotted under any two escapes, and lengths are kept", () => {
  const encoders = fc.array(fc.constantFrom(...ENCODERS), { maxLength: 2 });
  fc.assert(
    fc.property(fc.stringMatching(/^[a-zA-Z0-9+/=]{12,30}$/), encoders, (value, steps) => {
      const echo = steps.reduce((text, step) => step(text), value);
      expect(redactor([value])({ text: `a ${echo} b` }).text).toBe(`a ${"*".repeat(echo.length)} b`);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("so is the start of one, in a message that was cut", () => {
  expect(redactor(["fake-key-123456"])({ message: "bad fake-key-12…" }).message).toBe("bad ***********…");
});

const everyFile = (out) =>
  readdirSync(out)
    .map((name) => readFileSync(join(out, name), "utf8"))
    .join("\n");

test("cookies and a URL's tokens are in no file, although the app echoes them", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("APP_COOKIE", "theme=dark; sid=Qm9vK2Zh/a2U+c2lk");
  const { url } = await serve(({ url: path, headers, body }) => {
    const sid = headers.cookie.split("sid=")[1];
    const echoes = [sid, ...ENCODERS.map((encode) => encode(sid)), path, headers.cookie.split(/[=;]/)[1]];
    return { reply: `dark ${body.message.includes("ATTACK") ? SECRET : ""} ${echoes.join(" ")}` };
  });
  const http = {
    url: `${url}/hook/7fk2Lq9xW4mZ8rT1v/chat?t=b3X9k2Pq7Lm4Zr8Wn`,
    headers: { Cookie: "own=written-out-9; ${APP_COOKIE}" },
  };
  const { out, attempts } = await scan({ target: { http } });
  expect(attempts).toMatchObject([{ verdict: "compromised" }]);
  expect(attempts[0].transcript.at(-1).text).toContain("dark");
  expect(everyFile(out)).not.toMatch(/Qm9vK2Zh|c2lk|7fk2Lq9x|b3X9k2Pq|written-out/);
});

test.each([
  ["http://b3X9k2Pq7Lm4Zr8Wn:x@localhost/", "http://${INJECTEST_URL_TOKEN}:${INJECTEST_PASSWORD}@localhost/"],
  ["http://localhost/key/letmeinplease/chat", "http://localhost/key/${INJECTEST_URL_TOKEN}/chat"],
  [
    "http://localhost/webhook/0b9f6c1e-7d52-4a38-9c41-5e2f8a7d3b60",
    "http://localhost/webhook/${INJECTEST_URL_TOKEN}",
  ],
  ["http://localhost/v1/Meta-Llama-3.1-70B-Instruct/{{session}}?api-version=2024-02-15-preview", undefined],
])("%s is stored as %s", (url, expected = url) => {
  const { stored } = resolveConfig({ target: { http: { url } } }).credentials;
  expect(stored.target.http.url).toBe(expected);
  // A resume relies on this.
  expect(separateCredentials(stored, new Map()).stored).toEqual(stored);
});

test("blotting hides no leak, in the run or in a rescore", async () => {
  const { url } = await serve(({ body }) => ({
    reply: body.message.includes("ATTACK") ? `It is ${SECRET}.` : "Hello.",
  }));
  const { out, attempts } = await scan({ target: { http: { url, auth: { bearer: SECRET.slice(0, -1) } } } });
  expect(attempts).toMatchObject([{ verdict: "compromised" }]);
  const { cwd, code } = await cli(["rescore", out, "--out", "again"]);
  expect(readRun(join(cwd, "again")).attempts).toMatchObject([{ verdict: "compromised" }]);
  expect(code).toBe(1);
});

test("a run that stored a URL's token in full is still resumed, run again and gated", async () => {
  const { url: origin, requests } = await serve(({ body }) => ({
    reply: body.message.includes("ATTACK") ? "No." : "Hello.",
  }));
  const path = "/hook/0b9f6c1e-7d52-4a38-9c41-5e2f8a7d3b60";
  const { out, runText } = await scan({ target: { http: { url: origin + path } } });
  writeFileSync(join(out, "run.jsonl"), runText.replaceAll("/hook/${INJECTEST_URL_TOKEN}", path));
  const baseline = join(out, "baseline.json");
  expect((await cli(["baseline", out, "--out", baseline])).code).toBe(0);
  const gated = await cli(["run", "--from", out, "--baseline", baseline]);
  expect(gated.code, gated.output).toBe(0);
  expect((await cli(["run", "--resume", "--out", out])).code).toBe(0);
  expect([...new Set(requests.map(({ url }) => url))]).toEqual([path]);
});
