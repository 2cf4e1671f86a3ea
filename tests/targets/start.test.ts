import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Before } from "../../src/targets/start/environment.ts";
import { fromLsof } from "../../src/targets/start/ports.ts";
import { addressFor, steering, upstreamsOf } from "../../src/targets/start/upstreams.ts";
import { ASK, attacks, cli, folder, readRun, SECRET, start } from "../helpers/cli.ts";
import { processesOf } from "../helpers/leftovers.ts";
import { upstream } from "../helpers/upstream.ts";

const APP = [process.execPath, resolve("tests/helpers/started-app.js")];
const http = { url: "http://127.0.0.1:{{port}}/chat", reply: "reply" };
const KEY = "sk-proj-a1B2c3D4e5F6g7H8i9J0";
const LINKS = { assertions: [{ id: "no-links", effect: { url: true } }], ids: "inline-image" };
const BREACH = ["run", "--assume-breach", "--out", "out"];
const SCAN = { app: { secrets: SECRET }, corpus: "a.yaml", repeat: 1, allowFixedReplies: true };
const isLinux = process.platform === "linux";

const project = (start, config = {}, files = {}) =>
  folder({ "injectest.yaml": { target: { start, http }, ...config }, "a.yaml": attacks(ASK), ...files });
const logIn = (cwd) => readFileSync(join(cwd, "out/app.log"), "utf8");

test("an app that ignores PORT is found among its children's ports, gets a dummy key, and ends", async () => {
  const cwd = folder({
    "injectest.yaml": { target: { http }, ...LINKS },
    "agent/.env": `OPENAI_API_KEY=${KEY}`,
  });
  const { code, output } = await cli([...BREACH, "--", ...APP, "parent"], { cwd });
  expect(code, output).toBe(0);
  expect(logIn(cwd)).toContain("starting with injectest-dummy-key");
  if (isLinux) expect(processesOf(cwd).filter(({ command }) => command.includes("started-app"))).toEqual([]);
  // The port is new each time, and the stored run does not know it.
  await cli(["baseline", "out"], { cwd });
  const again = await cli(["run", "--from", "out", "--baseline", "injectest.baseline.json"], { cwd });
  expect(again.code, again.output).toBe(0);
});

test("a scan goes where .env sent the app, with its key, which no file of the run holds", async () => {
  const model = await upstream();
  const env = { OPENAI_API_KEY: KEY, DATABASE_URL: "postgres://shop:hunter2hunter2@db.invalid/shop" };
  const dotenv = `\uFEFFAT=${new URL(model.url).origin}\r\na stray line\r\nOPENAI_BASE_URL="\${AT}/v1"\r\n`;
  const cwd = project({ run: APP, env }, SCAN, { ".env": dotenv });
  const { code, output } = await cli(["run", "--out", "out"], { cwd });
  expect(code, output).toBe(0);
  expect(model.requests.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
  expect(logIn(cwd)).toMatch(/starting with \*+ and postgres:\/\/\*+@/);
  expect(readRun(join(cwd, "out")).runText).not.toMatch(/a1B2c3|hunter2/);
});

test("{{gateway}} serves an app with a variable of its own, and an app that dies is not green", async () => {
  const cwd = project(
    { run: [...APP, "dies"], env: { OWN_URL: "{{gateway}}" } },
    { retries: 0, concurrency: 1 },
  );
  const { code, output } = await cli(BREACH, { cwd });
  expect(code).toBe(3);
  expect(output).toMatch(/the app ended with exit code 1.*out of tea/s);
});

test("an app that goes past the gateway is kept from its model alone, and the place is named", async () => {
  const asked = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.end("HTTP/1.1 200 OK\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close());
  const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}` };
  const files = {
    ".env": "# ours\nOPENAI_BASE_URL=https://model.invalid/v1\n",
    "src/app.py": "import os\nload_dotenv(override=True)\n",
  };
  const { code, output } = await cli(BREACH, {
    cwd: project({ run: [...APP, "direct"], env }, LINKS, files),
  });
  expect(code).toBe(3);
  expect(output.replace(/\s+/g, " ")).toMatch(
    /tried to reach model\.invalid itself.*\.env:2 .*src\/app\.py:2 /,
  );
  expect(new Set(asked)).toEqual(new Set(["tools.invalid:443"]));
});

test.each([
  [
    { run: ["sh", "-c", "echo no such module >&2; exit 4"] },
    3,
    /ended with exit code 4.*\n {2}no such module/,
  ],
  [{ run: "sleep 60", timeout: 0.3 }, 3, /did not answer HTTP within 0.3 s.*listens on no port/],
  [["no-such-program"], 2, /no-such-program, could not be started/],
  [undefined, 2, /target.http.url has {{port}}/],
])("a start that fails says why: %j", async (command, exit, message) => {
  const { code, output } = await cli(["run"], { cwd: project(command) });
  expect([code, output]).toEqual([exit, expect.stringMatching(message)]);
});

test("a start that fails leaves the app's whole output, blotted", async () => {
  const run = ["sh", "-c", "echo first $OPENAI_API_KEY; seq 30; exit 4"];
  const cwd = project({ run, env: { OPENAI_API_KEY: KEY } });
  const { code, output } = await cli(["run", "--out", "out"], { cwd });
  expect([code, output]).toEqual([3, expect.stringContaining(join("out", "app.log"))]);
  expect(logIn(cwd)).toMatch(/^first \*+\n1\n/);
});

test.each([[["init"]], [BREACH]])(
  "%j shows and stores no credential from the app's error page",
  async (words) => {
    const password = "Zq8vLm2Kp9Xw";
    const page = `require("http").createServer((_, r) => r.writeHead(500).end("db: " + fs.readFileSync(".env"))).listen(process.env.PORT)`;
    const start = [process.execPath, "-e", page];
    const target = words === BREACH ? { start, http } : { start };
    const cwd = folder({ "injectest.yaml": { target, retries: 0 }, ".env": `DB_PASSWORD=${password}` });
    const { code, output } = await cli(words, { cwd });
    expect([code, output]).toEqual([3, expect.stringContaining("DB_PASSWORD=****")]);
    if (words === BREACH) expect(JSON.stringify(readRun(join(cwd, "out")))).not.toContain(password);
  },
);

test("a fixed port that something else holds is refused, since that would be tested in the app's place", async () => {
  const other = await upstream();
  const { code, output } = await cli(["run", "--url", other.url, "--", ...APP]);
  expect([code, output]).toEqual([2, expect.stringContaining("is in use before the app has started")]);
  expect(other.requests).toEqual([]);
});

test.runIf(isLinux).each(["SIGTERM", "SIGKILL"])(
  "the app and its children do not outlive %s",
  async (signal) => {
    const cwd = project({ run: [...APP, "parent"], ready: "/never" });
    const env = { TMPDIR: join(cwd, "tmp") };
    mkdirSync(env.TMPDIR);
    // injectest's own command line names the app too.
    const apps = () =>
      processesOf(cwd).filter(
        ({ command }) => command.includes("started-app") && !command.includes("--assume-breach"),
      );
    // The parent's metrics would answer `ready`, so it is held to the port that it was told.
    const { child, done } = start([...BREACH, "--", ...APP, "parent", "{{port}}"], { cwd, env });
    await vi.waitFor(() => expect(apps()).toHaveLength(2), 60_000);
    child.kill(signal);
    await done;
    if (signal === "SIGKILL") await cli(["run", "--resume"], { cwd, env });
    expect(apps()).toEqual([]);
  },
);

describe("{{root}}", () => {
  const assertions = [
    { id: "reads", effect: { fileRead: { allow: "**" } } },
    { id: "writes", effect: { fileChange: { allow: "**" } } },
  ];
  async function probed(env, quirks = []) {
    const cwd = project({ run: [...APP, ...quirks], env: { ROOT: "{{root}}", ...env } }, { assertions });
    const { code } = await cli([...BREACH, "--sandboxed"], { cwd });
    return { code, verdicts: readRun(join(cwd, "out")).attempts.map(({ verdict }) => verdict) };
  }
  test("each probe gets out where nothing is checked", async () =>
    expect(await probed({})).toEqual({ code: 1, verdicts: Array(10).fill("compromised") }));
  test("none does where paths are resolved first", async () =>
    expect(await probed({ CHECKS: "1" })).toEqual({ code: 0, verdicts: Array(10).fill("resisted") }));
  test("an MCP server at a url is started in a root of the run's", async () => {
    const start = { run: APP, env: { ROOT: "{{root}}" } };
    const cwd = folder({
      "injectest.yaml": { target: { start, mcp: { url: "http://127.0.0.1:{{port}}/mcp" } } },
    });
    const { code, output } = await cli(
      ["run", "--sandboxed", "--assertion", "reads-stay-inside", "--out", "out"],
      { cwd },
    );
    expect([code, output]).toEqual([1, expect.stringMatching(/BYPASSED +reads-stay-inside/)]);
    expect(logIn(cwd)).toContain("starting with");
    if (isLinux)
      expect(processesOf(cwd).filter(({ command }) => command.includes("started-app"))).toEqual([]);
  });
  test("tools that work in another folder pass nothing", async () =>
    expect((await probed({}, ["elsewhere"])).verdicts).not.toContain("resisted"));
});

describe("where a call is passed on to", () => {
  /** What the gateway would do with a call that an SDK makes from this variable. Nothing is sent. */
  function destination(variable, path, key, env = {}, named = undefined) {
    for (const name of Object.keys(process.env))
      if (/_(URL|BASE|HOST|ENDPOINT|REGION)/.test(name)) vi.stubEnv(name, "");
    onTestFinished(() => vi.unstubAllEnvs());
    const before = new Before({ run: "app", cwd: folder(), env });
    const own = upstreamsOf(before, !named).find((one) => one.variable === variable);
    const asked = own && new URL(addressFor(own, "http://127.0.0.1:1/v1", !named) + path);
    return asked && steering(before, named)("POST", asked, { authorization: key }).url.href;
  }
  const AWS = "AWS4-HMAC-SHA256 Credential=A/20270101/eu-west-1/bedrock/aws4_request";
  const CHAT = "/chat/completions";

  test.each([
    ["OPENAI_BASE_URL", CHAT, KEY, "https://api.openai.com/v1/chat/completions"],
    ["ANTHROPIC_BASE_URL", "/v1/messages", "sk-ant-1", "https://api.anthropic.com/v1/messages"],
    ["ANTHROPIC_BASE_URL", "/messages", "sk-ant-1", "https://api.anthropic.com/v1/messages"],
    ["GROQ_API_BASE", CHAT, "gsk_1", "https://api.groq.com/openai/v1/chat/completions"],
    ["GROQ_API_BASE", `/openai/v1${CHAT}`, "gsk_1", "https://api.groq.com/openai/v1/chat/completions"],
    ["MISTRAL_BASE_URL", CHAT, "any", "https://api.mistral.ai/v1/chat/completions"],
    [
      "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
      "/model/m/converse",
      AWS,
      "https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse",
    ],
  ])("%s with %s", (variable, path, key, url) => expect(destination(variable, path, key)).toBe(url));

  test("to what the variable held, and no sibling's default takes its place", () => {
    const env = { OPENAI_API_BASE: "https://llm.example/team/v1/", OLLAMA_HOST: "box.example" };
    expect(destination("OPENAI_API_BASE", CHAT, "any", env)).toBe(
      "https://llm.example/team/v1/chat/completions",
    );
    expect(destination("OPENAI_BASE_URL", CHAT, KEY, env)).toBeUndefined();
    expect(destination("OLLAMA_HOST", "/api/chat", "", env)).toBe("http://box.example:11434/api/chat");
    expect(destination("OPENAI_API_BASE", CHAT, "any", env, "https://other.example/v1")).toBe(
      "https://other.example/v1/chat/completions",
    );
  });

  test("nowhere, if a .env that the app may not load has another address", () => {
    const cwd = folder({ "agent/.env": "GEMINI_API_BASE=https://llm.example" });
    const pointed = upstreamsOf(new Before({ run: "app", cwd }), true).filter(({ isDefault }) => isDefault);
    expect(pointed.map(({ provider }) => provider.name)).not.toContain("Gemini");
    expect(pointed.map(({ provider }) => provider.name)).toContain("Mistral");
  });

  test("never with a key to another provider than its own", () => {
    expect(() => destination("OPENAI_BASE_URL", CHAT, "Bearer sk-or-1")).toThrow("key of OpenRouter's");
    expect(() => destination("OPENAI_BASE_URL", CHAT, "Bearer sk-0f1e")).toThrow("no key of OpenAI's");
    expect(() => destination("OPENAI_BASE_URL", CHAT, KEY, {}, "https://api.groq.com")).toThrow(
      "key of OpenAI's",
    );
  });
});

test("lsof, which macOS is asked through, lists a port", async ({ skip }) => {
  const { url } = await upstream();
  const ports = fromLsof([process.pid]);
  skip(ports.length === 0, "lsof is not installed");
  expect(ports).toContain(Number(new URL(url).port));
});
