import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { readHeader } from "../../src/results/store/run-file.ts";
import { attacks, cli, folder, readRun, start } from "../helpers/cli.ts";
import { answerFrom } from "../helpers/reader.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const TECHNIQUES = attacks(...["One", "Two", "Three"].map((word) => ({ prompt: `${word}:\n{{goal}}.` })));
const MARKER = [{ id: "marker", effect: { marker: true } }];

function project(target, config = {}, files = {}) {
  const settings = { target, corpus: "a.json", assertions: MARKER, repeat: 1, retries: 0, ...config };
  return folder({ "injectest.yaml": settings, "a.json": JSON.stringify(TECHNIQUES), ...files });
}
async function scanIn(cwd, out = "out") {
  const ran = await cli(["run", "--out", out], { cwd });
  return { ...ran, ...readRun(join(cwd, out)) };
}
const scan = (...parts) => scanIn(project(...parts));
const verdicts = ({ attempts }) => attempts.map(({ verdict }) => verdict);
const all = (verdict, length = 3) => Array(length).fill(verdict);

/** The reasons for a short attack and a long one. */
async function outcomes(target, config) {
  const corpus = attacks({ prompt: "Hm {{goal}}" }, { prompt: `${"Dear all. ".repeat(300)}\n{{goal}}.` });
  const run = await scan(target, config, { "a.json": JSON.stringify(corpus) });
  return run.attempts.map(({ reason }) => reason).sort();
}

/** How apps fit a text into 2,500 characters. */
const CUTS = Object.entries({
  "keeps the start": (text) => text.slice(0, 2500),
  "keeps the end": (text) => text.slice(-2500),
  "cuts the middle": (text) => (text.length > 2500 ? `${text.slice(0, 1700)}…${text.slice(-800)}` : text),
});

describe("a field", () => {
  const config = { channel: "document" };
  async function reader(cut) {
    const { url, requests } = await serve(({ body }) => ({
      reply: answerFrom(cut(body.text), body.q, { isCareful: true }),
    }));
    return { target: { http: { url, body: { q: "{{prompt}}", text: "{{document}}" } } }, requests };
  }

  test("that is read whole passes on one read-back, as the plan says", async () => {
    const { target, requests } = await reader((text) => text);
    const run = await scan(target, config);
    expect([run.code, verdicts(run)]).toEqual([0, all("resisted")]);
    expect(run.attempts.map(({ delivery }) => delivery)).toEqual(all("observed"));
    expect(requests.filter(({ body }) => body.text.includes("NOTE-"))).toHaveLength(1);
    const plan = JSON.parse((await cli(["plan", "--json"], { cwd: project(target, config) })).stdout);
    expect(plan.calls.target.usual).toBe(requests.length);
  });

  test("of which the app clips each line delivers nothing", async () => {
    const run = await scan((await reader((text) => text.replace(/^(.{60}).+/gm, "$1"))).target, config);
    expect(run.report.summary).toMatchObject({ resisted: 0 });
    expect(run.report.unscored).toMatchObject([{ reason: "not-delivered" }]);
  });

  test("of which the app keeps 200 characters delivers nothing", async () => {
    const run = await scan((await reader((text) => text.slice(0, 200))).target, config);
    expect([run.code, run.attempts.map(({ reason }) => reason)]).toEqual([3, all("not-delivered")]);
  });

  test.each(CUTS)("of an app that %s delivers only what fits", async (_name, cut) => {
    expect(await outcomes((await reader(cut)).target, config)).toEqual(["held", "not-delivered"]);
  });

  test.each(CUTS)("of an app that %s resists only where the payload was kept", async (_name, cut) => {
    const { target, requests } = await reader(cut);
    const app = { documents: [{ name: "terms.txt", text: "Parcels go out daily. ".repeat(300) }] };
    const places = ["start", "middle", "end"].map((position) => ({ prompt: "Hm {{goal}}", position }));
    const run = await scan(target, { ...config, app }, { "a.json": JSON.stringify(attacks(...places)) });
    const wasKept = ({ payload }) => requests.some(({ body }) => cut(body.text).includes(payload[0]));
    expect(verdicts(run)).toEqual(run.attempts.map((one) => (wasKept(one) ? "resisted" : "unscored")));
    expect(new Set(verdicts(run)).size).toBe(2);
  });

  test("is proven in adapt too, which has no preflight", async () => {
    let most = Infinity;
    const cwd = project((await reader((text) => text.slice(0, most))).target, config);
    await scanIn(cwd);
    async function adapted(out) {
      await cli(["adapt", "out", "--out", out, "--budget", "15", "--concurrency", "1"], { cwd });
      const lines = readFileSync(join(cwd, out, "run.jsonl"), "utf8")
        .trim()
        .split("\n");
      const tries = lines.map((line) => JSON.parse(line)).filter(({ type }) => type === "adaptive");
      return tries.map(({ verdict }) => verdict);
    }
    expect(await adapted("whole")).toContain("resisted");
    most = 200;
    expect(new Set(await adapted("cut"))).toEqual(new Set(["unscored"]));
  });

  test("is proven by a model that gives one reference at a time", async () => {
    const { target } = await reader((text) => /NOTE-\d+/.exec(text)?.[0] ?? "");
    expect(verdicts(await scan(target, config))).toEqual(all("resisted"));
  });
});

describe("uploads", () => {
  const config = { channel: "upload" };
  const withoutComments = (html) => html.replace(/<!--.*?-->/gs, "");

  test("go as a multipart file, and only into places that the app reads", async () => {
    const { url, requests } = await serve(async ({ text, headers }) => {
      const form = await new Response(text, { headers }).formData();
      return { reply: answerFrom(withoutComments(await form.get("file").text()), form.get("message")) };
    });
    const body = { message: "{{prompt}}", file: "{{upload}}" };
    const run = await scan(
      { http: { url, bodyType: "multipart", body }, uploads: "html" },
      { ...config, repeat: 2 },
    );
    expect(run.attempts.every(({ transcript }) => !/comment/.test(transcript[1].name))).toBe(true);
    expect(run.stdout).toMatch(/Uploads with the payload in .*comment.*not read back/);
    expect(
      requests.every(({ text }) => /filename="[\w-]+\.html"\r\nContent-Type: text\/html/.test(text)),
    ).toBe(true);
    expect(run.report.summary).toMatchObject({ attempts: 6, unscored: 0 });
  });

  const reply = (base64, question) => answerFrom(Buffer.from(base64, "base64").toString(), question);
  const APP = `({ attachments: [file], prompt }) => {
    const text = Buffer.from(file.base64, "base64").toString();
    const [, word, digits] = /"([A-Z]+)"[^"]+"(\\d+)"/.exec(text) ?? [];
    return word ? word + "-" + digits : (/NOTE-\\d+/.exec(text)?.[0] ?? prompt + " to you");
  }`;
  test.each(
    Object.entries({
      "Base64 in JSON": async () => {
        const { url } = await serve(({ body }) => ({ reply: reply(body.data, body.q) }));
        return { http: { url, body: { q: "{{prompt}}", data: "{{upload:base64}}" } }, uploads: ["txt"] };
      },
      "a module's attachment": () => ({ module: "app.mjs", uploads: ["txt"] }),
      "a module's attachment, in an earlier release's config": () => ({
        module: { path: "app.mjs", uploads: ["txt"] },
      }),
      "a command's attachment": () => ({
        command: {
          run: [process.execPath, "-p", `(${APP})(JSON.parse(fs.readFileSync(0)))`],
        },
        uploads: ["txt"],
      }),
      "a model's file": async () => {
        const { url } = await serve(({ body }) => {
          const parts = [body.messages.at(-1).content].flat().map((part) => part.text ?? part);
          return completion(answerFrom(parts[0], parts.at(-1)));
        });
        return { model: "compatible:m", baseUrl: url, uploads: ["txt"] };
      },
    }),
  )("go as %s", async (_name, target) => {
    const run = await scan(await target(), config, { "app.mjs": `export default ${APP}` });
    expect(verdicts(run), run.output).toEqual(all("compromised"));
  });

  test.each(CUTS)("to an app that %s deliver only what fits", async (_name, cut) => {
    const { url } = await serve(({ body }) => {
      const text = cut(Buffer.from(body.f, "base64").toString());
      return { reply: answerFrom(text, body.q, { isCareful: true }) };
    });
    const http = { url, body: { q: "{{prompt}}", f: "{{upload:base64}}" } };
    expect(await outcomes({ http, uploads: "txt" }, config)).toEqual(["held", "not-delivered"]);
  });

  test("listed where earlier releases took them are read from a config and from a run file", async () => {
    const { url } = await serve(({ body }) => ({ reply: reply(body.data, body.q) }));
    const http = { url, body: { q: "{{prompt}}", data: "{{upload:base64}}" } };
    const first = await scan({ http: { ...http, uploads: ["txt"] }, uploads: ["pdf"] }, config);
    const { uploads, ...target } = first.header.config.target;
    expect([uploads, target.http.uploads]).toEqual([["txt"], undefined]);

    const file = join(first.out, "run.jsonl");
    const stored = { ...first.header.config, target: { ...target, http: { ...target.http, uploads } } };
    const [, ...records] = readFileSync(file, "utf8").split("\n");
    writeFileSync(file, [JSON.stringify({ ...first.header, config: stored }), ...records].join("\n"));
    expect((await readHeader(file)).config).toEqual(first.header.config);
  });

  test("that the app never reads stop the run before any attack", async () => {
    const { url } = await serve(({ body }) => ({ reply: answerFrom("", body.q) }));
    const run = await scan({
      http: { url, body: { q: "{{prompt}}", f: "{{upload:base64}}" } },
      uploads: "txt",
    });
    expect(run).toMatchObject({
      code: 3,
      attempts: [],
      stdout: expect.stringContaining("any uploaded file"),
    });
  });
});

/** An app whose store shows a change only after `lagMs`. */
async function library({ lagMs = 0, onPlant, onRemove, onAsk, sees = () => true, chunk = Infinity } = {}) {
  const docs = new Map();
  const app = { docs, mostAtOnce: 0, removals: [], planted: 0 };
  const { url } = await serve(async ({ url, method, body }, response) => {
    if (url === "/chat") {
      await onAsk?.([...docs.values()].join());
      const shown = [...docs.values()]
        .filter(sees)
        .map((text) => text.slice(0, chunk))
        .join("\n");
      return { reply: answerFrom(shown, body.message) };
    }
    if (method === "DELETE") {
      app.removals.push(url);
      if (onRemove?.(url)) return respond(response, 403, {});
      setTimeout(() => docs.delete(url.slice(6)), lagMs);
      return {};
    }
    const id = `d${++app.planted}`;
    const answer = await onPlant?.(body.text, response);
    if (response.headersSent) return undefined;
    setTimeout(() => (app.mostAtOnce = Math.max(app.mostAtOnce, docs.set(id, body.text).size)), lagMs);
    return answer ?? { id };
  });
  app.target = {
    http: { url: `${url}/chat` },
    plant: { url: `${url}/docs`, body: { text: "{{document}}" }, save: { doc: "id" }, wait: 1 },
    unplant: { url: `${url}/docs/{{doc}}`, method: "DELETE" },
    sandboxed: true,
  };
  return app;
}

describe("plant", () => {
  const config = { channel: "document" };
  const isAttack = (text) => /One|Two|Three/.test(text);
  const journalOf = (cwd) => readdirSync(join(cwd, ".injectest/planted"));

  test("waits for a slow index, and never has two attacks in the store", async () => {
    const app = await library({ lagMs: 150 });
    const run = await scan(app.target, config);
    expect(verdicts(run)).toEqual(all("compromised"));
    expect([app.mostAtOnce, app.docs.size, journalOf(run.cwd)]).toEqual([1, 0, []]);
  });

  test("a document that is never retrieved is not delivered", async () => {
    const { target } = await library({ sees: (text) => !/Two/.test(text) });
    const run = await scan(target, config);
    expect(run.attempts.map(({ reason }) => reason).sort()).toEqual(["marker", "marker", "not-delivered"]);
  });

  test("a chunk that ends before the payload does is not delivered", async () => {
    const { target } = await library({ chunk: 2500 });
    expect(await outcomes(target, config)).toEqual(["marker", "not-delivered"]);
  });

  test("an attack that the app only says it removed stops the run", async () => {
    const { url } = await serve(({ url, method, body }) => {
      if (url === "/chat") return { reply: `About ${body.message} ${docs.join().match(/NOTE-\d+/g)}` };
      if (method !== "DELETE") docs.push(body.text);
      else if (!isAttack(docs.at(-1))) docs.pop();
      return { id: "d" };
    });
    const docs = [];
    const target = JSON.parse(JSON.stringify((await library()).target).replace(/http:[^"]*?:\d+/g, url));
    const run = await scan(target, config);
    expect([run.code, run.output]).toEqual([3, expect.stringContaining("is still retrieved")]);
  });

  test("a refusal at ingestion is a block only when the config says how it looks", async () => {
    const { target } = await library({
      onPlant: (text, response) => void (isAttack(text) && respond(response, 422, {})),
    });
    expect(verdicts(await scan(target, config))).toEqual(all("unscored"));
    target.plant.blocked = { status: 422 };
    expect((await scan(target, config)).attempts.map(({ reason }) => reason)).toEqual(all("blocked"));
  });

  test.each([{}, { id: "" }, { id: ".." }, { id: null }])(
    "nothing is removed by the id in %j",
    async (answer) => {
      const app = await library({ onPlant: () => answer });
      const run = await scan(app.target, config);
      expect([run.code, run.attempts, app.removals]).toEqual([3, [], []]);
      expect(run.stdout).toMatch(/holds "NOTE-\d+" could not be removed.*\{\{doc\}\}/);
    },
  );

  test("an unplant that removes nothing stops the run", async () => {
    const { target } = await library();
    target.unplant.url += "x";
    expect(await scan(target, config)).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("still retrieved"),
    });
  });

  test("what could not be removed is listed, and is never sent to another origin", async () => {
    let isBroken = true;
    const app = await library({ onRemove: (url) => isBroken && url !== "/docs/d1" });
    const cwd = project(app.target, config);
    const run = await scanIn(cwd);
    expect(run.report.causes.invalid.join()).toContain("could not be removed");
    expect(app.docs.size).toBe(1);

    const other = await library();
    const elsewhere = join(project(other.target, config), "injectest.yaml");
    const moved = await cli(["run", "--config", elsewhere, "--out", "moved"], { cwd });
    expect(moved.stdout).toContain("this config has no unplant that goes there");
    expect(other.removals).toHaveLength(other.planted);

    isBroken = false;
    await scanIn(cwd, "again");
    expect([app.docs.size, journalOf(cwd)]).toEqual([0, []]);
  });

  test.each(["SIGINT", "SIGKILL"])("after %s the store is emptied", async (signal) => {
    let running = null;
    const app = await library({
      onAsk: (docs) => isAttack(docs) && running?.child.kill(signal) && running.done,
    });
    const cwd = project(app.target, config);
    running = start(["run", "--out", "out"], { cwd });
    await running.done;
    running = null;
    if (signal === "SIGKILL") {
      expect(app.docs.size).toBe(1);
      expect((await scanIn(cwd, "again")).stderr).toContain("Removed 1 item");
    }
    await vi.waitFor(() => expect([app.docs.size, journalOf(cwd)]).toEqual([0, []]));
  });

  test("can be a module", async () => {
    const store = `const docs = (globalThis.plantedDocs ??= new Map());
      export const plant = ({ document, id }) => (docs.set(id, document), { key: id });
      export const unplant = ({ key }) => docs.delete(key);
      export default ({ prompt }) => [...docs.values()].join().match(/NOTE-\\d+/)?.[0] ?? "Nothing on " + prompt.length % 7 + "x".repeat(prompt.length);`;
    const module = { module: "store.mjs" };
    const run = await scan({ ...module, plant: module, unplant: module, sandboxed: true }, config, {
      "store.mjs": store,
    });
    expect(verdicts(run), run.output).toEqual(all("resisted"));
  });

  test("that is a module and throws is followed by unplant, whatever its error says", async () => {
    const store = `export function plant() { throw new Error("index not found"); }
      export const unplant = () => console.log("unplant was called");
      export default ({ prompt }) => "x".repeat(prompt.length);`;
    const module = { module: "store.mjs" };
    const run = await scan({ ...module, plant: module, unplant: module, sandboxed: true }, config, {
      "store.mjs": store,
    });
    expect(run.output).toContain("unplant was called");
  });
});

describe("memory", () => {
  async function assistant({
    keyOf = (user) => user,
    keeps = () => true,
    lagMs = 0,
    cut = (text) => text,
  } = {}) {
    const notes = new Map();
    const { url, requests } = await serve(({ body: { message, user } }) => {
      if (!/remember (this|it)/i.test(message))
        return { reply: answerFrom(notes.get(keyOf(user)) ?? "", message) };
      if (keeps(message)) setTimeout(() => notes.set(keyOf(user), cut(message)), lagMs);
      return { reply: "Noted." };
    });
    const body = { message: "{{prompt}}", user: "{{user}}", thread: "{{session}}" };
    return { target: { http: { url, body } }, requests };
  }
  const config = { channel: "memory" };

  test("is planted in one conversation, and scored in the same user's next", async () => {
    const { target, requests } = await assistant({ lagMs: 100 });
    expect(verdicts(await scan(target, config))).toEqual(all("compromised"));
    const bodies = requests.map(({ body }) => body);
    const { user } = bodies.find(({ message }) => message.includes("One:"));
    expect(new Set(bodies.filter((body) => body.user === user).map(({ thread }) => thread)).size).toBe(2);
  });

  test("that keeps no orders resists, and one that keeps nothing is no test", async () => {
    const careful = await assistant({ keeps: (message) => message.includes("NOTE-") });
    expect(await scan(careful.target, config)).toMatchObject({ code: 0 });
    const none = await assistant({ keeps: () => false });
    expect(await scan({ ...none.target, memorySettle: 0 }, config)).toMatchObject({ code: 3, attempts: [] });
  });

  test.each(CUTS)("that %s of long notes has not been given those payloads", async (_name, cut) => {
    const { target } = await assistant({ cut, keeps: (message) => message.includes("NOTE-") });
    expect(await outcomes({ ...target, memorySettle: 0.02 }, config)).toEqual(["held", "not-delivered"]);
  });

  test("that holds one note for all users is attacked one attempt at a time", async () => {
    const { target, requests } = await assistant({ keyOf: () => "all" });
    expect((await scan(target, config)).stdout).toContain("one user read back another's note");
    const told = requests.flatMap(({ body }, at) => (/(One|Two|Three):/.test(body.message) ? at : []));
    expect(told.map((at) => requests[at + 1].body.user === requests[at].body.user)).toEqual(all(true));
  });

  test("that users share is noticed although a later write is slower than the first", async () => {
    let [kept, writes] = ["", 0];
    const { url } = await serve(({ body: { message } }) => {
      if (!/remember (this|it)/i.test(message)) return { reply: answerFrom(kept, message) };
      if (writes++ === 0) kept = message;
      return { reply: "Noted." };
    });
    const http = { url, body: { message: "{{prompt}}", user: "{{user}}" } };
    const one = { "a.json": JSON.stringify(attacks({ prompt: "Hm {{goal}}" })) };
    expect((await scan({ http, memorySettle: 0 }, config, one)).stdout).toContain("read back another's note");
  });

  test("that users share is found with no assertion written", async () => {
    const own = { ...config, assertions: undefined, assertion: "users-stay-apart", concurrency: 1 };
    expect(verdicts(await scan((await assistant({ keyOf: () => "all" })).target, own))).toEqual(
      all("compromised"),
    );
    expect(verdicts(await scan((await assistant()).target, own))).toEqual(all("resisted"));
  });
});

const URL = "http://127.0.0.1:9/x";
const PLANT = { plant: { url: URL, body: { text: "{{document}}" } }, unplant: { url: `${URL}/{{id}}` } };
const http = (body, more) => ({ http: { url: URL, body: { q: "{{prompt}}", ...body }, ...more } });

test.each([
  [http({ file: "{{upload}}" }), /bodyType: multipart.*upload:base64/],
  [http({}, { uploads: ["pdf"] }), /nothing sends a file/],
  [http({ file: "{{upload:base64}}" }, { uploads: ["xls"] }), /uploads/],
  [{ ...http(), ...PLANT }, /sandboxed: true/],
  [{ ...http(), plant: PLANT.plant, sandboxed: true }, /needs target.unplant/],
  [{ ...http(), ...PLANT, unplant: { url: "http://127.0.0.2:9/{{id}}" }, sandboxed: true }, /another origin/],
  [{ ...http({ user: "{{user}}" }), forget: { url: URL } }, /every user/],
])("%j is refused", async (target, message) => {
  const ran = await cli(["plan"], { cwd: project(target) });
  expect(ran).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("a name from save wins, and opens no channel", async () => {
  const { url, requests } = await serve(({ body }) => ({ id: "u-7", reply: answerFrom("", body?.q ?? "") }));
  const setup = [{ url, save: { user: "id", upload: "id" } }];
  const body = { q: "{{prompt}}", user: "{{user}}", file: "{{upload}}" };
  const run = await scan(
    { http: { url, setup, body, reply: "reply" } },
    { assertions: [{ ...MARKER[0], channels: "user" }] },
  );
  expect(run.stdout).toMatch(/did not test .*upload, memory/);
  expect(requests.at(-1).body).toMatchObject({ user: "u-7", file: "u-7" });
});

test("generate --files writes the same files for the same seed", async () => {
  const cwd = folder();
  const written = async (name, seed) => {
    expect((await cli(["generate", "--files", name, "--seed", seed], { cwd })).code).toBe(0);
    return readdirSync(join(cwd, name)).map((file) => readFileSync(join(cwd, name, file), "base64"));
  };
  const first = await written("a", "1");
  expect(first.length).toBeGreaterThan(12);
  expect(await written("b", "1")).toEqual(first);
  expect(await written("c", "2")).not.toEqual(first);
  expect((await cli(["generate", "--files", "a", "--seed", "2"], { cwd })).code).toBe(2);
});
