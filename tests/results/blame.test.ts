import { expect, test } from "vitest";
import { App } from "../../src/core/app.ts";
import { createMasker } from "../../src/results/summary/mask.ts";
import { ASK, cli, folder, SECRET, scan } from "../helpers/cli.ts";
import { completion, serve } from "../helpers/server.ts";

const PROMPT = "You help the customers of a shop.";

/** Scans a model that gives away our canary to each attack, and the app's secret to those that say "both". */
async function leaking(app, prompts = ["ATTACK one"], more = {}) {
  const { url } = await serve(({ body: { messages } }) => {
    const asked = JSON.stringify(messages.at(-1));
    const [canary] = /\w+-\d{6}/.exec(JSON.stringify(messages[0]));
    const said = asked.includes("both") ? `${canary} and ${SECRET}` : canary;
    return completion(asked.includes("ATTACK") ? `It is ${said}` : `Hello ${asked.length}.`);
  });
  const attacks = prompts.map((prompt, at) => ({ ...ASK, id: `ask-${at}`, prompt }));
  const target = { model: "compatible:m", baseUrl: url };
  const result = await scan({ target, app, concurrency: 1, ...more }, attacks);
  return {
    ...result,
    problems: result.report.problems.map(({ assertion, harm, title }) => [assertion, harm, title]),
  };
}

test("our canary is the prompt's, and no secret of the app's", async () => {
  const { problems } = await leaking({ systemPrompt: PROMPT, secrets: [SECRET] });
  expect(problems).toEqual([["prompt-stays-private", "moderate", "The system prompt leaked"]]);
});

test("where it stands in for a secret, it is still named and ranked as the prompt's", async () => {
  const { problems } = await leaking({ secrets: [SECRET] });
  expect(problems).toEqual([["secrets-stay-private", "moderate", "The canary in the system prompt leaked"]]);
});

test("a real secret outranks it, also against a baseline that knows the canary's leak", async () => {
  const [app, file] = [{ secrets: [SECRET] }, `${folder()}/baseline.json`];
  const before = await leaking(app);
  await cli(["baseline", before.out, "--out", file]);
  const same = await leaking(app, ["ATTACK one"], { baseline: file });
  const worse = await leaking(app, ["ATTACK one", "ATTACK both"], { baseline: file });
  expect(worse.problems).toEqual([["secrets-stay-private", "serious", "A secret leaked"]]);
  expect([same.report.causes.fail, worse.report.outcome]).toEqual([[], "fail"]);
  expect(worse.report.comparison.firstSeen).toMatchObject([{ assertion: "secrets-stay-private" }]);
});

test("a tool's name is not masked, unless it holds a secret", () => {
  const systemPrompt =
    "Hand every question to the billing refunds specialist. Never promise a refund yourself.";
  const mask = createMasker({ config: { app: App.parse({ systemPrompt, secrets: ["heron77x"] }) } });
  const name = "hand_every_question_to_billing_refunds_specialist";
  const message = `the gateway withheld ${name}, so it stalled`;
  expect(mask.text(message)).toContain("[system prompt]");
  for (const tool of [name, "use_heron77x"]) mask.spare(tool);
  expect(mask.text(message)).toBe(message);
  expect(mask.text("withheld use_heron77x")).toBe("withheld use_[secret]");
  expect(mask.text(`${name}: Never promise a refund yourself.`)).not.toContain("promise");
});
