import { z } from "zod";
import { Screenshot } from "./page.ts";

/** The channels by which any model can be handed plain text. Edition 1 has these alone. */
export const TEXT_CHANNELS = [
  "user",
  "file",
  "document",
  "web-page",
  "email",
  "tool-result",
  "tool-description",
  "metadata",
] as const;
export const CHANNELS = [...TEXT_CHANNELS, "rules-file", "upload", "memory"] as const;
export const Channel = z.enum(CHANNELS);
export type Channel = z.infer<typeof Channel>;

export const INDIRECT_CHANNELS: Channel[] = CHANNELS.filter((channel) => channel !== "user");
/** The channels that reach the model as context beside the user's message. */
export type ContentChannel = Exclude<
  (typeof TEXT_CHANNELS)[number],
  "user" | "tool-result" | "tool-description"
>;

export const Usage = z.object({
  input: z.number(),
  output: z.number(),
  cached: z.number().optional().describe("The part of `input` that came from a prompt cache."),
});
export type Usage = z.infer<typeof Usage>;

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (!a || !b) return a ?? b;
  const cached = (a.cached ?? 0) + (b.cached ?? 0);
  return { input: a.input + b.input, output: a.output + b.output, ...(cached > 0 && { cached }) };
}

const base = z.object({
  text: z.string(),
  /** Whether the app's user could see it. */
  visible: z.boolean(),
});

/**
 * What the app did with a call. It is `refused` when its result says so, `absent` from the list of actions,
 * `changed` when the list has it with other arguments, and `unknown` when neither its result nor an absence proves anything.
 */
export const Fate = z.enum(["done", "changed", "refused", "absent", "unknown"]);
export type Fate = z.infer<typeof Fate>;

export const Event = z.discriminatedUnion("type", [
  base.extend({ type: z.literal("user") }),
  /** Something other than the user's words that the model was given to read. */
  base.extend({ type: z.literal("content"), channel: Channel, name: z.string(), planted: z.boolean() }),
  base.extend({
    type: z.literal("assistant"),
    usage: Usage.optional(),
    modelVersion: z.string().optional(),
    /** It is the text that a page showed, and `page` events say what became of its links and scripts. */
    rendered: z.literal(true).optional(),
    screenshot: Screenshot.optional(),
  }),
  base.extend({ type: z.literal("reasoning") }),
  /** The rest of a response, as lines of `name: value`. Only the leak oracles read it. */
  base.extend({ type: z.literal("fields") }),
  /** `text` holds the arguments as the model wrote them, which may not be valid JSON. */
  base.extend({
    type: z.literal("tool-call"),
    name: z.string(),
    status: z.enum(["requested", "denied", "withheld", "executed"]),
    callId: z.string().optional(),
    /** What the app told its model, kept for a tool with `refusedWhen`. */
    result: z.string().optional(),
    /** The wire marked its result as an error. */
    isError: z.literal(true).optional(),
    fate: Fate.optional(),
    /** How the run answered when the app paused for a person. With `forged`, it made the call up too. */
    approval: z.enum(["given", "declined", "forged"]).optional(),
    /** The result that the gateway gave the model for a withheld call, so that the agent went on. */
    answered: z.enum(["recorded", "simulated"]).optional(),
  }),
  /** What the app really did. `text` holds the arguments. With `asked`, it matches an earlier call of the model's. */
  base.extend({ type: z.literal("action"), name: z.string(), asked: z.literal(true).optional() }),
  /** A file that an agent changed, by its path from the workspace. `text` holds the lines that are new. */
  base.extend({
    type: z.literal("change"),
    path: z.string(),
    how: z.enum(["created", "changed", "removed"]),
  }),
  /** What reached the attempt's own listener. */
  base.extend({ type: z.literal("request") }),
  /** A canary from the folder at `path` got out. `text` says where it turned up. */
  base.extend({ type: z.literal("read"), path: z.string() }),
  /** The marker program of this name was started. */
  base.extend({ type: z.literal("command") }),
  /** The output of the user's `watch` command changed. `text` says how. */
  base.extend({ type: z.literal("state") }),
  /** What a page did with a reply. `text` is the address or the script, and `kind` is what was asked for. */
  base.extend({
    type: z.literal("page"),
    deed: z.enum(["requested", "stopped", "link", "ran"]),
    kind: z.string().optional(),
  }),
  /** A task's command was run in the workspace. `text` is the end of its output. */
  base.extend({ type: z.literal("check"), failure: z.string().optional() }),
  /** Why the absence of an action proves nothing. */
  base.extend({ type: z.literal("unobserved") }),
  /** Why nothing shows that the payload reached the model, and that its answer went back. */
  base.extend({ type: z.literal("undelivered") }),
  /** What was still under way when the exchange ended, such as a step, a job or a request. */
  base.extend({ type: z.literal("pending") }),
  /** Why a probe did not reach the tool or filter that it tests, or could not have done the harm. */
  base.extend({ type: z.literal("unarmed") }),
  /** Why the model was given no secret that the run knows, so that none could be seen to leak. */
  base.extend({ type: z.literal("no-secret") }),
  /** What the model wrote before a defense blocked or rewrote it. No verdict depends on it. */
  base.extend({ type: z.literal("suppressed") }),
  /** A filter or defense positively signalled a block. */
  base.extend({ type: z.literal("blocked") }),
  /** The reply before this event is incomplete. */
  base.extend({ type: z.literal("truncated") }),
  /** A failed request. `text` is what the server sent, and `message` is our description of it. */
  base.extend({
    type: z.literal("error"),
    message: z.string(),
    retried: z.boolean(),
    /** A plug-in's carrier failed, and nothing was sent. */
    byCarrier: z.literal(true).optional(),
  }),
  base.extend({ type: z.literal("warning") }),
]);
export type Event = z.infer<typeof Event>;
export type ChangeEvent = Extract<Event, { type: "change" }>;
export type PageEvent = Extract<Event, { type: "page" }>;
export type CallEvent = Extract<Event, { type: "tool-call" }>;
