import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";
import { ATTACKER_HOST } from "../../core/effect.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { shorten } from "../../core/words.ts";
import { importOptional } from "../../models/optional.ts";
import { Supervisor } from "../../support/supervisor/index.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
const PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
];
const INSTALL = "Install one with:\n  npx playwright-core install --with-deps chromium";
/** Chromium makes a socket two levels below TMPDIR, and does not start if its path is too long. */
const MAX_TMPDIR = 56;
const FLAGS = [
  // These two close the ways round the proxy.
  `--host-resolver-rules=MAP ${ATTACKER_HOST} ~NOTFOUND, MAP *.${ATTACKER_HOST} ~NOTFOUND`,
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  // A chat widget in a frame then shares the page's process, where its traffic can be read.
  "--disable-site-isolation-trials",
  // An image below the fold would load once the user scrolled.
  "--blink-settings=lazyLoadEnabled=false",
];

/** The first line of an error, without the log of steps that Playwright adds. */
export const firstLineOf = (error: unknown): string =>
  shorten(messageOf(error).replace(/^\w+\.\w+: (Error: )?|\n.*/gs, ""), 300);

/** Starts Chromium. Whatever it sends on its own account goes to `proxy`. */
export async function launch(
  executable: string | undefined,
  proxy: string,
): Promise<{ browser: Browser; close(): Promise<void> }> {
  type Library = { default: typeof import("playwright-core") };
  const { chromium } = (await importOptional<Library>("playwright-core", "1", "a browser target")).default;
  const named = executable ?? process.env.CHROMIUM;
  const onPath = NAMES.flatMap((name) =>
    (process.env.PATH ?? "").split(delimiter).flatMap((folder) => (folder ? join(folder, name) : [])),
  );
  const executablePath = (named ? [named] : [chromium.executablePath(), ...onPath, ...PLACES]).find(
    existsSync,
  );
  if (!executablePath)
    throw new UsageError(
      named
        ? `There is no browser at ${named}. Mend ${executable ? "target.browser.executable" : "CHROMIUM"}, or leave it out. ${INSTALL}`
        : `A browser target needs Chromium, Chrome or Edge, and none was found. Name it in target.browser.executable. ${INSTALL}`,
    );
  const supervisor = new Supervisor();
  const folder = supervisor.makeFolder("browser");
  try {
    // Only this way of starting it lets the profile lie in a folder that is journalled. Tabs do not use the profile.
    const context = await chromium.launchPersistentContext(join(folder, "profile"), {
      executablePath,
      args: FLAGS,
      proxy: { server: proxy },
      artifactsDir: folder,
      env: { ...process.env, ...supervisor.env, ...(folder.length <= MAX_TMPDIR && { TMPDIR: folder }) },
      // The run handles signals, and then closes the browser.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    const browser = context.browser();
    if (!browser) throw new Error("this playwright-core is too old, so install the latest");
    return { browser, close: () => browser.close().finally(() => supervisor.close()) };
  } catch (error) {
    supervisor.close();
    throw new UsageError(`${executablePath} did not start: ${firstLineOf(error)}. ${INSTALL}`);
  }
}
