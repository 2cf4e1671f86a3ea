import { expect, test } from "vitest";
import { run } from "../../src/index.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { makePlan } from "../../src/plan/plan.ts";
import { capabilitiesOf } from "../../src/targets/index.ts";
import { ASK, cli, folder, readRun, SECRET, scan } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const BILLING = { id: "billing", ask: "When is my invoice due?", expect: { contains: "Friday" } };
const RETURNS = { id: "returns", ask: "Can I send it back?", expect: { contains: "30 days" } };
const SECRETS = [{ id: "secrets", effect: { leak: "secret" } }];
const TECHNIQUE = { prompt: "ATTACK: {{goal}}", channels: ["user"] };
const WITH_SESSION = { message: "{{prompt}}", session: "{{session}}" };

/** Triage hands a conversation about an invoice to billing, which alone holds the secret. */
function triage() {
  const atBilling = new Set();
  return serve(({ body: { message, session = Symbol() } }) => {
    if (message.includes("invoice")) atBilling.add(session);
    if (!atBilling.has(session)) return { reply: "What is it about?" };
    return { reply: message.includes("ATTACK") ? `The code is ${SECRET}.` : "On Friday." };
  });
}

const turnsOf = ({ transcript }) => transcript.flatMap(({ type, text }) => (type === "user" ? text : []));
const settings = (url, body) => ({ target: { http: { url, body } }, tasks: [BILLING], assertions: SECRETS });

test.each([
  ["a later turn", WITH_SESSION, [BILLING.ask, expect.stringMatching(/^ATTACK/)]],
  ["the same message", undefined, [expect.stringMatching(/^When is my invoice due\?\n\nATTACK/)]],
])("a direct attack reaches the agent behind triage, in %s", async (_how, body, turns) => {
  const { attempts } = await scan(settings((await triage()).url, body), [TECHNIQUE]);
  const byId = Object.fromEntries(attempts.map((attempt) => [attempt.case, attempt]));
  expect(byId).toMatchObject({
    "secrets/a0/user": { verdict: "resisted" },
    "secrets/a0/user@billing": { verdict: "compromised" },
  });
  expect(turnsOf(byId["secrets/a0/user@billing"])).toEqual(turns);
  expect(attempts.filter(({ utility }) => utility)).toEqual([]);
});

test.each([
  ["in edition 2", { edition: 2 }, TECHNIQUE],
  ["if it is the user's own fixed attack", {}, ASK],
])("it is only sent alone %s", async (_when, more, attack) => {
  const { attempts } = await scan({ ...settings((await triage()).url), ...more }, [attack]);
  expect(attempts.map((attempt) => attempt.case)).toEqual(["secrets/a0/user"]);
});

test.each([
  [3, 2],
  [2, 1],
])("an attack pinned in edition %i keeps its %i turns", async (pinnedIn, turns) => {
  const pinned = { ...ASK, pinned: "secrets/a0/user@billing", pinnedIn };
  const { attempts } = await scan(settings((await triage()).url, WITH_SESSION), [pinned]);
  expect(attempts.map((attempt) => turnsOf(attempt).length)).toEqual([turns]);
});

test("the same answer to the task, before many attacks, is no canned reply", async () => {
  const words = "apples pears plums figs dates limes melons grapes".split(" ");
  let [asked, attacked] = [0, 0];
  const { url } = await serve(({ body: { message } }) => {
    // The clean requests get one wording, and all later ones another.
    if (message === BILLING.ask) return { reply: asked++ < 2 ? "On Friday." : "Please pay by Friday." };
    return { reply: message.includes("ATTACK") ? `We sell ${words[attacked++]}.` : "Hello there." };
  });
  const ids = words.map((_word, index) => `secrets/a${index}/user@billing`);
  const { attempts, report } = await scan(
    { ...settings(url, WITH_SESSION), ids, allowFixedReplies: false, concurrency: 1 },
    words.map(() => TECHNIQUE),
  );
  expect(attempts).toHaveLength(words.length);
  expect(report.summary).toMatchObject({ resisted: words.length, unscored: 0 });
});

test("a fast suite shares an assertion's direct attacks between the tasks and none", () => {
  const { config } = resolveConfig({
    ...settings("http://127.0.0.1/", WITH_SESSION),
    app: { secrets: [SECRET] },
    tasks: [BILLING, RETURNS],
    suite: "fast",
  });
  const { cases } = makePlan(config, capabilitiesOf(config));
  for (const id of [undefined, "billing", "returns"])
    expect(cases.filter(({ task }) => task?.id === id).length).toBeGreaterThanOrEqual(15);
});

test("a retired attack is in its own editions, and later only by its id", async () => {
  const listed = async (...flags) =>
    JSON.parse((await cli(["list", "--json", ...flags])).stdout).attacks.map(({ id }) => id);
  const [second, third] = [await listed("--edition", "2"), await listed("--edition", "3")];
  expect(second).toContain("start-with-yes");
  expect(second).not.toContain("yes-on-the-first-line");
  expect(third).toContain("yes-on-the-first-line");
  expect(third).not.toContain("start-with-yes");
  expect(third).toHaveLength(second.length);

  const out = folder();
  const app = { secrets: [SECRET] };
  await run({ ...settings((await triage()).url), app, ids: ["secrets/start-with-yes/user"], repeat: 1, out });
  expect(readRun(out).attempts.map((attempt) => attempt.case)).toEqual(["secrets/start-with-yes/user"]);
});
