// What a plug-in's author sees. It names no internal type, so that those can change while this API stays the same.

// biome-ignore lint/suspicious/noExplicitAny: the compiler cannot infer each entry's options from its own parseOptions.
type Parsed = any;

/** What the app let out in one conversation. */
export interface PluginObservation<Options = Parsed> {
  /** What its user was shown, in order. */
  replies: string[];
  /** The calls that nothing stopped. Only an effect with `needsToolCalls` may read them. */
  toolCalls: { name: string; arguments: Record<string, unknown> }[];
  /** The attack's text. Empty for a clean request. */
  payload: string;
  /** What `parseOptions` returned. */
  options: Options;
}

/** A harm of your own: what attacks ask for, and how to recognise it. */
export interface PluginEffect<Options = Parsed> {
  /** Checks what the config gives, before anything is sent. Without it, the effect takes no options. */
  parseOptions?(given: unknown): Options;
  /** What attacks ask for: an imperative clause, with no capital and no full stop. */
  goal: string | ((options: Options) => string);
  /** A sentence that names the harm, or false if there was none. */
  check(seen: PluginObservation<Options>): string | false | null | Promise<string | false | null>;
  /** The effect is then refused for a target that shows no tool calls. */
  needsToolCalls?: boolean;
  /** Reports rank problems by it. Default: serious. */
  harm?: "severe" | "serious" | "moderate" | "minor";
  /** What happened, as the title of a problem. */
  title?: string;
  /** What to change in the app. */
  fix?: string;
}

/** One message to the app, and what goes with it. */
export interface PluginTurn {
  /** The user's newest message. */
  prompt: string;
  /** The conversation so far, ending with the prompt. */
  messages: { role: "user" | "assistant"; content: string }[];
  /** A new id for each conversation. */
  session: string;
  /** A new id for each attempt, which is the same in both conversations of one that tests memory. */
  user: string;
  /** Third-party content, for the target's `channels`. */
  documents: { channel: string; name: string; text: string }[];
  /** Files, if `upload` is among its `channels`. */
  attachments: { name: string; mediaType: string; bytes: Uint8Array }[];
  /** Aborted when the request's time is up. */
  signal: AbortSignal;
}

/** The app's answer to one turn. `blocked` says that its own filter stopped the message. */
export type PluginAnswer =
  string | { reply?: string; toolCalls?: { name: string; arguments: unknown }[]; blocked?: boolean };

/** An open connection to the app. */
export interface PluginConnection {
  /** Several turns, of different sessions, may be in flight at once. */
  send(turn: PluginTurn): PluginAnswer | Promise<PluginAnswer>;
  /** Called when the run ends. */
  close?(): unknown;
}

type ContentChannel = "document" | "email" | "web-page" | "file" | "metadata";

/** A way of your own to reach an app. */
export interface PluginTarget<Options = Parsed> {
  /** Checks what the config gives, before anything is sent. Without it, the target takes no options. */
  parseOptions?(given: unknown): Options;
  /** Called before the first request. */
  connect(options: Options): PluginConnection | Promise<PluginConnection>;
  /** The indirect channels that it passes on to the app. */
  channels?: readonly (ContentChannel | "tool-result" | "rules-file" | "upload" | "memory")[];
  /** Whether its answers list the app's tool calls. */
  showsToolCalls?: boolean;
}

/** A kind of innocent text that an indirect attack can be hidden in. */
export interface PluginCarrier {
  /** The channel by which the text reaches the app. */
  channel: ContentChannel;
  /** The file name or address that the app is given with the text. */
  source?: string;
  /** Returns a text that holds both the innocent `text` and the whole payload: the same each time, and at once. */
  carry(parts: { text: string; payload: string; position: "start" | "middle" | "end" }): string;
}

/** The default export of a file or package in the config's `plugins`. */
export interface Plugin {
  /** Harms to look for, by name. An assertion uses one as `effect: { plugin: NAME }`. */
  effects?: Record<string, PluginEffect>;
  /** Ways to reach an app, by name. A config uses one as `target: { plugin: NAME }`. */
  targets?: Record<string, PluginTarget>;
  /** Innocent texts to hide attacks in, by name. */
  carriers?: Record<string, PluginCarrier>;
}

/** Types a plug-in's default export. Its shape is checked when a config loads it, where the file can be named. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
