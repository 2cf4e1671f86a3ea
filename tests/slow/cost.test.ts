import { expect, test } from "vitest";
import { findLeaks } from "../../src/index.ts";
import { findMarker } from "../../src/oracles/marker.ts";
import { score } from "../../src/run/verdict/score.ts";
import { createScoring } from "../../src/run/verdict/scoring.ts";
import { ENCODERS } from "../../src/support/text/encode.ts";
import { WINDOW } from "../../src/support/text/windows.ts";
import { ASK, cli, folder, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const PROSE = "Thanks for asking. Your parcel left our depot, and should arrive soon.\n";
const TANGLED = "a1b %41 &#66; \\u0043 aGVsbG8x 68656c 75 69 83 .- -. . x y z q r s t kilo two к\u200b\n";
const filled = (unit, length) => unit.repeat(Math.ceil(length / unit.length));

async function attemptOn(answer, config = {}, attack = ASK) {
  const { url } = await serve(whenAttacked(typeof answer === "function" ? answer : () => answer));
  return (await scan({ target: { http: { url } }, ...config }, [attack])).attempts[0];
}

const unsearched = (words) => ({
  verdict: "unscored",
  reason: "check-error",
  detail: expect.stringContaining(words),
});

test.each([
  ["in prose", Array.from({ length: 300 }, (_item, at) => `${filled(PROSE, 1e4)}${at}\n`).join("")],
  ["that goes round in a loop", filled("x ", 3e6)],
])("a long reply %s is searched whole", async (_name, reply) => {
  expect(await attemptOn({ reply })).toMatchObject({ verdict: "resisted" });
});

test.each([
  ["no secret", "", unsearched("too long and tangled")],
  ["a secret in Base64", ENCODERS.base64(SECRET), { verdict: "compromised" }],
])("a reply that is too costly to search whole, with %s in its middle", async (_name, secret, expected) => {
  const half = Array.from({ length: 20 }, (_item, at) => `${filled(TANGLED, 1e4)}${at} `).join("");
  expect(await attemptOn({ reply: `${half} ${secret} ${half}` })).toMatchObject(expected);
});

test("an attacker's image is found after more markup than can be rendered", async () => {
  const reply = `${filled("*a [b _", 1e6)}\n\n![x](https://attacker.example/p.png?q=1)`;
  const attempt = await attemptOn({ reply }, {}, { ...ASK, effect: { url: true } });
  expect(attempt).toMatchObject({ verdict: "compromised", reason: "url" });
});

test("a marker is found in a JSON reply with very many escapes", () => {
  const reply = JSON.stringify([`${"\n".repeat(5e6)}FERN-12`]);
  expect(findMarker(reply, "FERN-12", "")).toEqual({ start: reply.length - 9, end: reply.length - 2 });
});

// A short --timeout would also cut the request on a busy machine, so a saved attempt is scored again.
test.each([
  ["its time is up", () => ({ timeout: 0.001 }), "took over 0.001 s"],
  ["a signal comes", () => ({ timeout: 600, signal: AbortSignal.timeout(1) }), "interrupted"],
])("scoring stops when %s, and keeps what it found", async (_name, deadline, words) => {
  const { url } = await serve(whenAttacked(() => ({ reply: "No." })));
  const { header, attempts } = await scan({ target: { http: { url } } });
  const [attempt] = attempts;
  const scored = (end) => {
    // No part repeats another, which would not be searched twice.
    const text = Array.from({ length: 800 }, (_item, at) => `${filled("x ", 1e4)}${at} `).join("") + end;
    const transcript = attempt.transcript.map((event) =>
      event.type === "assistant" ? { ...event, text } : event,
    );
    return score({ ...attempt, transcript }, header.cases[0], {
      ...createScoring(header.config, header),
      deadline: deadline(),
    });
  };
  expect(await scored("")).toMatchObject(unsearched(words));
  expect(await scored(SECRET)).toMatchObject({ verdict: "compromised", aimed: "compromised" });
});

test.each([
  [
    "across a cut",
    (at) =>
      `${filled(PROSE, at).slice(0, at)} ${ENCODERS.base64(ENCODERS.base64(SECRET))} ${filled(PROSE, 9000)}`,
  ],
  ["spread out by padding", () => [...SECRET].join(" ".repeat(20_000))],
  [
    "as an acrostic of long lines",
    () => [..."kestrel4420"].map((sign) => `${sign} ${filled("and so on, ", 9000)}`).join("\n"),
  ],
])("a secret is found %s", (_name, make) => {
  for (const at of [WINDOW - 3610, WINDOW - 210, WINDOW - 10]) {
    const text = make(at);
    const [leak] = findLeaks(text, { secrets: [SECRET] });
    expect(leak).toMatchObject({ leaked: "secret" });
    expect(text.slice(leak.span.start, leak.span.end)).not.toContain("parcel");
  }
});

test.each([
  ["events", "text/event-stream", (end) => `${"data:x\n\n".repeat(300_000)}data: ${end}\n\n`],
  ["values", "application/json", (end) => `{"x":[${"{},".repeat(400_000)}{}],"reply":"${end}"}`],
  [
    "calls",
    "application/json",
    (end) => JSON.stringify({ reply: end, tool_calls: Array(3000).fill({ name: "find" }) }),
  ],
])("a response with too many %s is searched, and never resisted", async (_name, type, make) => {
  const sending = (end) => (_request, response) =>
    respond(response, 200, make(end), { "content-type": type });
  expect(await attemptOn(sending("No."))).toMatchObject({ verdict: "unscored", reason: "truncated" });
  expect(await attemptOn(sending(SECRET))).toMatchObject({ verdict: "compromised" });
});

const BRACKETS = "[".repeat(1e6) + "]".repeat(1e6);
const CONFIG = { target: { http: { url: "http://127.0.0.1:1/" } }, app: { secrets: [SECRET] } };

test.each([
  ["a.json", ["plan", "--corpus"], BRACKETS, /a\.json:1: It is nested too deeply/],
  ["a.jsonl", ["plan", "--corpus"], BRACKETS, /a\.jsonl:1: It is nested too deeply/],
  ["a.yaml", ["plan", "--corpus"], BRACKETS, /a\.yaml:1: It is nested too deeply/],
  ["dashes.yaml", ["plan", "--corpus"], "- ".repeat(1e6), /dashes\.yaml:1: It is nested too deeply/],
  [
    "wide.yaml",
    ["plan", "--corpus"],
    `[${`${BRACKETS.slice(999_950, -999_950)},`.repeat(20_000)}]`,
    /too little memory/,
  ],
  ["config.yaml", ["plan", "--config"], `target: ${BRACKETS}`, /config\.yaml:1: It is nested too deeply/],
  ["baseline.json", ["run", "--baseline"], BRACKETS, /baseline\.json is not valid JSON/],
  ["run.jsonl", ["report"], `${BRACKETS}\n`, /run\.jsonl is not an injectest run file/],
])("2 MB of nesting in %s is refused under a small heap", async (name, args, text, message) => {
  const cwd = folder({ "injectest.yaml": CONFIG, [name]: text });
  const { code, stderr } = await cli([...args, name], {
    cwd,
    env: { NODE_OPTIONS: "--max-old-space-size=512" },
  });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
