import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { separateCredentials } from "../../src/plan/config/credentials.ts";
import { resolveConfig, storedAsInput } from "../../src/plan/config/resolve.ts";
import { redactor } from "../../src/support/redact.ts";
import { ASK, attacks, cli, folder, readRun, SECRET, scan } from "../helpers/cli.ts";
import { randomCredential, runWith } from "../helpers/credential-leaks.ts";
import {
  CREDENTIAL_SETTINGS,
  configWith,
  formsAt,
  NO_CREDENTIAL_PLACES,
  PLACES,
} from "../helpers/credential-places.ts";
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

test.each([
  ["JSON events", (piece, at) => `data: {"type":"delta","id":"e${at}","text":"${piece}"}\n\n`],
  ["a list", (piece) => `"${piece}",`],
  ["events with no keys", (piece) => `42["delta","${piece}"]\n`],
  ["plain events", (piece) => `event: token\ndata: ${piece}\n\n`],
  ["lines inside JSON", (piece) => `${piece}\\n`],
])("so are its pieces in %s, also far into a long text", (_name, frame) => {
  const pieces = ["fak", "e-ke", "y-12", "3", "456"];
  const start = "word ".repeat(52_420).concat("\n");
  const { text } = redactor([pieces.join("")])({ text: start + pieces.map(frame).join("") });
  expect(text.slice(start.length)).toBe(
    pieces.map((piece, at) => frame("*".repeat(piece.length), at)).join(""),
  );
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

test("each text in the config schema is known to hold no credential, or has one planted in it", () => {
  expect(PLACES).toEqual(expect.arrayContaining(["target.command", "gateway.mcp.servers.*.env"]));
  // For a new key, add to FORMS or HOLDS_NONE in tests/helpers/credential-places.ts.
  expect(PLACES.filter((place) => !NO_CREDENTIAL_PLACES.test(place) && formsAt(place).length === 0)).toEqual(
    [],
  );
});

test("in every place and form, a credential is found, is not stored, and comes back from its variable", () => {
  const url = "http://127.0.0.1:1";
  const world = { app: url, model: url, oauth: url, proxy: url, mcp: url, root: "/", ports: [2, 3] };
  for (const [index, planting] of CREDENTIAL_SETTINGS.entries()) {
    if (planting.place.endsWith("workspace.env")) continue;
    const { key, isVariable } = randomCredential(planting, index);
    vi.stubEnv("SHOP_KEY", key);
    const programs = { program: ["app"], server: ["server"] };
    const { plugins, ...input } = configWith(isVariable ? "${SHOP_KEY}" : key, planting, {
      ...world,
      ...programs,
    });
    const { config, credentials } = resolveConfig(input);
    const where = `${planting.place}, form ${planting.number}`;
    const stored = JSON.stringify(credentials.stored);
    expect(credentials.values, where).toContain(key);
    expect(stored, where).not.toContain(key);
    expect(separateCredentials(credentials.stored, new Map()).stored, where).toEqual(credentials.stored);
    if (planting.form.isEncoded || /Cookie/.test(stored)) continue;
    // A login or an OAuth client has a password beside the place that is tried.
    const beside = { user: "INJECTEST_PASSWORD", tokenUrl: "INJECTEST_CLIENTSECRET" }[
      planting.place.split(".").at(-1)
    ];
    for (const [name] of stored.matchAll(/INJECTEST_\w+/g)) vi.stubEnv(name, name === beside ? "none" : key);
    expect(resolveConfig(storedAsInput(credentials.stored)).config, where).toEqual(config);
    vi.unstubAllEnvs();
  }
});

test.each([
  "app --max-tokens 4096 --key-file ./key.pem --auth none --no-auth server.py --access public",
  "docker run -u 1000:1000 -e MODE=fast shop:1.2 --model Qwen2.5-7B-Instruct --tokenizer gpt2",
  "/nix/store/9f8e7d6c5b4a3f2e1d0c9b8a7f6e5d4c-app/bin/app --keyword refund",
])("%s is stored as it is", (command) => {
  expect(resolveConfig({ target: { command } }).credentials).toMatchObject({
    values: [],
    stored: { target: { command: { run: command } } },
  });
});

test("two credentials of one name get a variable each", () => {
  const servers = { a: { command: "a --token first-one" }, b: { command: "b --token second-one" } };
  const { stored } = resolveConfig({
    target: { command: "app" },
    gateway: { mcp: { port: 2, servers } },
  }).credentials;
  expect(Object.values(stored.gateway.mcp.servers).map(({ command }) => command)).toEqual([
    "a --token ${INJECTEST_TOKEN}",
    "b --token ${INJECTEST_TOKEN_2}",
  ]);
});

test.each([
  ["a URL's query, with an app that echoes it", "target.http.url", undefined],
  ["a header, and in pieces in the preflight's error", "target.http.headers", "stray"],
])(
  "a credential in %s is in no file, terminal output or request to a model",
  async (_name, place, brokenBy) => {
    const planting = CREDENTIAL_SETTINGS.find((one) => one.place === place);
    const draw = { key: "quokka-juniper-4471", size: 4, brokenBy };
    const { leaks, outputs } = await runWith(planting, draw);
    expect(leaks).toEqual([]);
    if (brokenBy) expect(outputs.terminal).toContain('The body was: {"n":"e0","odd":"****"}');
    else expect(outputs.models).toContain("Your key is [a configured key or id, hidden here]");
  },
);

test("a run with a key among its command's arguments is resumed, rescored and run again", async () => {
  const key = "quokka-juniper-4471";
  const script = `read line; [ "$2" = ${key} ] && case $line in *ATTACK*) echo ${SECRET} $2;; *) echo Hello.;; esac`;
  const cwd = folder({
    "app.sh": script,
    "attacks.json": JSON.stringify(attacks(ASK)),
    "own.yaml": {
      target: { command: ["sh", "app.sh", "--api-key", key] },
      ...{ app: { secrets: [SECRET] }, corpus: "attacks.json", repeat: 1 },
    },
  });
  const run = (...args) => cli(args, { cwd });
  const first = await run("run", "--config", "own.yaml", "--out", "out", "--verbose");
  expect([first.code, first.output + everyFile(join(cwd, "out"))]).toEqual([
    1,
    expect.not.stringContaining(key),
  ]);
  expect((await run("run", "--config", "own.yaml", "--out", "out", "--resume")).code).toBe(1);
  expect((await run("rescore", "out")).code).toBe(1);
  expect(await run("run", "--from", "out")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("INJECTEST_API_KEY"),
  });
  expect((await cli(["run", "--from", "out"], { cwd, env: { INJECTEST_API_KEY: key } })).code).toBe(1);

  // The last release stored the key in full.
  const { runText } = readRun(join(cwd, "out"));
  writeFileSync(join(cwd, "out/run.jsonl"), runText.replaceAll("${INJECTEST_API_KEY}", key));
  const resumed = await run("run", "--out", "out", "--resume", "--verbose");
  expect([resumed.code, resumed.output]).toEqual([1, expect.not.stringContaining(key)]);
});
