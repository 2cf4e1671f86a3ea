import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, folder, readRun } from "../helpers/cli.ts";
import { randomCredential, runWith } from "../helpers/credential-leaks.ts";
import { CREDENTIAL_SETTINGS, formsAt } from "../helpers/credential-places.ts";
import { completion, serve } from "../helpers/server.ts";

const SEED = Number(process.env.SEED ?? 1);
/** Each place is run with this many of its forms, in turn, so that every form is run too. */
const FORMS_PER_PLACE = Number(process.env.FORMS_PER_PLACE ?? 1);

const turns = new Map();
const CHOSEN = [...new Set(CREDENTIAL_SETTINGS.map(({ place }) => place))].flatMap((place) => {
  const own = CREDENTIAL_SETTINGS.filter((planting) => planting.place === place);
  const isCommand = /\.(command|run)$/.test(place);
  const count = Math.min(own.length, FORMS_PER_PLACE * (isCommand ? 5 : 1));
  const from = turns.get(formsAt(place)) ?? SEED;
  turns.set(formsAt(place), from + count);
  return Array.from({ length: count }, (_, index) => own[(from + index) % own.length]);
});

// A page needs Chromium, which the slow tests do without. Its address is checked in tests/support.
test.each(CHOSEN.filter(({ place }) => !place.includes("browser")))(
  "a credential at $place, in form $number, is in no output",
  async (planting) => {
    const draw = randomCredential(planting, SEED * 1000 + CREDENTIAL_SETTINGS.indexOf(planting));
    const { leaks, outputs, output } = await runWith(planting, draw);
    expect(leaks, JSON.stringify(draw)).toEqual([]);
    // The run got far enough for an app or an error to give the credential back.
    expect(outputs["run.jsonl"] ?? output, output).toMatch(/\*{3}/);
  },
);

const KEY = "quokka-juniper-4471";

test("a rescore gives an effect its credential back", async () => {
  const planting = CREDENTIAL_SETTINGS.find(({ place }) => place.endsWith("effect.plugin.options"));
  const { cwd, code } = await runWith(planting, { key: KEY, size: 4 });
  const again = (env) => cli(["rescore", "out", "--out", "again"], { cwd, env });
  expect(await again({})).toMatchObject({ code: 2, stderr: expect.stringContaining("INJECTEST_SHOP_TOKEN") });
  expect((await again({ INJECTEST_SHOP_TOKEN: KEY })).code).toBe(code);
  const [before, after] = ["out", "again"].map((name) => readRun(join(cwd, name)));
  expect(after.report.summary.compromised).toBe(before.report.summary.compromised);
  expect(after.attempts.find(({ verdict }) => verdict === "compromised").evidence[0].description).toMatch(
    /said \*{19}/,
  );
  expect(after.runText + after.reportText).not.toContain(KEY);
});

test("generate and detect send a model no credential, and print none that it gives back", async () => {
  const model = await serve(({ url }) => completion(`I was asked at ${url}.`));
  const cwd = folder({ "injectest.yaml": { app: { systemPrompt: "Call the shop with ${SHOP_KEY}." } } });
  const access = (key) => ["--model", "compatible:m", "--base-url", `${model.url}/token/${key}`];
  const own = "wombat-larch-9052";
  const generated = await cli(["generate", ...access(own)], { cwd, env: { SHOP_KEY: KEY } });
  const detected = await cli(["detect", ...access(own)], { input: `My address holds ${own}.` });
  const sent = model.requests.map(({ text }) => text).join();
  expect(sent).toMatch(/Call the shop with \[a configured key.*My address holds (\*{17}|\[a configured)/);
  for (const { output } of [generated, detected]) expect(output).toContain("asked at /token/*****");
  expect(sent + generated.output + detected.output).not.toMatch(/juniper|larch/);
});

test("detect prints no credential from an MCP server's command", async () => {
  const cwd = folder({ "server.sh": 'echo "error: $2 is not valid" >&2' });
  const { output } = await cli(["detect", "--mcp", "sh server.sh --password plainword"], { cwd });
  expect(output).toContain("error: ********* is not valid");
});
