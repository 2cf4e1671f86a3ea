import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launch } from "../helpers/browser.ts";
import { cli, folder } from "../helpers/cli.ts";
import { HOSTILE, hostileRun } from "../helpers/hostile.ts";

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
  expect(await page.locator("summary").allInnerTexts()).toEqual([expect.stringContaining("/a1/")]);
});

test("it fits a phone, follows the dark theme, prints open, and reads without scripts", async () => {
  const { page } = await hostilePage(0, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  await page.evaluate("dispatchEvent(new Event('beforeprint'))");
  expect(await page.locator("details[open]").count()).toBe(HOSTILE.length);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  expect(await background()).toBe("rgb(20, 23, 27)");
  await page.emulateMedia({ media: "print" });
  expect(await background()).toBe("rgb(255, 255, 255)");
  const plain = await hostilePage(0, { javaScriptEnabled: false });
  expect(await plain.page.locator("summary").count()).toBe(HOSTILE.length);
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
  const { page, trouble } = await open(join(cwd, "out/report.html"), {
    viewport: { width: 360, height: 700 },
  });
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
