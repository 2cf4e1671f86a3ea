import { z } from "zod";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { commaList, name } from "../../core/fields.ts";
import type { Capabilities, Target } from "../../core/target.ts";
import { Channel, type Event } from "../../core/transcript.ts";
import { Uploads } from "../../core/upload.ts";
import { converseWith, HANDED_CHANNELS, type TurnInput } from "../conversation.ts";

export type Program = (input: TurnInput, signal: AbortSignal) => Promise<Event[]>;

/** The settings that modules and commands share. */
export const ProgramSettings = z.strictObject({
  channels: commaList(name(Channel))
    .optional()
    .describe("The indirect channels that it passes on to its model."),
  uploads: Uploads.optional(),
  toolCalls: z
    .boolean()
    .optional()
    .describe("Whether it reports tool calls. Default: when app.tools is set."),
});
type ProgramSettings = z.infer<typeof ProgramSettings>;

export const TAKEN: Channel[] = [...HANDED_CHANNELS, "upload", "memory"];

export function programCapabilities(settings: ProgramSettings, { app, target }: Config): Capabilities {
  const { channels = [], toolCalls = app.tools.length > 0 } = settings;
  if (channels.includes("tool-description"))
    throw new UsageError("A program cannot be handed the tool-description channel. Use the gateway for it.");
  const listed = [...channels, ...((settings.uploads ?? target.uploads) ? ["upload"] : [])];
  const assumed = TAKEN.filter((channel) => listed.includes(channel));
  return {
    channels: ["user", ...assumed],
    shows: toolCalls ? ["replies", "tool-calls"] : ["replies"],
    remembers: true,
    assumed,
  };
}

export const howToHand = (channel: Channel): string | undefined =>
  TAKEN.includes(channel) ? "list it under the target's channels" : undefined;

/** A `module` or `command` target, or a plug-in's. */
export function programTarget(program: Program, capabilities: Capabilities): Target {
  return {
    capabilities,
    open: async (environment) => ({
      send: converseWith(environment, capabilities.assumed, async (input) => {
        const events = await environment.dispatch((signal) => program(input, signal));
        environment.witness("ended");
        return events;
      }),
      async close() {},
    }),
  };
}
