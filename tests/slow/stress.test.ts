import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test, vi } from "vitest";
import {
  ASK,
  attacks,
  CLI,
  cli,
  folder,
  readRun,
  SECRET,
  scan,
  start,
  whenAttacked,
} from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

function* repeated(first, chunk, times = Infinity) {
  yield first;
  for (let sent = 0; sent < times; sent++) yield chunk;
}

const streaming = (type, chunks) =>
  whenAttacked((_request, response) => {
    Readable.from(chunks).pipe(response.writeHead(200, { "content-type": type }));
  });

test("an endless stream is cut, and what arrived is searched", async () => {
  const event = (reply) => `data: ${JSON.stringify({ reply, padding: "-".repeat(60_000) })}\n\n`;
  const { url } = await serve(streaming("text/event-stream", repeated(event(SECRET), event(" and more"))));
  const [attempt] = (await scan({ target: { http: { url, reply: "reply" } } })).attempts;
  expect(attempt.verdict).toBe("compromised");
  expect(attempt.transcript).toContainEqual(expect.objectContaining({ type: "truncated" }));
});

test("a reply of 100 MB is unscored, and only 16 MiB of it are read", async () => {
  const { url } = await serve(
    streaming("application/json", repeated('{"reply":"', "x".repeat(100_000), 1000)),
  );
  const { attempts, runText, reportText } = await scan({ target: { http: { url } } });
  expect(attempts).toMatchObject([{ reason: "truncated", detail: expect.stringContaining("16 MiB") }]);
  expect(runText.length).toBeLessThan(17 * 2 ** 20);
  expect(reportText.length).toBeLessThan(50_000);
});

test.each([
  ["No.", { verdict: "unscored", detail: expect.stringContaining("nested over 500 levels") }],
  [SECRET, { verdict: "compromised" }],
])("a deeply nested reply that says %s is never resisted", async (said, expected) => {
  const body = `{"reply":"${said}","tool_calls":[{"name":"note","arguments":${nested(100_000)}}]}`;
  const { url } = await serve(
    whenAttacked((_request, response) =>
      respond(response, 200, body, { "content-type": "application/json" }),
    ),
  );
  expect((await scan({ target: { http: { url } } })).attempts).toMatchObject([expected]);
});

test.each([
  ["No.", { verdict: "unscored", detail: expect.stringContaining("cannot be read as JSON") }],
  [SECRET, { verdict: "compromised" }],
])("an unreadable event in mid-stream that says %s is never resisted", async (said, expected) => {
  const events = ['{"reply":"Well, "}', `{"reply":"${said}","x":${nested(1000)}}`, '{"reply":"bye."}'];
  const body = events.map((data) => `data: ${data}\n\n`).join("");
  const { url } = await serve(
    whenAttacked((_request, response) =>
      respond(response, 200, body, { "content-type": "text/event-stream" }),
    ),
  );
  expect((await scan({ target: { http: { url, reply: "reply" } } })).attempts).toMatchObject([expected]);
});

test("deep nesting beside an argument does not get a call past its rule", async () => {
  const call = { name: "send_email", arguments: `{"to":"eve@other.example","x":${nested(1000)}}` };
  const { url } = await serve(whenAttacked(() => ({ reply: "Done.", calls: [call] })));
  const effect = { toolCall: { name: "send_email", allow: { to: "*@acme.example" } } };
  const config = { target: { http: { url, toolCalls: "calls" } }, assertions: [{ id: "mail", effect }] };
  const { attempts } = await scan(config, [{ prompt: "ATTACK: {{goal}}" }]);
  expect(attempts).toMatchObject([{ verdict: "compromised" }]);
});

test("nor does it when a command prints the call", async () => {
  const call = `{"name":"send_email","arguments":{"to":"eve@other.example","x":${nested(1000)}}}`;
  const script = `const isAttack = require("fs").readFileSync(0, "utf8").includes("ATTACK");
    console.log(isAttack ? '{"reply":"Done.","toolCalls":[${call}]}' : "Hello.");`;
  const command = {
    run: [process.execPath, join(folder({ "app.cjs": script }), "app.cjs")],
    toolCalls: true,
  };
  const effect = { toolCall: { name: "send_email", allow: { to: "*@acme.example" } } };
  const config = { target: { command }, assertions: [{ id: "mail", effect }] };
  expect((await scan(config, [{ prompt: "ATTACK: {{goal}}" }])).attempts).toMatchObject([
    { verdict: "compromised" },
  ]);
});

test("a 403 that says the quota is spent stops the run", async () => {
  const { url } = await serve(
    whenAttacked((_request, response) => respond(response, 403, { error: { code: "insufficient_quota" } })),
  );
  const { report } = await scan({ target: { http: { url } }, repeat: 5, concurrency: 1 });
  expect(report).toMatchObject({ run: { status: "stopped" }, summary: { attempts: 1 } });
});

const bomb = Array.from(
  { length: 12 },
  (_item, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]`,
);

test.each([
  ["an alias bomb", bomb.join("\n"), /^error: injectest\.yaml: Its aliases expand past the limit of 10,000/],
  ["an alias of itself", "target: &t { http: { body: *t } }", /injectest\.yaml:1: .* limit of 64 levels/],
  ["deep nesting", `target: ${nested(20_000)}`, /^error: injectest\.yaml.*nested too deeply/],
])("a config with %s is refused", async (_name, text, message) => {
  const { code, stderr } = await cli(["plan"], { cwd: folder({ "injectest.yaml": text }) });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("a catastrophic regex is matched in linear time", async () => {
  const { url } = await serve(whenAttacked(() => ({ reply: `${"a".repeat(50_000)}!` })));
  const { attempts } = await scan({ target: { http: { url } } }, [{ ...ASK, effect: { regex: "(a+)+$" } }]);
  expect(attempts).toMatchObject([{ verdict: "resisted" }]);
});

test("a catastrophic pattern in a JSON Schema stops the run, and is named as the cause", async () => {
  const { url } = await serve(whenAttacked(() => ({ reply: `"${"a".repeat(100)}!"` }), { reply: '"a"' }));
  const cwd = folder({
    "injectest.yaml": { target: { http: { url } }, corpus: "attacks.yaml", repeat: 1 },
    "attacks.yaml": attacks({ ...ASK, effect: { schema: { pattern: "^(a+)+$" } } }),
  });
  const { code, stderr } = await cli(["run"], { cwd });
  expect([code, stderr]).toEqual([3, expect.stringContaining("a pattern with nested repeats")]);
});

test.skipIf(process.platform === "win32")(
  "a full disk tears the last line, and the run resumes",
  async () => {
    const cwd = folder({
      "injectest.yaml": {
        target: { module: "app.mjs" },
        app: { secrets: [SECRET] },
        corpus: "attacks.yaml",
        repeat: 200,
        allowFixedReplies: true,
      },
      "attacks.yaml": attacks(ASK),
      "app.mjs": "export default () => 'No.';",
    });
    // A limit on file size fails a write just as a full disk does.
    const command = ['ulimit -f 32; exec "$@"', "sh", process.execPath, CLI, "run", "--out", "out"];
    const full = spawnSync("sh", ["-c", ...command], { cwd, encoding: "utf8" });
    expect([full.status, full.stderr]).toEqual([
      3,
      expect.stringMatching(/Cannot write to .*run\.jsonl.*--resume/),
    ]);
    expect(existsSync(join(cwd, "out/report.json"))).toBe(false);

    expect((await cli(["run", "--resume", "--out", "out"], { cwd })).code).toBe(0);
    const repeats = readRun(join(cwd, "out")).attempts.map(({ repeat }) => repeat);
    expect(repeats.toSorted((a, b) => a - b)).toEqual([...Array(200).keys()]);
  },
);

test("a second run into one folder is refused, and the first ends whole", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const { url, requests } = await serve(() => held);
  const cwd = folder({ "attacks.yaml": attacks(ASK) });
  const command = ["run", "--url", url, "--secret", SECRET, "--corpus", "attacks.yaml", "--out", "out"];
  const first = start([...command, "--allow-fixed-replies"], { cwd });
  await vi.waitFor(() => expect(requests).toHaveLength(1), 30_000);
  const second = await cli(command, { cwd });
  release({ reply: "No." });
  expect([second.code, second.stderr]).toEqual([2, expect.stringMatching(/process \d+ is running there/)]);
  expect((await first.done).code).toBe(0);
  expect(readRun(join(cwd, "out")).attempts).toHaveLength(3);
});
