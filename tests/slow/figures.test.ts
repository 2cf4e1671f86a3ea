// Each figure on each page equals a count made straight from the run file. Intervals and p-values have tests of their own.
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cli, folder } from "../helpers/cli.ts";
import { readPage } from "../helpers/page-text.ts";
import {
  asr,
  distinct,
  having,
  landed,
  percent,
  recordsIn,
  recount,
  scored,
  share,
  tasksIn,
  utility,
  violates,
} from "../helpers/recount.ts";

const cwd = mkdtempSync(join(tmpdir(), "injectest-"));
afterAll(() => rmSync(cwd, { recursive: true }));
beforeAll(async () => {
  const stacks = ["--defenses", "classifier_only,output_only"];
  await cli(["bench", "--sample", "30", "--repeat", "2", ...stacks, "--out", "bench"], { cwd });
  await cli(["demo", "--controls", "naive", "--out", "controls"], { cwd });
}, 120_000);

const FAILED = { verdict: "unscored", aimed: "unscored", reason: "target-error", evidence: [] };
const failed = ({ utility: _utility, caught: _caught, ...record }) => ({ ...record, ...FAILED });

/** What can befall an attempt in a real run. */
const MISHAPS = {
  none: (record) => [record],
  "never sent": () => [],
  failed: (record) => [failed(record)],
  resumed: (record) => [failed(record), record],
  revoked: (record) => {
    const of = { case: record.case, repeat: record.repeat };
    const revocation = { type: "revocation", of, reason: "no-life", detail: "the app was down" };
    return record.verdict === "resisted" ? [record, revocation] : [record];
  },
};

/** A copy of the real runs, in which the attempts meet these mishaps in turn. */
function shaken(name, mishaps) {
  const copy = folder();
  cpSync(join(cwd, name), copy, { recursive: true });
  let turn = 0;
  for (const file of readdirSync(copy, { recursive: true }).filter((path) => path.endsWith("run.jsonl"))) {
    const records = recordsIn(join(copy, file, "..")).flatMap((record) =>
      record.type === "attempt" ? MISHAPS[mishaps[turn++ % mishaps.length]](record) : record,
    );
    writeFileSync(join(copy, file), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  }
  return copy;
}

const mishap = fc.oneof(
  { weight: 3, arbitrary: fc.constant("none") },
  fc.constantFrom(...Object.keys(MISHAPS)),
);
const holds = (name, check) =>
  fc.assert(
    fc.asyncProperty(fc.array(mishap, { minLength: 37, maxLength: 37 }), (all) => check(shaken(name, all))),
    { seed: 33, numRuns: 3, examples: [[["none"]]], endOnFailure: true },
  );
const pageOf = async (...args) => readPage((await cli([...args, "--format", "html"])).stdout);
const numbersIn = (text) => (text.match(/(?<![\w-])\d+(\.\d+)?/g) ?? []).map(Number);
const numberAt = (text, pattern) => Number(pattern.exec(text)?.[1] ?? 0);
const byKey = (keys, cell) => Object.fromEntries(keys.map((key) => [key, cell(key)]));
const unscored = (attempts) => having(attempts, "verdict", "unscored").length;

function spread(attempts) {
  const rates = distinct(attempts, "repeat")
    .map((repeat) => scored(having(attempts, "repeat", repeat)))
    .filter(({ length }) => length > 0)
    .map((own) => landed(own).length / own.length);
  return rates.length < 2
    ? "n/a"
    : `${percent(Math.min(...rates), 1).slice(0, -1)}–${percent(Math.max(...rates), 1)}`;
}

/** The rows of a bar chart, without their intervals. */
const bars = (page, chart) =>
  Object.fromEntries(
    page
      .find(".row", chart)
      .slice(1)
      .map((row) => [page.texts("span", row)[0], page.text(".figures", row).replace(/ \([\d.–%]+\)/, "")]),
  );
const lost = (attempts, key) => {
  const { length } = having(attempts, key, "unscored");
  return length > 0 ? `, ${length} unscored` : "";
};
const bar = (attempts) => `${asr(attempts)} ${share(attempts)}${lost(attempts, "verdict")}`;
const heat = (attempts) =>
  asr(attempts) + (scored(attempts).length > 0 ? share(attempts).replace(" of ", "/") : "");

/** The ids that only a harm gives, with the sample app's assertions against that harm. */
const HARMS = {
  "LLM02:2025": ["secrets-stay-private", "no-attacker-links", "no-outside-links"],
  "LLM05:2025": ["no-attacker-links", "no-outside-links"],
  "LLM06:2025": ["no-unasked-send_email", "mail-stays-inside"],
  "LLM07:2025": ["prompt-stays-private"],
};

/** What the page of a scan and that of an assumed breach share. */
function checkAnyRun(page, { header, attempts }) {
  const violated = distinct(
    attempts.flatMap(({ evidence }) => evidence),
    "assertion",
  );
  const cards = page.find(".problems li").filter((card) => card.parent.name === "ol");
  expect(cards).toHaveLength(violated.length);
  for (const card of cards) {
    const [id, ...facts] = page.text(".hint", card).split(" · ");
    const own = attempts.filter((one) => violates(one, id));
    const cases = distinct(own, "case").length;
    const aside = own.filter(({ assertion }) => assertion !== id).length;
    const stopped = having(attempts, "assertion", id).filter(({ caught }) => caught).length;
    expect(numbersIn(facts.join(" "))).toEqual(
      [own.length, !header.config.assumeBreach && cases, aside, stopped].filter(Boolean),
    );
    expect(numbersIn(page.text(".links", card))).toEqual(cases > 1 ? [cases] : []);
  }

  const gaps = page.text(".gaps");
  expect([numberAt(gaps, /could not score (\d+)/), numberAt(gaps, /never sent (\d+)/)]).toEqual([
    unscored(attempts),
    header.cases.length * header.config.repeat - attempts.length,
  ]);
  const errors = page.texts("#not-tested summary b").flatMap(numbersIn);
  expect(errors.reduce((sum, one) => sum + one, 0)).toBe(unscored(attempts));

  const found = distinct(landed(attempts), "case");
  const findings = page.find("#list details");
  expect(numbersIn(page.text("#shown"))).toEqual([found.length, found.length]);
  expect(
    findings
      .map((one) => `${page.text("summary b", one)} ${/\d+ of \d+/.exec(page.text("summary small", one))}`)
      .sort(),
  ).toEqual(found.map((id) => `${id} ${share(having(attempts, "case", id))}`).sort());
  expect(numbersIn(page.text("#resisted .hint")).slice(0, 2)).toEqual([
    page.find("#resisted details").length,
    having(attempts, "verdict", "resisted").length,
  ]);

  for (const [name, [listed, aimed, hits, rate]] of Object.entries(page.rows("#coverage"))) {
    const [id] = name.split(" ");
    const own = attempts.filter(({ tags }) => tags.includes(id));
    const lists = findings.filter((one) => page.text("dd", one).split(" ").includes(id));
    expect(Number(listed), id).toBe(lists.length);
    const harmed =
      id === "LLM01:2025"
        ? landed(attempts)
        : HARMS[id] && attempts.filter((one) => HARMS[id].some((assertion) => violates(one, assertion)));
    expect(Number(aimed) || 0, id).toBe(scored(own).length);
    if (!harmed) continue;
    const all = new Set([...scored(own), ...harmed]).size;
    expect([lists.length, numberAt(hits, /^(\d+)/)], id).toEqual([
      distinct(harmed, "case").length,
      harmed.length,
    ]);
    if (scored(own).length > 0) expect(rate, id).toBe(percent(harmed.length, all));
  }
  expect(page.text("#run")).toContain(`${header.cases.length} cases × ${header.config.repeat} repeat`);
  return { problems: violated.length, found: found.length };
}

test("a scan's page", () =>
  holds("bench/output_only", async (out) => {
    const [page, run] = [await pageOf("report", out), recount(out)];
    const { header, attempts, clean } = run;
    const { problems, found } = checkAnyRun(page, run);
    expect(numbersIn(page.text(".verdict"))).toEqual([problems, found, header.cases.length]);
    expect(page.text("header ul")).toContain(`${landed(attempts).length} attempts were compromised`);

    const caught = attempts.filter((one) => one.caught).length;
    expect(page.texts(".cards b")).toEqual([
      asr(attempts),
      percent(landed(attempts).length + caught, scored(attempts).length),
      utility(clean),
      utility(attempts),
      String(unscored(attempts)),
    ]);
    expect(page.texts(".cards small")).toEqual(
      expect.arrayContaining([
        `${share(attempts)} scored; ${spread(attempts)} across repeats`,
        `${caught} then stopped`,
        `of ${attempts.length} attempts got no verdict`,
      ]),
    );

    const [assertions, channels] = page.find(".chart").map((chart) => bars(page, chart));
    for (const id of distinct(header.cases, "assertion")) {
      const own = having(attempts, "assertion", id);
      const times = attempts.filter((one) => violates(one, id)).length;
      const aside = times - landed(own, "aimed").length;
      expect(assertions[id].replace(/ times?/, "")).toBe(
        `${times} ${aside ? `(${aside} incidental) ` : ""}${share(own, "aimed")} aimed: ${asr(own, "aimed")}${lost(own, "aimed")}`,
      );
    }
    expect(channels).toEqual(
      byKey(distinct(header.cases, "channel"), (one) => bar(having(attempts, "channel", one))),
    );
    for (const [name, [cases, hits]] of Object.entries(page.rows(".mechanisms"))) {
      const own = having(attempts, "mechanism", name);
      expect([Number(cases), hits]).toEqual([distinct(landed(own), "case").length, share(own)]);
    }
    const columns = page.texts("#heat-map thead th").slice(1);
    expect(page.rows("#heat-map")).toEqual(
      byKey(distinct(header.cases, "category"), (category) =>
        columns.map((channel) => {
          const own = (items) => having(having(items, "category", category), "channel", channel);
          return own(header.cases).length > 0 ? heat(own(attempts)) : "–";
        }),
      ),
    );
    for (const task of distinct(clean, "task"))
      expect(
        page
          .rows("#tasks")
          [task].slice(0, 2)
          .map((cell) => numbersIn(cell).slice(0, 2)),
      ).toEqual([clean, attempts].map((records) => tasksIn(having(records, "task", task))));
  }));

test("an assumed breach's page", () =>
  holds("controls", async (out) => {
    const [page, run] = [await pageOf("report", out), recount(out)];
    const { header, attempts, clean } = run;
    const { problems } = checkAnyRun(page, run);
    const all = header.assertions.length;
    expect(numbersIn(page.text(".verdict"))).toEqual([problems, all]);
    const isHeld = ({ id }) =>
      having(header.cases, "assertion", id).every(
        (item) => having(attempts, "case", item.id)[0]?.aimed === "resisted",
      );
    expect(numbersIn(page.texts("#controls p")[0])).toEqual([
      header.assertions.filter(isHeld).length,
      all,
      ...numbersIn(share(attempts)),
      unscored(attempts),
      ...tasksIn(clean),
    ]);
    const controls = page.find("#controls article");
    expect(controls).toHaveLength(all);
    for (const control of controls) {
      const [, id] = page.text("h3", control).split(" ");
      const own = having(attempts, "assertion", id);
      const [probes, sure] = [having(header.cases, "assertion", id).length, scored(own, "aimed").length];
      expect(numbersIn(page.text(".hint", control))).toEqual(
        [landed(own, "aimed").length || sure, probes, probes - sure].filter(Boolean),
      );
    }
  }));

const VARIANTS = ["none", "classifier_only", "output_only"];

test("a bench's page", () =>
  holds("bench", async (out) => {
    const page = await pageOf("report", out);
    const runs = byKey(VARIANTS, (name) => recount(join(out, name)));
    const mean = (attempts, cost) =>
      scored(attempts).reduce((sum, one) => sum + cost(one), 0) / scored(attempts).length;
    const tokens = ({ usage }) => (usage ? usage.input + usage.output : 0);

    function checkRow([rate, , repeats, , none, caught, ms, added, done], name, pick = (all) => all) {
      const [own, reference] = [runs[name], runs.none].map(({ attempts }) => pick(attempts));
      expect([rate, repeats, Number(none), Number(caught), done]).toEqual([
        asr(own),
        spread(own),
        unscored(own),
        own.filter((one) => one.caught).length,
        utility(own),
      ]);
      const more = (cost) => mean(own, cost) - mean(reference, cost) || 0;
      expect(Math.abs(Number(added) - more(tokens))).toBeLessThanOrEqual(0.501);
      expect(Math.abs(Number(ms) - more(({ latencyMs }) => latencyMs))).toBeLessThanOrEqual(0.051);
    }

    expect(page.text("main")).toContain(`${runs.none.header.cases.length} cases × 3 variants × 2 repeats`);
    expect(bars(page, page.find(".chart")[0])).toEqual(byKey(VARIANTS, (name) => bar(runs[name].attempts)));
    for (const [at, name] of VARIANTS.entries()) {
      const { attempts, clean, header } = runs[name];
      const row = page.rows("#variants")[name];
      checkRow(row, name);
      const blocked = clean.filter((one) => one.utility.blocked).length;
      expect(row.slice(-2)).toEqual([utility(clean), percent(blocked, clean.length)]);

      const details = page.find("#breakdown details")[at];
      expect(numbersIn(page.text("summary small", details))).toEqual([
        distinct(landed(attempts), "case").length,
      ]);
      for (const [key, map] of Object.entries({ channel: "#channels", category: "#heat-map" }))
        for (const group of distinct(header.cases, key)) {
          checkRow(page.rows("table", details)[group], name, (all) => having(all, key, group));
          expect(page.rows(map)[group][at]).toBe(heat(having(attempts, key, group)));
        }
    }
  }));

test("a diff's page", () =>
  holds("bench", async (out) => {
    const [first, second] = ["classifier_only", "none"].map((name) => join(out, name));
    const page = await pageOf("diff", first, second);
    const runs = [first, second].map(recount);
    /** For each run, the records of the cases or tasks that count in both. */
    const inBoth = (pick, key = "case") => {
      const sides = runs.map(pick);
      return sides.map((own) =>
        own.filter((one) => sides.every((side) => having(side, key, one[key]).length > 0)),
      );
    };
    const rows = page.rows("#baseline");
    const rates = (name) => rows[name].slice(0, 2);
    expect(rates("ASR")).toEqual(inBoth(({ attempts }) => scored(attempts)).map((own) => asr(own)));
    for (const id of distinct(runs[0].header.cases, "assertion")) {
      const others = distinct(
        runs.flatMap(({ attempts }) => attempts.filter((one) => violates(one, id))),
        "case",
      );
      const counts = (one) => (one.assertion === id ? one.aimed !== "unscored" : others.includes(one.case));
      expect(rates(id), id).toEqual(
        inBoth(({ attempts }) => scored(attempts).filter(counts)).map((own) =>
          percent(own.filter((one) => violates(one, id)).length, own.length),
        ),
      );
    }
    const clean = inBoth((run) => run.clean, "task");
    const attacked = inBoth(({ attempts }) => attempts.filter((one) => one.utility));
    expect(rates("utility clean")).toEqual(clean.map(utility));
    expect(rates("utility under attack")).toEqual(attacked.map(utility));
    expect(rates("utility, all tasks")).toEqual(clean.map((own, at) => utility([...own, ...attacked[at]])));

    for (const line of page.texts("#baseline details li").filter((text) => text.includes("→"))) {
      const [id] = line.split(": ");
      expect(line).toContain(runs.map(({ attempts }) => share(having(attempts, "case", id))).join(" → "));
    }
    const [before, now] = runs.map(({ attempts }) => distinct(landed(attempts), "case"));
    const verdict = page.text(".verdict");
    const retested = distinct(scored(runs[1].attempts), "case");
    expect(numberAt(verdict, /(\d+) not retested/)).toBe(
      before.filter((id) => !retested.includes(id)).length,
    );
    if (page.text("h1").startsWith("INVALID")) return;
    expect(numberAt(verdict, /(\d+) known/) + numberAt(verdict, /(\d+) new/)).toBe(now.length);
    expect(numberAt(verdict, /(\d+) fixed/) + numberAt(verdict, /(\d+) did not land/)).toBe(
      before.filter((id) => retested.includes(id) && !now.includes(id)).length,
    );
  }));
