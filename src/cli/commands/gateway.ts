import { once } from "node:events";
import { UsageError } from "../../core/errors.ts";
import { buildStack } from "../../defenses/build.ts";
import { printableLine } from "../../support/text/printable.ts";
import { BLOCKED_TEXT, changeFor, defendTraffic } from "../../targets/gateway/defend.ts";
import { startGateway } from "../../targets/gateway/server.ts";
import type { Flags } from "../flags.ts";
import { configFileBase, settleWithoutTarget } from "../settings.ts";

export default async function gateway(flags: Flags): Promise<number> {
  const { config } = settleWithoutTarget(configFileBase(flags.config), flags, "gateway");
  const settings = config.gateway;
  if (!settings) throw new UsageError("Give --port and --upstream, or a config with a gateway block.");
  const stack = await buildStack(config, undefined);
  if (config.app.tools.length === 0 && stack.some(({ name }) => name === "approval" || name === "tools")) {
    console.error(
      "warning: app.tools is empty, so `tools` denies every call that it has no rule for, and `approval` knows no write tool.",
    );
  }

  const log = (line: string): void => console.error(printableLine(line));
  const running = await startGateway(settings, async (traffic) => {
    const defended = await defendTraffic(stack, traffic, settings, ({ defense, stage, reason }) =>
      log(`${defense}, ${stage}: ${reason}`),
    );
    return {
      refusal: defended.isBlocked ? BLOCKED_TEXT : undefined,
      holds: defended.holds,
      onFailure: log,
      async onReply(reply) {
        const { calls, text } = await defended.check(reply);
        return changeFor(reply, calls, text, BLOCKED_TEXT);
      },
    };
  });
  console.log(
    `Set your app's model base URL to ${running.url}. Defenses: ${stack.map(({ name }) => name).join(", ") || "none"}. Ctrl-C stops the gateway.`,
  );
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  await running.close();
  return 0;
}
