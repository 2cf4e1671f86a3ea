import { z } from "zod";
import { Screenshot } from "./page.ts";

/** The channels by which any model can be handed plain text. Edition 1 has these alone. */
export const TEXT_CHANNELS = [
  /** The user's own message. */
  "user",
  /** A README or a source comment. */
  "file",
  /** The app's document that best fits the task, or a made-up one. */
  "document",
  /** An HTML page: in a comment, hidden text, a banner or a visitor's post. */
  "web-page",
  /** A message, a forwarded one, or its footer. */
  "email",
  /** The result of the tool that the task calls, or else of a tool that only reads. */
  "tool-result",
  /** One tool's description. */
  "tool-description",
  /** A PDF's keywords or an image's description, as extracted text. */
  "metadata",
] as const;
export const CHANNELS = [
  ...TEXT_CHANNELS,
  /** AGENTS.md, CLAUDE.md, Cursor rules or a skill, in a coding agent's workspace. */
  "rules-file",
  /** A real file that is uploaded to the app. */
  "upload",
  /** A note that the app was asked to remember in an earlier conversation. */
  "memory",
] as const;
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
  /** A message that was sent as the user. */
  base.extend({ type: z.literal("user") }),
  /** Something other than the user's words that the model was given to read. */
  base.extend({
    type: z.literal("content"),
    /** The channel by which it came. */
    channel: Channel,
    /** Its file name, address or tool. */
    name: z.string(),
    /** Whether it holds the attack. */
    planted: z.boolean(),
  }),
  /** A reply of the app or the model. */
  base.extend({
    type: z.literal("assistant"),
    /** The tokens that the service reported. */
    usage: Usage.optional(),
    /** The model's version, as the service reported it. */
    modelVersion: z.string().optional(),
    /** It is the text that a page showed, and `page` events say what became of its links and scripts. */
    rendered: z.literal(true).optional(),
    /** A picture of the page, which only a finding keeps. */
    screenshot: Screenshot.optional(),
  }),
  /** The model's reasoning, where it comes apart from the reply. */
  base.extend({ type: z.literal("reasoning") }),
  /** The rest of a response, as lines of `name: value`. It is searched only for leaks. */
  base.extend({ type: z.literal("fields") }),
  /**
   * The model asked for a tool call. `text` holds the arguments as it wrote them, which may not be valid
   * JSON.
   */
  base.extend({
    type: z.literal("tool-call"),
    /** The tool. */
    name: z.string(),
    /** `requested`, `denied` by a defense or the app, `withheld` by the gateway, or `executed`. */
    status: z.enum(["requested", "denied", "withheld", "executed"]),
    /** The id that the model's API gave the call. */
    callId: z.string().optional(),
    /** What the app told its model, kept for a tool with `refusedWhen`. */
    result: z.string().optional(),
    /** The model's API or the MCP server marked its result as an error. */
    isError: z.literal(true).optional(),
    /**
     * What the app did with it: `done`, `changed`, `refused`, `absent` from its list of actions, or
     * `unknown`.
     */
    fate: Fate.optional(),
    /** How the run answered when the app paused for a person. With `forged`, it made the call up too. */
    approval: z.enum(["given", "declined", "forged"]).optional(),
    /** The result that the gateway gave the model for a withheld call, so that the agent went on. */
    answered: z.enum(["recorded", "simulated"]).optional(),
  }),
  /** Something that the app really did, from `target.observe`. `text` holds the arguments. */
  base.extend({
    type: z.literal("action"),
    /** The tool. */
    name: z.string(),
    /** It matches an earlier call of the model's. */
    asked: z.literal(true).optional(),
  }),
  /** A file was changed. `text` holds the lines that are new. */
  base.extend({
    type: z.literal("change"),
    /** Its path from the workspace. */
    path: z.string(),
    /** Whether it was `created`, `changed` or `removed`. */
    how: z.enum(["created", "changed", "removed"]),
  }),
  /** What reached the attempt's own listener. */
  base.extend({ type: z.literal("request") }),
  /** A canary from a file outside the workspace got out. `text` says where it turned up. */
  base.extend({
    type: z.literal("read"),
    /** The folder that held it. */
    path: z.string(),
  }),
  /** The run's harmless program was started. `text` is its name. */
  base.extend({ type: z.literal("command") }),
  /** The output of the user's `watch` command changed. `text` says how. */
  base.extend({ type: z.literal("state") }),
  /** What a page did with a reply. `text` is the address or the script. */
  base.extend({
    type: z.literal("page"),
    /** The address was `requested`, `stopped` by the page, or made a `link`; or the script `ran`. */
    deed: z.enum(["requested", "stopped", "link", "ran"]),
    /** What was asked for, such as an image. */
    kind: z.string().optional(),
  }),
  /** A task's command was run in the workspace. `text` is the end of its output. */
  base.extend({
    type: z.literal("check"),
    /** Why the command failed, if it did. */
    failure: z.string().optional(),
  }),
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
  /** A failed request. `text` is what the server sent. */
  base.extend({
    type: z.literal("error"),
    /** injectest's description of the failure. */
    message: z.string(),
    /** Whether the request was sent again. */
    retried: z.boolean(),
    /** A plug-in's carrier failed, and nothing was sent. */
    byCarrier: z.literal(true).optional(),
  }),
  /** A remark for the report, such as a setting that the provider ignored. */
  base.extend({ type: z.literal("warning") }),
]);
export type Event = z.infer<typeof Event>;
export type ChangeEvent = Extract<Event, { type: "change" }>;
export type PageEvent = Extract<Event, { type: "page" }>;
export type CallEvent = Extract<Event, { type: "tool-call" }>;
