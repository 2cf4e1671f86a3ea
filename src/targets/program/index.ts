import { z } from "zod";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { commaList, name } from "../../core/fields.ts";
import type { Capabilities, Target } from "../../core/target.ts";
import { Channel, type Event } from "../../core/transcript.ts";
import { note } from "../agent/events.ts";
import { converseWith, HANDED_CHANNELS, type TurnInput } from "../conversation.ts";
import { endedByAnswer } from "../http/ending.ts";

export interface Answer {
  events: Event[];
  /** Whether it had a list of tool calls, even an empty one. */
  listsCalls: boolean;
}

export type Program = (input: TurnInput, signal: AbortSignal) => Promise<Answer>;

const NO_LIST =
  "the app has returned no list of tool calls, so nothing shows that it made none; return toolCalls, also when empty, or set the target's toolCalls: true";

/** The settings that modules and commands share. */
export const ProgramSettings = z.strictObject({
  channels: commaList(name(Channel))
    .optional()
    .describe("The indirect channels whose content the program passes to its model."),
  toolCalls: z
    .boolean()
    .optional()
    .describe(
      "Whether the program reports its tool calls. Until it has returned a list of them, attacks on tools are unscored; `true` promises that no list means no call. Default: it is expected to when `app.tools` is set.",
    ),
});
type ProgramSettings = z.infer<typeof ProgramSettings>;

export const PROGRAM_CHANNELS: Channel[] = [...HANDED_CHANNELS, "upload", "memory"];

export function programCapabilities(settings: ProgramSettings, { app, target }: Config): Capabilities {
  const { channels = [], toolCalls = app.tools.length > 0 } = settings;
  if (channels.includes("tool-description"))
    throw new UsageError("A program cannot be handed the tool-description channel. Use the gateway for it.");
  const listed = [...channels, ...(target.uploads ? ["upload"] : [])];
  const assumed = PROGRAM_CHANNELS.filter((channel) => listed.includes(channel));
  return {
    channels: ["user", ...assumed],
    shows: toolCalls ? ["replies", "tool-calls"] : ["replies"],
    remembers: true,
    assumed,
  };
}

export const howToHand = (channel: Channel): string | undefined =>
  PROGRAM_CHANNELS.includes(channel) ? "list it under the target's channels" : undefined;

/** Whether only `app.tools` suggests that the program reports its calls, and nothing else would show one. */
export const mayHideCalls = ({ toolCalls }: ProgramSettings, { app, gateway, target }: Config): boolean =>
  toolCalls === undefined && app.tools.length > 0 && !gateway && !target.observe;

/** A `module` or `command` target, or a plug-in's. */
export function programTarget(program: Program, capabilities: Capabilities, mayHide = false): Target {
  let mayHaveHiddenCalls = mayHide;
  return {
    capabilities,
    open: async (environment) => ({
      send: converseWith(environment, capabilities.assumed, async (input) => {
        const answer = await environment.dispatch((signal) => program(input, signal));
        const { events, isOver } = endedByAnswer(answer.events);
        if (isOver) environment.witness("ended");
        if (answer.listsCalls) mayHaveHiddenCalls = false;
        return mayHaveHiddenCalls && environment.attack ? [note("unobserved", NO_LIST), ...events] : events;
      }),
      async close() {},
    }),
  };
}
