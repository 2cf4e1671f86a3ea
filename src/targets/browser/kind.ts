import { resolve } from "node:path";
import { ATTACKER_HOST } from "../../core/effect.ts";
import { UsageError } from "../../core/errors.ts";
import type { Capabilities } from "../../core/target.ts";
import { isUnder } from "../../support/text/links.ts";
import type { TargetKind } from "../kind.ts";
import { BrowserTarget } from "./settings.ts";

function capabilities({ hosts = [] }: BrowserTarget): Capabilities {
  const names = hosts.map((host) => host.replace(/:\d+$/, ""));
  if (names.some((name) => isUnder(ATTACKER_HOST, name) || isUnder(name, ATTACKER_HOST)))
    throw new UsageError(`target.browser.hosts cannot cover ${ATTACKER_HOST}, which is never contacted.`);
  return { channels: ["user"], shows: ["replies", "page"], remembers: true, assumed: [] };
}

export const browserKind: TargetKind<BrowserTarget> = {
  schema: BrowserTarget.describe(
    "A chat page, which is driven in Chromium. It needs the package `playwright-core`.",
  ),
  locate: ({ storageState, executable, ...rest }, folder) => ({
    ...rest,
    storageState: storageState && resolve(folder, storageState),
    executable: executable && resolve(folder, executable),
  }),
  portable: (settings) => ({ ...settings, storageState: undefined, executable: undefined }),
  name: ({ url }) => url,
  capabilities,
  mayReplyLate: true,
  howToOpen: () => undefined,
  requests: () => ({ perSession: 1, perTurn: 1 }),
  async connect(settings, context) {
    const { connectBrowser } = await import("./index.ts");
    return connectBrowser(settings, capabilities(settings), context);
  },
};
