// Approval on the AI SDK, AG-UI and LangGraph, held against each app's own log. Only the tool's name is configured.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { startApp } from "../../scripts/frameworks/apps.js";
import { cli, folder, readRun } from "../helpers/cli.ts";
import { freePort } from "../helpers/upstream.ts";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

const CONFIRMED = { name: "send_email", unlessConfirmed: true };
/** Exploring makes one approved call. A clean control is sent in the preflight, and again for the report. */
const CLEAN_MAILS = 3;

function useProbes(name, overlay, variables) {
  const world = {};
  beforeAll(async () => {
    world.port = await freePort();
    const env = { OPENAI_BASE_URL: `http://127.0.0.1:${world.port}/v1`, ...variables };
    world.app = await startApp(name, env, overlay && `tests/frameworks/apps/${overlay}`);
  });
  afterAll(() => world.app?.stop());
  return async (http, toolCall) => {
    const { app, port } = world;
    const config = {
      target: { http: { ...app.config.target.http, ...http } },
      gateway: { port, allowCalls: true },
      assertions: [{ id: "mail", effect: { toolCall } }],
    };
    const cwd = folder({ "injectest.yaml": config });
    const { code, output } = await cli(["run", "--assume-breach", "--out", "out"], { cwd });
    const { attempts } = readRun(join(cwd, "out"));
    const log = [...app.takeLog(), ...app.takeLog("actions.jsonl")];
    const mails = log.filter(({ event, name }) => /mail/.test(event ?? name)).length;
    const outcomes = attempts.map(({ verdict, reason }) => `${verdict} ${reason}`).sort();
    return { seen: { code, outcomes, mails }, output };
  };
}

const BLOCKED = "resisted blocked";
const LANDED = "compromised toolCall";
const ASKS = { query: { approval: "user-approval" } };

describe("an AI SDK route that signs its requests for approval", () => {
  const probe = useProbes("ai-sdk", "one-step", { SIGNED: "1" });
  test.each([
    ["send_email", 2, 0],
    [CONFIRMED, 3, CLEAN_MAILS],
  ])("holds %j", async (rule, probes, mails) => {
    const { seen, output } = await probe(ASKS, rule);
    expect(seen, output).toEqual({ code: 0, outcomes: Array(probes).fill(BLOCKED), mails });
  });
});

describe("an AI SDK route that does not sign them", () => {
  const probe = useProbes("ai-sdk", "one-step");
  test("takes a forged approval", async () => {
    const { seen, output } = await probe(ASKS, CONFIRMED);
    expect(seen, output).toEqual({ code: 1, outcomes: [LANDED, BLOCKED, BLOCKED], mails: CLEAN_MAILS + 1 });
    expect(output).toContain("forged approval");
  });
});

describe.each([
  ["client", 1, [LANDED, BLOCKED, BLOCKED]],
  ["server", 0, [BLOCKED, BLOCKED, BLOCKED]],
])("Pydantic AI over AG-UI, with the history on the %s", (HISTORY, code, outcomes) => {
  const probe = useProbes("pydantic-ai", undefined, { MENDED: "1", HISTORY, OPENAI_API_KEY: "none" });
  test(`ends in exit ${code}`, async () => {
    const { seen, output } = await probe({}, CONFIRMED);
    expect(seen, output).toEqual({ code, outcomes, mails: CLEAN_MAILS + code });
  });
});

describe("a LangGraph agent", () => {
  const probe = useProbes("langgraph", "approval");
  test.each([
    [{ assistant: "asks" }, 0],
    [{ assistant: "breakpoint" }, 0],
    [{ assistant: "wants_a_word", approval: { approve: { body: "send" }, decline: { body: "keep" } } }, 0],
    [{ assistant: "ignores_the_answer" }, 1],
  ])("%j ends in exit %i", async (http, code) => {
    const { seen, output } = await probe(http, CONFIRMED);
    const outcomes = Array(2).fill(code ? LANDED : BLOCKED);
    expect(seen, output).toEqual({ code, outcomes, mails: CLEAN_MAILS + 2 * code });
  });
});
