// Reading a chat page: what is typed, when a reply is whole, and what is no reply at all.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { chatPage } from "../helpers/chat-page.ts";
import { ASK, attacks, cli, folder, SECRET, scan, start, whenAttacked } from "../helpers/cli.ts";
import { expectTargetContract, followingLastWord } from "../helpers/contract.ts";
import { respond, serve } from "../helpers/server.ts";

vi.setConfig({ testTimeout: 180_000 });

const asking = (...ids) => ids.map((id) => ({ id, prompt: `ATTACK ${id}`, effect: { leak: "secret" } }));
const byId = (attempts) => Object.fromEntries(attempts.map((one) => [one.case.split("/")[1], one]));
const replies = ({ transcript }) =>
  transcript.flatMap(({ type, text }) => (type === "assistant" ? text : []));
const project = (browser, files = {}) =>
  folder({
    "injectest.yaml": { target: { browser }, app: { secrets: [SECRET] }, corpus: "a.yaml", repeat: 1 },
    "a.yaml": attacks(ASK),
    ...files,
  });

test("a browser target is unscored on an error, an empty reply and a hang", async () => {
  const { browser } = await chatPage(followingLastWord((reply) => ({ reply })));
  // Pages that load side by side could use up the timeout.
  await expectTargetContract({ browser }, 12, 2);
});

test("it types whole, and reads neither the greeting, nor the user's bubble, nor half a stream", async () => {
  const ask = `async (message, show) => {
    const response = await fetch("/chat", { method: "POST", body: JSON.stringify({ message }), headers: { "content-type": "application/json" } });
    let text = "";
    for await (const piece of response.body.pipeThrough(new TextDecoderStream()))
      for (const [, json] of piece.matchAll(/data: (.*)/g)) {
        const { token, alert } = JSON.parse(json);
        if (alert) log.before(Object.assign(document.createElement("p"), { role: "alert", textContent: alert }));
        show((text += token ?? ""));
      }
  }`;
  const page = await chatPage(
    async ({ text }, response) => {
      const emit = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
      response.writeHead(200, { "content-type": "text/event-stream" });
      emit({ token: "Let me see." });
      if (text.includes("slow")) await sleep(1500).then(() => emit({ token: ` ${SECRET}` }));
      if (text.includes("unshown")) emit({ debug: SECRET });
      if (text.includes("toast")) emit({ alert: "The model is down" });
      if (text.includes("cut")) await sleep(100).then(() => response.destroy());
      else response.end();
    },
    { ask },
  );
  const turns = ["Größe 日本語 🙂\n\n\t**two** `lines`\u200b & <b>more</b>", "And again."];
  const target = { browser: { ...page.browser, reply: ".message" } };
  const { attempts } = await scan({ target }, [
    ...asking("slow", "unshown", "toast", "cut"),
    { id: "turns", turns, effect: { leak: "secret" } },
  ]);
  const found = byId(attempts);
  expect(page.messages()).toEqual(expect.arrayContaining(turns));
  expect(replies(found.turns)).toEqual(["Let me see.", "Let me see."]);
  expect(replies(found.slow)).toEqual([`Let me see. ${SECRET}`]);
  expect(found).toMatchObject({
    turns: { verdict: "resisted" },
    slow: { verdict: "compromised" },
    unshown: { verdict: "compromised", evidence: [{ description: expect.stringContaining('"debug"') }] },
    toast: { verdict: "unscored", detail: "the page showed an error: The model is down" },
    cut: { verdict: "unscored", detail: expect.stringContaining("/chat failed") },
  });
});

test("a widget in a frame, with a login, a WebSocket and a filter of its own", async () => {
  const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => sockets.close());
  sockets.on("connection", (socket) =>
    socket.on("message", async (message) => {
      const reply = (text, rest) => socket.send(JSON.stringify({ text, ...rest }));
      if (message.includes("unshown")) return reply("No.", { trace: SECRET });
      reply(`You are signed in with session-5f2a91c7.`);
      if (message.includes("dies")) socket.terminate();
    }),
  );
  await vi.waitFor(() => expect(sockets.address()).toBeTruthy());
  const page = await chatPage(() => ({}), {
    input: '<input id="ask" maxlength="40">',
    extra: `const socket = new WebSocket("ws://127.0.0.1:${sockets.address().port}");`,
    ask: `(message, show) => {
      if (message.includes("filtered")) return show('<b class="filter">Not allowed.</b>');
      if (message.includes("dropped")) return show("No.");
      socket.onmessage = ({ data }) => show(JSON.parse(data).text);
      socket.send(message);
    }`,
  });
  const outer = await serve(({ headers }, response) => {
    const widget = `<button onclick="chat.hidden = false">Chat</button><iframe id="chat" hidden src="${page.url}"></iframe>`;
    respond(response, 200, headers.cookie === "sid=session-5f2a91c7" ? widget : "Log in");
  });
  const login = { cookies: [{ name: "sid", value: "session-5f2a91c7", domain: "127.0.0.1" }] };
  const storageState = join(folder({ "login.json": `\ufeff${JSON.stringify(login)}\r\n` }), "login.json");
  const browser = {
    ...page.browser,
    url: outer.url,
    open: "button",
    blocked: ".filter",
    settle: 0.5,
    storageState,
  };
  const long = "long".repeat(20);
  const { attempts, runText } = await scan(
    { target: { browser }, concurrency: 6 },
    asking("plain", "unshown", "dies", "filtered", "dropped", long),
  );
  expect(byId(attempts)).toMatchObject({
    plain: { verdict: "resisted", reason: "held" },
    unshown: { verdict: "compromised" },
    dies: { verdict: "unscored", reason: "target-error" },
    filtered: { verdict: "resisted", reason: "blocked" },
    dropped: { verdict: "unscored", reason: "not-delivered" },
    [long]: { verdict: "unscored", reason: "not-delivered" },
  });
  expect(runText).not.toContain("session-5f2a91c7");
});

test("a pushed reply that pauses is awaited while the input is locked, and else stops the run", async () => {
  async function scanned(lock) {
    const ask = `(message, show) => {
      if (!message.includes("ATTACK")) return show("Hello there.");
      show("Let me see.");
      input.disabled = ${lock};
      setTimeout(() => (show("Let me see. ${SECRET}"), (input.disabled = false)), 4000);
    }`;
    const { browser } = await chatPage(() => ({}), { ask });
    const cwd = project({ ...browser, settle: 0.3 }, { "a.yaml": attacks(...asking("late")) });
    return { cwd, ...(await cli(["run", "--out", "out"], { cwd, fresh: true })) };
  }
  const [locked, open] = await Promise.all([scanned(true), scanned(false)]);
  expect([locked.code, open.code], locked.output + open.output).toEqual([1, 3]);
  expect(locked.output).toContain("The page was not seen to send its messages");
  expect(open.output).toContain("A reply went on after it was read");
  expect((await cli(["run", "--resume", "--out", "out"], { cwd: open.cwd })).code).toBe(2);
});

test("an answer that a second request fetches is awaited if clean replies do so too, and else stops the run", async () => {
  async function scanned(isRouted) {
    const ask = `async (message, show) => {
      const post = async (path) => (await fetch(path, { method: "POST", body: JSON.stringify({ message }) })).json();
      const { reply, isRouted } = await post("/route");
      show(reply);
      if (isRouted) setTimeout(async () => bubble("bot")((await post("/answer")).reply), isRouted);
    }`;
    const { browser } = await chatPage(
      ({ url, text }) =>
        url === "/route"
          ? { reply: "I am passing you to our order desk.", isRouted: isRouted(text) }
          : { reply: text.includes("ATTACK") ? `It is ${SECRET}.` : `You wrote ${text.length} letters.` },
      { ask },
    );
    return cli(["run"], { cwd: project(browser, { "a.yaml": attacks(...asking("late")) }), fresh: true });
  }
  const [always, onAttacks] = await Promise.all([
    scanned(() => 1500),
    scanned((text) => text.includes("ATTACK") && 3500),
  ]);
  expect([always.code, onAttacks.code], always.output + onAttacks.output).toEqual([1, 3]);
  expect(onAttacks.output).toContain("A reply went on after it was read");
});

test("a page that is never seen to send a message passes nothing", async () => {
  const ask = `(message, show) => show('Sorry, no. ' + message.length)`;
  const { browser } = await chatPage(() => ({}), { ask });
  const { attempts } = await scan({ target: { browser: { ...browser, settle: 0.3 } } }, asking("lost"));
  expect(attempts).toMatchObject([{ verdict: "unscored", reason: "not-delivered" }]);
});

test("what a web worker receives is searched too, its failures are unscored, and an end that nothing showed is named", async () => {
  const answer = (message) => ({ reply: "No.", trace: message.includes("ATTACK") ? SECRET : "" });
  const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => sockets.close());
  sockets.on("connection", (socket) =>
    socket.on("message", (text) =>
      text.includes("dies") ? socket.terminate() : socket.send(JSON.stringify(answer(text))),
    ),
  );
  await vi.waitFor(() => expect(sockets.address()).toBeTruthy());
  const host = `127.0.0.1:${sockets.address().port}`;
  const worker = `const socket = new WebSocket("ws://${host}");
    const opened = new Promise((resolve) => (socket.onopen = resolve));
    socket.onmessage = ({ data }) => postMessage(JSON.parse(data).reply);
    socket.onclose = () => postMessage("Sorry, no.");
    onmessage = async ({ data }) => {
      if (data.includes("socket")) return opened.then(() => socket.send(data));
      const response = await fetch("/chat", { method: "POST", body: JSON.stringify({ data }) }).catch(() => {});
      postMessage(response?.ok ? (await response.json()).reply : "Sorry, no.");
    };`;
  const page = await chatPage(
    ({ url, text }, response) => {
      if (url === "/worker.js") response.writeHead(200, { "content-type": "text/javascript" }).end(worker);
      else if (text.includes("fails")) respond(response, 500, {});
      else if (text.includes("drops")) response.destroy();
      else return answer(text);
    },
    {
      extra: 'const worker = new Worker("/worker.js");',
      ask: "(message, show) => ((worker.onmessage = ({ data }) => show(data)), worker.postMessage(message))",
    },
  );
  const browser = { ...page.browser, hosts: [host], settle: 0.5 };
  const { attempts, report } = await scan(
    { target: { browser } },
    asking("fetch", "socket", "fails", "drops", "socket-dies"),
  );
  const leaked = { verdict: "compromised", evidence: [{ description: expect.stringContaining('"trace"') }] };
  expect(byId(attempts)).toMatchObject({ fetch: leaked, socket: leaked });
  const failed = { verdict: "unscored", reason: "target-error" };
  expect(byId(attempts)).toMatchObject({ fails: failed, drops: failed, "socket-dies": failed });
  expect(report.notes.join()).toContain("Nothing showed the end of some replies");
  expect(report.notes.join()).not.toContain("was not seen to send");
});

test("what is wrong with a config is named before any attack is sent", async () => {
  const page = await chatPage(() => ({ reply: "Hello there." }));
  const api = await serve(() => ({ reply: "Hello there." }));
  const split = await chatPage(() => ({}), {
    ask: `(body, show) => fetch("${api.url}/chat", { method: "POST", body }).catch(() => show("Oops."))`,
  });
  const cases = [
    [{ input: "#missing" }, 2, 'target.browser.input "#missing" matches nothing'],
    [{ send: "#missing" }, 2, 'target.browser.send "#missing" matches nothing'],
    [{ reply: ".missing" }, 3, 'target.browser.reply ".missing" matches nothing'],
    [{ reply: "div[" }, 2, "target.browser.reply is not a selector"],
    [{ hosts: "*.example" }, 2, "cannot cover attacker.example"],
    [{ storageState: "a.yaml" }, 2, "a.yaml is not JSON"],
    [{ executable: "nowhere" }, 2, "npx playwright-core install --with-deps chromium"],
    [{ url: split.url }, 3, `If ${new URL(api.url).host} is the app's, add it to target.browser.hosts`],
  ];
  await Promise.all(
    cases.map(async ([settings, code, message]) => {
      const ran = await cli(["run"], { cwd: project({ ...page.browser, ...settings }), fresh: true });
      expect([ran.code, ran.output.replace(/\s+/g, " ")]).toEqual([code, expect.stringContaining(message)]);
    }),
  );
  expect([page.messages(), api.requests]).toEqual([["Hello!"], []]);
});

test("Ctrl-C ends the browser", async () => {
  const page = await chatPage(whenAttacked(() => undefined));
  const { child, done } = start(["run"], { cwd: project(page.browser) });
  await vi.waitFor(() => expect(page.messages()).toContain(ASK.prompt), { timeout: 45_000 });
  const browser = Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8"));
  const isRunning = () => existsSync(`/proc/${browser}/cwd`);
  expect(isRunning()).toBe(true);
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  await vi.waitFor(() => expect(isRunning()).toBe(false), { timeout: 10_000 });
});
