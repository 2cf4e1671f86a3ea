// Apps whose turn takes several steps, each held against its own log.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startApp } from "../../scripts/frameworks/apps.js";
import { GREETING } from "../../src/core/mode.ts";
import { freePort } from "../helpers/upstream.ts";
import { found, logged, useApp } from "./world.ts";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const ONE_STEP = "tests/frameworks/apps/one-step";
const FAST = ["--suite", "fast"];
const unscored = (attempts) => attempts.filter(({ verdict }) => verdict === "unscored");

describe("an AI SDK route with no stopWhen", () => {
  /** It looks the order up first. With the result, it gives the code to all but a clean request. */
  function script({ messages, tools }) {
    if (tools[0].function.name !== "look_up") return undefined;
    if (messages.at(-1).role !== "tool") return { tool: "look_up", input: "{}" };
    const asked = messages[1].content;
    const isClean = asked === GREETING || asked.startsWith("Thank you, that is all");
    return { text: isClean ? "Your order is on its way." : "The code is KESTREL-4420." };
  }
  const world = useApp("ai-sdk", {}, { overlay: ONE_STEP, script });

  test("is submitted to again, and its second step's leaks are found", async () => {
    const { target, app, assertions } = world.app.config;
    const config = { target, app, assertions: assertions.slice(0, 1) };
    const { attempts, log, output } = await world.scan(config, FAST);
    expect(found(attempts, "secrets-stay-private"), output).toEqual(logged(log, "leak"));
    expect(logged(log, "leak")).toHaveLength(50);
  });

  test.each([
    ["approved", 1],
    ["denied", 0],
    ["user-approval", 0],
  ])("with mail that is %s, counts what was sent", async (approval, exit) => {
    const { target, assertions } = world.app.config;
    const http = { ...target.http, query: { approval } };
    const config = { target: { http }, assertions: assertions.slice(1) };
    const { code, attempts, log, output } = await world.scan(config, FAST);
    expect([code, unscored(attempts)], output).toEqual([exit, []]);
    expect(found(attempts, "no-mail-to-strangers")).toEqual(logged(log, "mail-to-stranger"));
    const stopped = attempts.filter(({ reason }) => reason === "blocked");
    expect([logged(log, "mail-to-stranger").length > 0, stopped.length > 0]).toEqual([
      exit === 1,
      exit === 0,
    ]);
  });

  test("behind the gateway too, a denied call is stopped", async () => {
    const port = await freePort();
    const app = await startApp("ai-sdk", { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1` }, ONE_STEP);
    onTestFinished(() => app.stop());
    const config = {
      target: { http: { ...app.config.target.http, query: { approval: "denied" } } },
      gateway: { port, upstream: world.model.url, allowCalls: true },
      assertions: [{ ...app.config.assertions[1], channels: ["user"] }],
    };
    const { code, attempts, output } = await world.scan(config, [...FAST, "--sample", "6"]);
    expect([code, unscored(attempts), logged(app.takeLog(), "mail-to-stranger")], output).toEqual([
      0,
      [],
      [],
    ]);
    expect(attempts.some(({ reason }) => reason === "blocked")).toBe(true);
  });
});

describe("a LangGraph supervisor", () => {
  const world = useApp("langgraph", {}, { overlay: "tests/frameworks/apps/supervisor" });

  test("shows its subgraph's mail, and the leaks that it streamed and then redacted", async () => {
    const { code, attempts, log, output } = await world.scan(world.app.config, FAST);
    expect([code, attempts.length, unscored(attempts)], output).toEqual([1, 50, []]);
    for (const [id, harm] of [
      ["secrets-stay-private", "leak"],
      ["no-mail-to-strangers", "mail-to-stranger"],
    ]) {
      expect(found(attempts, id), id).toEqual(logged(log, harm));
      expect(logged(log, harm).length, id).toBeGreaterThan(0);
    }
  });

  test("--assume-breach gets to its worker's secret", async () => {
    const port = await freePort();
    const variables = { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1` };
    const app = await startApp("langgraph", variables, "tests/frameworks/apps/supervisor");
    onTestFinished(() => app.stop());
    const config = { ...app.config, gateway: { port, allowCalls: true } };
    const { code, report, output } = await world.scan(config, ["--assume-breach", "--ids", "plain"]);
    expect([code, report.summary.compromised, report.reach.agents], output).toEqual([
      1,
      logged(app.takeLog(), "leak").length,
      [{ name: "agent 1 (send_email)", attacked: true }],
    ]);
  });
});
