import { ATTACKER_HOST } from "../../core/effect.ts";
import { CallError, UsageError } from "../../core/errors.ts";
import { isUnder } from "../../support/text/links.ts";
import { hostAndPort } from "./blocking-proxy.ts";
import { firstLineOf } from "./launch.ts";
import { SELECTORS } from "./settings.ts";
import { NoMatch, type Site, Tab } from "./tab.ts";

/** A script from one host may name another, which names a third. */
const MAX_LOADS = 4;
/** How long to wait for a greeting that a timer brings. */
const STILL_MS = 1500;
const NEEDED = /^(document|script|stylesheet|fetch|xhr|eventsource|websocket)$/;

async function checkSyntax({ page, site: { settings } }: Tab): Promise<void> {
  for (const key of SELECTORS)
    await page
      .locator(settings[key] ?? "*")
      .count()
      .catch((error) => {
        throw new UsageError(`target.browser.${key} is not a selector: ${firstLineOf(error)}`);
      });
}

async function checkControls(tab: Tab, signal: AbortSignal): Promise<void> {
  const { settings } = tab.site;
  await tab.load(signal, Math.max(STILL_MS, (settings.settle ?? 0) * 1000));
  tab.site.greetings = (await tab.messages()).length;
  // A page may show its button only once there is something to send.
  const { match } = await tab.find("input", signal);
  await match.fill("Hello").catch((error) => {
    if (signal.aborted) throw error;
    throw new UsageError(
      `target.browser.input "${settings.input}" cannot be typed in: ${firstLineOf(error)}`,
    );
  });
  if (settings.send) await tab.find("send", signal);
}

/** Opens the page and sends nothing. It checks the selectors, and learns which hosts the page loads its code from. */
export async function inspectPage(site: Site, timeout: number): Promise<void> {
  for (let loads = 1; ; loads++) {
    const tab = await Tab.create(site);
    const signal = AbortSignal.timeout(timeout * 1000);
    const end = (): void => void setTimeout(() => tab.close(), 500).unref();
    signal.addEventListener("abort", end);
    let problem: unknown;
    try {
      await checkSyntax(tab);
      await checkControls(tab, signal);
    } catch (error) {
      problem = error;
    }
    signal.removeEventListener("abort", end);
    await tab.close();

    const blocked = new Set(tab.proxy.blocked.map(hostAndPort));
    const others = tab.requested.filter(
      ({ url }) => blocked.has(hostAndPort(url)) && !isUnder(url.hostname, ATTACKER_HOST),
    );
    const needed = others.filter(({ kind }) => NEEDED.test(kind));
    for (const { url } of others) site.knownFailures.add(hostAndPort(url));
    if (needed.length > 0 && loads < MAX_LOADS) {
      for (const { url } of needed) site.hosts.add(hostAndPort(url));
      continue;
    }
    if (problem instanceof NoMatch) throw new UsageError(`${problem.message}.`);
    if (problem instanceof UsageError) throw problem;
    if (problem) {
      const why = signal.aborted
        ? `the page was not ready after ${timeout} s; raise --timeout if it is just slow`
        : firstLineOf(problem);
      throw new CallError(`Cannot use ${new URL(site.settings.url).origin}: ${why}.`, { next: "stop" });
    }
    return;
  }
}
