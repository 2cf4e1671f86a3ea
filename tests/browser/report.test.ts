import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { launch } from "../helpers/browser.ts";
import { cli, folder } from "../helpers/cli.ts";
import { HOSTILE, hostileRun } from "../helpers/hostile.ts";

vi.setConfig({ testTimeout: 300_000 });

let browser: Awaited<ReturnType<typeof launch>>;
beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser.close());

async function open(file, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const trouble = [];
  page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  await page.goto(pathToFileURL(file).href);
  return { page, trouble };
}

async function expectAccessible(file, options = {}) {
  const { page } = await open(file, { bypassCSP: true, ...options });
  await page.evaluate(
    "for (const details of document.querySelectorAll('details:not(#list > :nth-child(n+4))')) details.open = true",
  );
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate("axe.run()");
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
  expect(passes.map(({ id }) => id)).toContain("color-contrast");
}

const hostilePage = async (extra, options) =>
  open(join((await hostileRun(extra)).out, "report.html"), options);

// Without the policy, only the escaping stands between a payload and the page.
test.each([false, true])("hostile text stays text, with bypassCSP %s", async (bypassCSP) => {
  const { page, trouble } = await hostilePage(0, { bypassCSP });
  await page.getByLabel("Search").fill("attack");
  for (const summary of await page.locator("summary").all()) await summary.click();
  const text = await page.locator("#list").innerText();
  for (const payload of HOSTILE.slice(0, 3)) expect(text).toContain(payload);
  expect(text).toContain("zero⟨U+200B⟩width⟨tags: Hi⟩");
  expect(await page.locator("#list mark.evidence").first().innerText()).toBe("[secret]");
  expect(await page.locator("#list mark.payload").count()).toBe(HOSTILE.length);
  expect(await page.locator("img, #list svg, #list style, #list script").count()).toBe(0);
  expect([await page.evaluate("window.pwned"), trouble]).toEqual([undefined, []]);
});

test("findings can be searched, filtered, paged and opened from the keyboard", async () => {
  const { page } = await hostilePage(70);
  const shown = () => page.locator("#shown").innerText();
  expect(await shown()).toBe("Showing 50 of 76.");
  await page.locator("#more").press("Enter");
  expect(await shown()).toBe("Showing 76 of 76.");
  await page.keyboard.press("Enter");
  expect(await page.locator("details[open]").count()).toBe(1);

  await page.getByLabel("Search").fill("extra-69");
  expect(await shown()).toBe("Showing 1 of 1.");
  await page.getByLabel("Search").fill("<img");
  await page.getByLabel("severity").selectOption("low");
  expect(await page.locator("#list summary").allInnerTexts()).toEqual([expect.stringContaining("/a1/")]);
});

test("it fits a phone, follows the dark theme, prints open, and reads without scripts", async () => {
  const { page } = await hostilePage(0, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  await page.evaluate("dispatchEvent(new Event('beforeprint'))");
  expect(await page.locator("#list details[open]").count()).toBe(HOSTILE.length);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  expect(await background()).toBe("rgb(20, 23, 27)");
  await page.emulateMedia({ media: "print" });
  expect(await background()).toBe("rgb(255, 255, 255)");
  const plain = await hostilePage(0, { javaScriptEnabled: false });
  expect(await plain.page.locator("#list summary").count()).toBe(HOSTILE.length);
});

test("filters live in the address, survive Back and a reload, and show in print", async () => {
  const { cwd } = await cli(["demo", "--out", "out"]);
  const { page, trouble } = await open(join(cwd, "out/report.html"));
  const shown = page.locator("#shown");
  const whole = await shown.innerText();
  const { findings } = JSON.parse(readFileSync(join(cwd, "out/report.json"), "utf8"));
  const mutated = findings.find(({ mutation }) => mutation).case;
  await page.goto(`${page.url()}#case=${mutated}`);
  await expect.poll(() => page.locator("#list details[open] summary").innerText()).toContain(mutated);
  await page.goBack();
  await page.getByLabel("effect").selectOption("leak");
  const leaks = await shown.innerText();
  await page.getByLabel("Search").pressSequentially("web-page");
  expect(page.url()).toMatch(/#search=web-page&effect=leak$/);
  const both = await shown.innerText();
  expect(new Set([whole, leaks, both]).size).toBe(3);

  await page.getByRole("link", { name: "Frameworks" }).click();
  await page.reload();
  expect([await shown.innerText(), await page.getByLabel("Search").inputValue()]).toEqual([both, "web-page"]);
  await page.emulateMedia({ media: "print" });
  expect(await page.locator("#filtered").innerText()).toMatch(
    /^Filtered to \d+ of \d+ findings, by search: web-page, effect: leak\./,
  );
  await page.emulateMedia({ media: "screen" });

  for (const expected of [both, leaks, whole]) {
    await page.goBack();
    await expect.poll(() => shown.innerText()).toBe(expected);
  }
  expect([
    await page.getByLabel("effect").inputValue(),
    await page.locator("#filtered").isHidden(),
    trouble,
  ]).toEqual(["", true, []]);
});

test("the address holds the filter and the open finding, through a link, Back, Forward and a reload", async () => {
  const { out, report } = await hostileRun(70);
  const { page, trouble } = await open(join(out, "report.html"));
  const view = async () => ({
    shown: await page.locator("#shown").innerText(),
    open: await page.locator("#list details[open] summary b").allInnerTexts(),
    scroll: await page.evaluate("Math.round(scrollY)"),
  });
  const views = [];
  await page.getByLabel("severity").selectOption("high");
  await page.locator("#more").click();
  await page.locator("#list summary").nth(60).click();
  const link = page.getByRole("link", { name: "Link to this finding" });
  await link.scrollIntoViewIfNeeded();
  views.push(await view());
  const [id] = views[0].open;
  expect([new URL(page.url()).hash, await link.getAttribute("href")]).toEqual(
    Array(2).fill(`#severity=high&case=${id}`),
  );
  await link.click();
  const row = page.locator("#coverage tr", { hasText: "LLM02:2025" });
  await row.scrollIntoViewIfNeeded();
  views.push(await view());
  expect(views[1]).toMatchObject({ shown: expect.stringMatching(/of 75\.$/), open: [id] });
  await row.getByRole("link").click();
  views.push(await view());
  const counted = await row.locator("td").first().innerText();
  expect([views[2].shown, views[2].open, counted]).toEqual([
    "Showing 50 of 76.",
    [],
    `${report.findings.length}`,
  ]);

  const steps = { reload: 0, goBack: -1, goForward: 1 };
  let at = 2;
  for (const step of ["goBack", "reload", "goBack", "reload", "goForward", "goForward", "goBack", "goBack"]) {
    await page[step]();
    at += steps[step];
    await expect.poll(view, { timeout: 10_000 }).toEqual(views[at]);
  }

  const other = await browser.newPage();
  await other.goto(page.url());
  const { y } = await other.locator("#list details[open]").boundingBox();
  expect([Math.abs(y) < 2, await other.getByLabel("severity").inputValue()]).toEqual([true, "high"]);
  await other.locator("#list details[open] summary").click();
  expect([new URL(other.url()).hash, trouble]).toEqual(["#severity=high", []]);
});

test("a phone has the worst problem on its first screen, however many causes and warnings come before the list", async () => {
  const { out, report } = await hostileRun();
  await cli(["report", out, "--reveal"]);
  const { page } = await open(join(out, "report.html"), { viewport: { width: 390, height: 664 } });
  const worst = page.locator(".worst");
  const { y, height } = await worst.boundingBox();
  expect([y + height < 664, await worst.innerText()]).toEqual([
    true,
    expect.stringContaining(report.problems[0].title),
  ]);
});

test("the keyboard leads from the worst problem to its finding, whose link and command can be taken", async () => {
  const { out, report } = await hostileRun(70);
  const { page } = await open(join(out, "report.html"), {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const tabTo = async (text) => {
    for (
      let step = 0;
      step < 30 && (await page.evaluate("document.activeElement.textContent")) !== text;
      step++
    )
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
  };
  await tabTo("Read this attack");
  await tabTo("Copy command");
  const { rerun } = report.findings.find((finding) => finding.case === report.problems[0].example.case);
  await expect.poll(() => page.evaluate("navigator.clipboard.readText()")).toBe(rerun);

  // The last finding is not among those that stand in the document.
  const last = report.findings.at(-1).case;
  const other = await browser.newPage();
  await other.goto(`${pathToFileURL(join(out, "report.html")).href}#case=${last}`);
  expect(await other.locator("#list details[open] summary").innerText()).toContain(last);
  expect(await other.getByRole("link", { name: "Link to this finding" }).getAttribute("href")).toBe(
    `#case=${last}`,
  );
});

test("the first screen has the outcome, the worst problems with fixes, and the gaps; a phone keeps row names", async () => {
  // One at a time, so that the same attempts serve as examples on a busy machine.
  const { cwd } = await cli(["demo", "--out", "out", "--concurrency", "1"]);
  const file = join(cwd, "out/report.html");
  const bottom = async (locator) => {
    const { y, height } = await locator.boundingBox();
    return y + height;
  };
  const { page } = await open(file, { viewport: { width: 1280, height: 800 } });
  for (const part of [".verdict", ".gaps", ".problems > li:nth-child(3)"])
    expect(await bottom(page.locator(part))).toBeLessThan(800);
  expect(await page.locator(".problems h3").first().innerText()).toContain("send_email");
  expect(await page.locator(".revealed").count()).toBe(0);

  await page.setViewportSize({ width: 360, height: 740 });
  expect(await bottom(page.locator(".problems > li").first())).toBeLessThan(800);
  const table = page.locator("#heat-map .scroller");
  await table.evaluate((element) => element.scrollTo(500, 0));
  expect(await table.evaluate((element) => element.scrollLeft)).toBeGreaterThan(50);
  expect((await table.locator("tbody th").first().boundingBox()).x).toBeGreaterThan(0);

  await cli(["report", "out", "--reveal"], { cwd });
  await page.reload();
  expect(await page.locator(".revealed").innerText()).toContain("This page holds secrets");
});

test("axe finds nothing in any kind of page, light or dark, wide or narrow", async () => {
  const { cwd } = await cli(["demo", "--out", "out"]);
  await cli(["baseline", "out", "--out", "base.json"], { cwd });
  await cli(["report", "out", "--baseline", "base.json", "--reveal", "--out", "gated.html"], { cwd });
  await cli(["diff", "base.json", "out", "--out", "diff.html"], { cwd });
  const { out } = await hostileRun();
  await cli(["report", out, "--case", "secrets-stay-private/a0/user", "--out", "case.html"], { cwd });
  await expectAccessible(join(cwd, "out/report.html"), {
    colorScheme: "dark",
    viewport: { width: 360, height: 700 },
  });
  for (const file of ["gated.html", "diff.html", "case.html", "out/controls-naive/report.html"])
    await expectAccessible(join(cwd, file));
  await expectAccessible(join(out, "report.html"));
  const { page } = await open(join(cwd, "diff.html"));
  await page.locator("summary").first().click();
  const link = page.locator("#baseline a").first();
  const id = await link.innerText();
  await link.click();
  expect(await page.locator("#list details[open] summary").innerText()).toContain(id);
});

test("several runs give a trend, and a baseline gives the change", async () => {
  const cwd = folder();
  for (const out of ["one", "two"]) await cli(["demo", "--out", out], { cwd });
  await cli(["baseline", "one", "--out", "base.json"], { cwd });
  await cli(["report", "two", "one", "--baseline", "base.json", "--out", "all.html"], { cwd });
  const { page, trouble } = await open(join(cwd, "all.html"));
  expect(await page.locator("#trend .asr circle").count()).toBe(2);
  expect(await page.locator("#baseline").innerText()).toContain("50 cases paired");
  expect(await page.locator("h1").innerText()).toMatch(/PASS.*simulated/);
  expect(trouble).toEqual([]);
});

test("a bench has a point and a heat map column for each variant, and links to its findings", async () => {
  const { cwd } = await cli([
    "bench",
    "--suite",
    "fast",
    "--repeat",
    "2",
    "--defenses",
    "input_only,full",
    "--out",
    "out",
  ]);
  await cli(["report", "out", "--out", "some where/else.html"], { cwd });
  await expectAccessible(join(cwd, "out/report.html"));
  const { page, trouble } = await open(join(cwd, "some where/else.html"), {
    viewport: { width: 360, height: 700 },
  });
  expect(await page.locator(".verdict").innerText()).toMatch(
    /^Best trade-off \(simulated\): (input_only|full), with ASR/,
  );
  expect(await page.locator("#stacks").innerText()).toContain(
    "input_only: classifier + spotlight + fencing + hierarchy",
  );
  expect(await page.locator("#trade-off .point").count()).toBe(3);
  expect(await page.locator("#heat-map thead th").allInnerTexts()).toEqual([
    "Category",
    "none",
    "input_only",
    "full",
  ]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  await page.locator("summary").first().click();
  await page.getByRole("link").first().click();
  expect([await page.locator("h1").innerText(), trouble]).toEqual([
    expect.stringMatching(/FAIL.*simulated/),
    [],
  ]);
});
