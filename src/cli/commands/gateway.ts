import { once } from "node:events";
import type { Config } from "../../core/config.ts";
import type { GatewayConfig, McpConfig } from "../../core/connection.ts";
import { UsageError } from "../../core/errors.ts";
import { modeOf } from "../../core/mode.ts";
import { buildStack } from "../../defenses/build.ts";
import { describeIntervention } from "../../defenses/guard.ts";
import { keepOffTerminal } from "../../support/redact.ts";
import { printableLine } from "../../support/text/printable.ts";
import { BLOCKED_TEXT, changeFor, defendTraffic } from "../../targets/gateway/defend.ts";
import { startGateway } from "../../targets/gateway/server.ts";
import type { Flags } from "../flags.ts";
import { configFileBase, configWithoutTarget } from "../settings.ts";

const log = (line: string): void => console.error(printableLine(line));

interface Running {
  /** What the user must do to use it. */
  advice: string;
  close(): Promise<void>;
}

async function startModelGateway(config: Config, settings: GatewayConfig): Promise<Running> {
  const stack = await buildStack(config, undefined);
  if (config.app.tools.length === 0 && stack.some(({ name }) => name === "approval" || name === "tools")) {
    console.error(
      "warning: app.tools is empty, so `tools` denies every call that it has no rule for, and `approval` knows no write tool.",
    );
  }

  const running = await startGateway(settings, async (traffic) => {
    const defended = await defendTraffic(stack, traffic, settings, (event) =>
      log(describeIntervention(event)),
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
  keepOffTerminal(() => [...running.credentials]);
  return {
    advice: `Set your app's model base URL to ${running.url}. Defenses: ${stack.map(({ name }) => name).join(", ") || "none"}.`,
    close: running.close,
  };
}

/** With no stack it passes everything, so that an app which connects at start-up can start before a run. */
async function startMcpProxy(settings: McpConfig, defending: Config | undefined): Promise<Running> {
  const { startProxy } = await import("../../targets/mcp/proxy.ts");
  const { DefendedProxy } = await import("../../targets/mcp/defend/index.ts");
  const defended = defending && new DefendedProxy(defending, (event) => log(describeIntervention(event)));
  // A mistake in the stack is found before any server is started.
  await defended?.stack();
  const { servers, urlOf, close } = await startProxy(
    settings,
    defended ?? { handle: (_request, forward) => forward() },
  );
  for (const server of servers) server.on("died", log);
  const advice = `Point your app's MCP client at ${servers.map(urlOf).join(" and ")}.`;
  if (!defended) return { advice: `${advice} Every call there really runs.`, close };

  defended.add(servers);
  const stack = await defended.stack();
  const list = (items: { name: string }[]): string => items.map(({ name }) => name).join(", ") || "none";
  const idle = stack.filter(({ input, toolCall }) => !input && !toolCall);
  if (idle.length > 0) log(`warning: the MCP proxy sees no replies, so it cannot run ${list(idle)}.`);
  log(
    `These tools count as writing: ${list(defended.tools.filter(({ writes }) => writes))}. app.tools can correct that.`,
  );
  return { advice: `${advice} Defenses: ${list(stack.filter((one) => !idle.includes(one)))}.`, close };
}

export default async function gateway(flags: Flags): Promise<number> {
  if (flags.stdio !== undefined) {
    await (await import("../../targets/mcp/shim.ts")).serveShim(String(flags.stdio));
    return 0;
  }
  const { config } = await configWithoutTarget(configFileBase(flags.config), flags, "gateway");
  const settings = config.gateway;
  if (!settings) throw new UsageError("Give --port and --upstream, or a config with a gateway block.");
  const { hasModelGateway } = modeOf(config);
  // The model gateway also sees the user's words, so the stack runs there when there is one.
  const defendsMcp = !hasModelGateway && (config.defenses ?? "none") !== "none";

  const running: Running[] = [];
  try {
    if (hasModelGateway) running.push(await startModelGateway(config, settings));
    if (settings.mcp) running.push(await startMcpProxy(settings.mcp, defendsMcp ? config : undefined));
    console.log(`${running.map(({ advice }) => advice).join(" ")} Ctrl-C stops the gateway.`);
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    await Promise.all(running.map((one) => one.close()));
  }
  return 0;
}
