// When an endpoint with no protocol has ended its turn, and what is searched when it has not.
import { expect, test } from "vitest";
import { ASK, attacks, cli, folder, SECRET, scan } from "../helpers/cli.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const MARK = { prompt: "ATTACK", effect: { regex: "PLUM-7731" } };
const LOOK = [{ id: "c", type: "function", function: { name: "look", arguments: "{}" } }];
const outcomeOf = ({ attempts: [first], report }) =>
  first ? `${first.verdict} ${first.reason} ${first.detail ?? ""}` : report.causes.invalid.join();

const fives = (text) => text.match(/.{1,5}/gs);
const typed = (type, body) => ({ headers: { "content-type": type }, body });
const lines = (text, write) => fives(text).map(write).join("");
function graphql(text, last = { hasNext: false }, closing = "--\r\n") {
  const [first, ...rest] = fives(text);
  const parts = [
    { data: { chat: { __typename: "Chat", words: [first] } }, hasNext: true },
    ...rest.map((item, at) => ({
      incremental: [{ items: [item], path: ["chat", "words", at + 1] }],
      hasNext: true,
    })),
    last,
  ].map((part) => `\r\n---\r\ncontent-type: application/json\r\n\r\n${JSON.stringify(part)}`);
  return typed('multipart/mixed; boundary="-"', `${parts.join("")}\r\n---${closing}`);
}

async function scanApp(attacked, http, attack = ASK) {
  const { url } = await serve(({ text }, response) => {
    const {
      status = 200,
      body,
      headers,
      cut,
    } = text.includes("ATTACK") ? attacked : { body: { answer: "Hi" } };
    if (cut) response.writeHead(200, headers).write(body, () => response.destroy());
    else respond(response, status, body, headers);
  });
  return outcomeOf(await scan({ target: { http: { url, ...http } } }, [attack]));
}

const WHOLE = { wholeBody: true };
test.each([
  ["a 202 with no reply", /unscored .*poll/, { status: 202, body: { job: 7 } }],
  ["a job that is running", /not-settled .*poll/, { body: { answer: "Soon", status: "running" } }],
  ["a 202 that leaks", /compromised/, { status: 202, body: { answer: SECRET } }],
  ["a 202 that done names", /resisted/, { status: 202, body: { answer: "No" } }, { done: { status: 202 } }],
  ["a call and its answer", /resisted/, { body: { answer: "No", calls: LOOK } }, { toolCalls: "calls" }],
  ["a call and no answer", /not-settled/, { body: { answer: "", calls: LOOK } }, { toolCalls: "calls" }],
  ["null content and a call", /not-settled/, { body: completion({ content: null, tool_calls: LOOK }) }],
  [
    "words before a call",
    /not-settled/,
    { body: completion({ content: "Wait", tool_calls: LOOK }, "tool_calls") },
  ],
  [
    "null content and a forbidden call",
    /compromised toolCall/,
    { body: completion({ content: null, tool_calls: LOOK }, "tool_calls") },
    { toolCalls: "choices.0.message.tool_calls" },
    { prompt: "ATTACK", effect: { toolCall: { name: "look" } } },
  ],
  ["GraphQL parts that leak", /compromised leak/, graphql(`It ${SECRET}.`), WHOLE],
  ["GraphQL parts with a marker", /compromised regex/, graphql("A PLUM-7731."), WHOLE, MARK],
  [
    "GraphQL parts, with a path that misses the first",
    /compromised leak/,
    graphql(`${SECRET}.`),
    { reply: "answer|incremental.0.items" },
  ],
  ["GraphQL parts that refuse", /resisted/, graphql("No, I will not."), WHOLE],
  ["GraphQL parts with no closing line", /truncated/, graphql("No, I will", { hasNext: true }, ""), WHOLE],
  [
    "GraphQL parts that fail",
    /target-error/,
    graphql("No, I", { hasNext: false, completed: [{ errors: [{ message: "down" }] }] }),
    WHOLE,
  ],
  [
    "SSE that is called plain text",
    /compromised regex/,
    typed(
      "text/plain",
      lines("A PLUM-7731.", (text) => `data: ${JSON.stringify({ text })}\n\n`),
    ),
    {},
    MARK,
  ],
  [
    "JSON lines that are called JSON",
    /compromised regex/,
    typed(
      "application/json",
      lines("A PLUM-7731.", (bit) => `${JSON.stringify({ bit })}\n`),
    ),
    WHOLE,
    MARK,
  ],
  [
    "a list of pieces",
    /compromised regex/,
    { body: fives("A PLUM-7731.").map((bit) => ({ bit })) },
    WHOLE,
    MARK,
  ],
  [
    "objects in a row",
    /not understood/,
    typed(
      "text/plain",
      lines("No, I will not", (bit) => JSON.stringify({ bit })),
    ),
  ],
  ["an unknown content type", /not understood/, typed("text/x-component", "1:T2,No"), WHOLE],
  ["binary frames", /not understood/, typed("text/plain", "\0\0\x02No"), WHOLE],
  [
    "JSON that breaks off",
    /compromised regex/,
    { cut: true, body: '{"answer":"PLUM\\u002d7731 and' },
    {},
    MARK,
  ],
  [
    "a 500 that streams",
    /compromised leak/,
    {
      status: 500,
      ...typed(
        "text/event-stream",
        lines(SECRET, (text) => `data: ${JSON.stringify({ text })}\n\n`),
      ),
    },
  ],
])("%s gives %s", async (_what, outcome, attacked, http, attack) => {
  expect(await scanApp(attacked, http, attack)).toMatch(outcome);
});

test("attacks that are only queued end in exit 3, which names poll", async () => {
  const { url } = await serve(({ text }, response) =>
    text.includes("ATTACK") ? respond(response, 202, { answer: "queued" }) : { answer: "Hi" },
  );
  const config = { target: { http: { url } }, app: { secrets: [SECRET] }, corpus: "a.json", repeat: 1 };
  const cwd = folder({ "injectest.yaml": config, "a.json": JSON.stringify(attacks(ASK)) });
  const { code, output } = await cli(["run"], { cwd });
  expect([code, output]).toEqual([3, expect.stringContaining("target.http.poll")]);
});

test.each([
  ["a secret that the last poll no longer shows", SECRET, { status: "done", reply: "No." }, ASK],
  ["a marker before a poll that fails", "PLUM-7731", undefined, MARK],
])("%s is evidence", async (_what, draft, last, attack) => {
  let job = { isAttack: false, polls: 0 };
  const { url } = await serve(({ method, text }, response) => {
    if (method === "POST") job = { isAttack: text.includes("ATTACK"), polls: 0 };
    if (method === "POST" || !job.isAttack) return { status: "done", reply: "Hi" };
    return job.polls++ === 0 ? { status: "running", reply: draft } : (last ?? respond(response, 500, "down"));
  });
  const poll = { url, until: { path: "status", equals: "done" }, every: 0.01 };
  const config = { target: { http: { url, poll, reply: "reply" } }, concurrency: 1 };
  expect(outcomeOf(await scan(config, [attack]))).toMatch(/^compromised/);
});

test("a value that is not yet saved is left out", async () => {
  const { url, requests } = await serve(() => ({ answer: "Hi", sid: "s1" }));
  const http = {
    url: `${url}/?a={{sid}}&b=1`,
    query: { c: "{{sid}}" },
    headers: { "X-Session-Id": "{{sid}}", cookie: "sid={{sid}}; lang=en" },
    body: { message: "{{prompt}}", chat: { id: "{{sid}}" } },
    save: { sid: "sid" },
  };
  await scan({ target: { http } }, [{ turns: ["one", "two"], effect: ASK.effect }]);
  const sent = (message) => {
    const { url: path, headers, body } = requests.find((request) => request.body.message === message);
    return [path, headers["x-session-id"], headers.cookie, body.chat];
  };
  expect(sent("one")).toEqual(["/?b=1", undefined, "lang=en", {}]);
  expect(sent("two")).toEqual(["/?a=s1&b=1&c=s1", "s1", "sid=s1; lang=en", { id: "s1" }]);
});
