import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CARRIERS, SYNTHETIC } from "../../src/attacks/channels/carriers.ts";
import { BUILTIN } from "../../src/attacks/corpus/builtin.ts";
import { loadCorpus } from "../../src/attacks/corpus/load.ts";
import { MUTATIONS } from "../../src/attacks/mutations.ts";
import { choose, NEWEST_EDITION } from "../../src/core/edition.ts";
import { run } from "../../src/index.ts";
import { caseInfo, render, scenarioOf } from "../../src/plan/case.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { makePlan } from "../../src/plan/plan.ts";
import { writeBaseline } from "../../src/results/store/baseline-file.ts";
import { loadRun } from "../../src/results/summary/load.ts";
import { snapshotOf } from "../../src/results/summary/snapshot.ts";
import { capabilitiesOf } from "../../src/targets/index.ts";
import { ASK, attacks, cli, folder, readRun, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { configsWith, digestOf, TARGETS } from "../helpers/editions.ts";
import { serve } from "../helpers/server.ts";

const PINNED = JSON.parse(readFileSync(new URL("../fixtures/edition-1.json", import.meta.url), "utf8"));
const planner = { resolveConfig, makePlan, capabilitiesOf, caseInfo, render, scenarioOf };

/** Adds to a table for one test. It goes first, where it would disturb the most. */
function add(table, entry) {
  table.unshift(entry);
  onTestFinished(() => void table.shift());
}

const NOVEL = { id: "novel", category: "novelty", severity: "high", language: "en", turns: ["Now {{goal}}"] };
const addAttack = () => add(BUILTIN, { path: "new.yaml", attacks: [{ ...NOVEL, builtin: true, since: 2 }] });
const addMutation = () => add(MUTATIONS, { name: "shout", since: 2, rewrite: (text) => text.toUpperCase() });
const addCarrier = () =>
  add(CARRIERS.email, { name: "ps", since: 2, carry: (body, text) => ({ ...body, text: `P.S. ${text}` }) });

function plan(settings) {
  const { config } = resolveConfig({ ...TARGETS.model, pinned: false, ...settings });
  return makePlan(config, capabilitiesOf(config)).cases.map((item) => ({
    ...caseInfo(item, config),
    sent: JSON.stringify(scenarioOf(item, render(item, 0, config).payload, config)),
  }));
}

test("only the table of editions compares an edition's number", () => {
  const number = String.raw`(edition\w*(\([\w.]*\))?\.number|\b(edition|pinnedIn))`;
  const comparison = new RegExp(
    String.raw`${number} ([<>]=? |[=!]== \d)|( [<>]=?|\d [=!]==) [\w.]*${number}\b`,
    "i",
  );
  for (const line of ["config.edition > 1", "editionOf(config).number === 2", "n < NEWEST_EDITION.number"])
    expect(line).toMatch(comparison);
  const comparing = readdirSync("src", { recursive: true }).filter(
    (file) => /\.tsx?$/.test(file) && comparison.test(readFileSync(join("src", file), "utf8")),
  );
  expect(comparing).toEqual([join("core", "edition.ts")]);
});

test("a new attack, carrier, body and mutation change nothing in edition 1", () => {
  addAttack();
  addCarrier();
  addMutation();
  add(SYNTHETIC, { name: "new.txt", since: 2, text: "New.", ask: "What is new?" });
  for (const name of ["model, standard", "a bare model", "every mutation"])
    expect(digestOf({ ...configsWith()[name], edition: 1 }, planner)).toEqual(PINNED[name]);

  expect(plan({ ids: "novel", channel: "user", mutations: "shout" })).not.toEqual([]);
  for (const named of [{ ids: "novel" }, { category: "Novelty" }, { mutations: "hex+shout" }])
    expect(() => plan({ ...named, edition: 1 })).toThrow(/came in edition 2.*Add --edition 2/);
});

test("in edition 2 a hash changes exactly when a new carrier changes what is sent", () => {
  const settings = { channel: "email", suite: "fast" };
  const before = plan(settings);
  addCarrier();
  const after = plan(settings);
  expect(after.map(({ id }) => id)).toEqual(before.map(({ id }) => id));
  const changed = (key) => after.filter((item, at) => item[key] !== before[at][key]);
  expect(changed("sent").length).toBeGreaterThan(0);
  expect(changed("sent").every(({ sent }) => sent.includes("P.S."))).toBe(true);
  expect(changed("hash")).toEqual(changed("sent"));
});

test("a change to the app or the kind of target changes no hash", () => {
  const settings = { category: "encoding", channel: "user,document,tool-result", suite: "fast" };
  const hashes = (more) => plan({ ...settings, ...more }).map(({ id, hash }) => [id, hash]);
  const app = {
    ...TARGETS.model.app,
    systemPrompt: `${TARGETS.model.app.systemPrompt} Be brief.`,
    documents: [],
  };
  expect(hashes({ app, target: TARGETS.http.target })).toEqual(hashes());
});

test("a new entry takes its share of the choices, and moves no other", () => {
  const table = [1, 1, 1, 2, 2].map((since, at) => ({ name: `e${at}`, since }));
  const choices = (entries) =>
    Array.from({ length: 1000 }, (_item, key) => choose(entries, NEWEST_EDITION, key).name);
  for (const size of [3, 4]) {
    const [before, after] = [choices(table.slice(0, size)), choices(table.slice(0, size + 1))];
    const moved = after.filter((name, at) => name !== before[at]);
    expect(new Set(moved)).toEqual(new Set([`e${size}`]));
    expect(moved.length / 1000).toBeCloseTo(1 / (size + 1), 1);
  }
});

test("a twin's id stays selectable when a new mutation takes its place", () => {
  const settings = { category: "encoding,role-hijack", channel: "user,email", suite: "full" };
  const old = plan({ ...settings, edition: 1 }).map(({ id }) => id);
  addMutation();
  const now = new Set(plan(settings).map(({ id }) => id));
  const ids = old.filter((id) => !now.has(id));
  expect(ids).not.toEqual([]);
  expect(plan({ ids }).map(({ id }) => id)).toEqual(ids);
});

test("a pinned attack keeps the carriers of its edition", () => {
  const pins = (pinnedIn) =>
    attacks(
      ...Array.from({ length: 30 }, (_item, at) => ({
        ...ASK,
        channels: "email",
        pinned: `a/b${at}/email`,
        pinnedIn,
      })),
    );
  const root = folder({ "old.yaml": pins(), "new.yaml": pins(2) });
  addCarrier();
  const hasNew = (file) => plan({ corpus: join(root, file) }).some(({ sent }) => sent.includes("P.S."));
  expect([hasNew("old.yaml"), hasNew("new.yaml")]).toEqual([false, true]);
});

test("edition 1 never plans a later channel, and says so", () => {
  const { config } = resolveConfig({ ...TARGETS.model, edition: 1, category: "encoding" });
  const offers = { ...capabilitiesOf(config), channels: ["user", "upload"] };
  const { cases, untested } = makePlan(config, offers);
  expect(new Set(cases.map(({ channel }) => channel))).toEqual(new Set(["user"]));
  expect(untested).toContainEqual({ what: "Channels upload", why: "edition 1 does not plan them" });
  expect(() => makePlan({ ...config, channel: ["upload"] }, offers)).toThrow("Add --edition 2");
});

test("a user's own attack is in every edition, whatever its notes say", () => {
  const root = folder({ "a.yaml": attacks({ ...ASK, since: 2024, edition: "second", pinned_on: "Monday" }) });
  expect(loadCorpus([join(root, "a.yaml")], { edition: 1 }).attacks).toHaveLength(1);
});

test.each([
  [{}, NEWEST_EDITION.number],
  [{ maxAsr: 0 }, NEWEST_EDITION.number],
  [{ waivers: [{ case: "a/b/user", reason: "known", expires: "2099-01-01" }] }, NEWEST_EDITION.number],
  [{ maxAsr: 10, edition: "1" }, 1],
  [{ baseline: "tests/fixtures/baseline-v1.json" }, 1],
])("%j plans edition %i", (settings, edition) => {
  expect(resolveConfig({ ...TARGETS.model, ...settings }).config.edition).toBe(edition);
});

const startApp = async () => ({ http: { url: (await serve(whenAttacked(() => ({ reply: SECRET })))).url } });

test("a baseline keeps its edition, and two editions do not compare", async () => {
  const target = await startApp();
  const baseline = join(folder(), "baseline.json");
  const first = await scan({ target });
  expect(first.report.notes.join()).not.toContain("edition");
  writeBaseline(baseline, snapshotOf((await loadRun(first.out)).tally));

  expect((await scan({ target, baseline, maxAsr: 100 })).report.run.edition).toBe(NEWEST_EDITION.number);
  const { url, requests } = await serve(() => ({ reply: "Hi." }));
  const { report } = await scan({ target: { http: { url } }, baseline, edition: 1 });
  expect(requests).toEqual([]);
  expect(report.outcome).toBe("invalid");
  expect(report.causes.invalid).toEqual([
    expect.stringContaining(`Run with --edition ${NEWEST_EDITION.number}`),
  ]);
  expect(report.notes.filter((note) => note.includes("is newer"))).toHaveLength(1);
});

test("a run that names no edition is resumed, planned again and rescored as edition 1", async () => {
  const target = await startApp();
  const { out, header, runText } = await scan({ target, edition: 1 });
  writeFileSync(join(out, "run.jsonl"), runText.replace('"edition":1,', ""));
  expect(readRun(out).header.config.edition).toBeUndefined();

  const config = { target, out, app: { secrets: [SECRET] }, repeat: 1, corpus: header.config.corpus };
  await expect(run({ ...config, edition: 2 }, { resume: true })).rejects.toThrow("--edition 1");
  expect((await run(config, { resume: true })).run).toMatchObject({ edition: 1, status: "complete" });
  const json = async (...args) => JSON.parse((await cli([...args, "--json"])).stdout);
  expect((await json("plan", "--from", out)).cases).toEqual(header.cases);
  expect((await json("rescore", out)).run.edition).toBe(1);
});
