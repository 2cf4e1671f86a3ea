import { resolve } from "node:path";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { PORT_SLOT } from "../../core/fields.ts";
import { isRecord, mapStrings, valueAt } from "../../core/json.ts";
import { GATEWAY_SLOT } from "../../core/start.ts";
import { SLOTS } from "../../core/tripwires.ts";
import type { Namer } from "../../support/files/validate.ts";

/** `start` turns the gateway on, unless it is `false`. An MCP server has no model to put one before. */
export function withGatewayDefault(input: unknown): unknown {
  if (!isRecord(input)) return input;
  if (input.gateway === false) return { ...input, gateway: undefined };
  const isOn = valueAt(input, ["target", "start"]) && !valueAt(input, ["target", "mcp"]);
  return isOn ? { ...input, gateway: input.gateway ?? {} } : input;
}

/** Checks `start` and the uses of {{port}}, and resolves the folder that the app starts in. */
export function settleStart(config: Config, folder: string, nameOf: Namer): void {
  const { target, gateway, judge, attacker } = config;
  const { start } = target;
  mapStrings({ target: start ? undefined : target, gateway, judge, attacker }, (text, path) => {
    if (/^\w+:\/\/[^/?#]*/.exec(text)?.[0].includes(PORT_SLOT))
      throw new UsageError(
        `${nameOf(path)} has {{port}}, which is filled in only in the target of an app that injectest starts. Write the port, or give the app's command as target.start or after --.`,
      );
  });
  if (!start) return;
  if (!target.http && !target.browser && !target.mcp?.url)
    throw new UsageError(
      `${nameOf(["target", "start"])} starts an app that listens on a port, so it needs target.http, target.browser or target.mcp.url.`,
    );
  if (!gateway && JSON.stringify(start).includes(GATEWAY_SLOT))
    throw new UsageError(`${nameOf(["target", "start"])} has {{gateway}}, but this run has no gateway.`);
  if (!start.cwd?.startsWith(SLOTS.root)) start.cwd = resolve(folder, start.cwd ?? ".");
}
