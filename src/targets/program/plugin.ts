import type { Config } from "../../core/config.ts";
import { orText } from "../../core/fields.ts";
import { entryNamed, PluginUse, pluginsOf } from "../../core/plugin.ts";
import type { Capabilities } from "../../core/target.ts";
import { awaitInTime, inTime } from "../../support/in-time.ts";
import type { TargetKind } from "../kind.ts";
import { contain } from "./contain.ts";
import { PROGRAM_CHANNELS, programCapabilities, programTarget } from "./index.ts";
import { asProgram } from "./module.ts";

interface Link {
  send(turn: unknown): unknown;
  close?(): unknown;
}

function prepare(
  { use, options }: PluginUse,
  config: Config,
): { capabilities: Capabilities; connect(): unknown } {
  const { channels, showsToolCalls, withOptions } = entryNamed("target", use, pluginsOf(config).targets);
  const capabilities = programCapabilities({ channels, toolCalls: showsToolCalls }, config);
  return { capabilities, ...withOptions(options) };
}

/** Stands in the table for the targets of all plug-ins. */
export const pluginKind: TargetKind<PluginUse> = {
  schema: orText("use", PluginUse).describe("A target from one of your `plugins`."),
  locate: (settings) => settings,
  portable: (settings) => settings,
  name: ({ use }) => use,
  capabilities: (settings, config) => prepare(settings, config).capabilities,
  whyNoCalls: "this target does not show tool calls; its plug-in must set showsToolCalls, or use the gateway",
  howToOpen: (channel) =>
    PROGRAM_CHANNELS.includes(channel)
      ? "have the plug-in's target pass it on, and list it under channels"
      : undefined,
  async connect(settings, { config }) {
    const { capabilities, connect } = prepare(settings, config);
    const { timeout } = config;
    async function open(): Promise<Link> {
      const link = (await inTime(connect, timeout)) as Partial<Link> | undefined;
      if (typeof link?.send !== "function") throw new Error("connect must return { send, close? }");
      return link as Link;
    }

    // It connects within the first request, so that a failure is the preflight's, under the usual deadline.
    let opening: Promise<Link> | undefined;
    let opened: Link | undefined;
    async function send(turn: unknown): Promise<unknown> {
      opening ??= open();
      const link = await opening;
      opened = link;
      return inTime(() => link.send(turn), timeout);
    }

    const container = contain();
    container.loaded();
    async function close(): Promise<void> {
      // The verdicts are in, and a failure to tidy up changes none.
      await container.run(() => awaitInTime(() => opened?.close?.(), timeout)).catch(() => {});
      container.close();
    }
    const program = asProgram(send, container, `the target ${settings.use}`);
    return { target: { ...programTarget(program, capabilities), close }, crashed: container.crashed };
  },
};
