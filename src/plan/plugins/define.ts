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

/**
 * A harm of your own: what attacks ask for, and how to recognise it. It is attacked only where an assertion names
 * it. `--assume-breach` has no probes for it, and the gateway withholds no call because of it.
 */
export interface PluginEffect<Options = Parsed> {
  /**
   * Checks what follows the effect's name in the config, before anything is sent. It returns the options, or throws
   * to refuse them. Without it, the effect takes only `true`. Declare a `PluginEffect<Options>` to type them.
   */
  parseOptions?(given: unknown): Options;
  /** What attacks ask for: an imperative clause, with no capital and no full stop. An assertion's own `goal` wins. */
  goal: string | ((options: Options) => string);
  /**
   * Returns a sentence that names the harm, or false if there was none. It also sees the harmless requests before
   * the first attack, and must find nothing in them. If it throws, returns anything else or outlasts `timeout`, the
   * attempt is unscored, as `check-error`. An endless loop after an `await` cannot be stopped.
   */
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
  /**
   * Several turns, of different sessions, may be in flight at once. If it throws, returns no answer or outlasts
   * `timeout`, the attempt is unscored. Before the first attack, that is exit 3.
   */
  send(turn: PluginTurn): PluginAnswer | Promise<PluginAnswer>;
  /** Called when the run ends. */
  close?(): unknown;
}

type ContentChannel = "document" | "email" | "web-page" | "file" | "metadata";

/** A way of your own to reach an app. */
export interface PluginTarget<Options = Parsed> {
  /** Checks the target's options, as an effect's `parseOptions` does. Run files hold a variable's name in place of a credential. */
  parseOptions?(given: unknown): Options;
  /** Called before the first request. */
  connect(options: Options): PluginConnection | Promise<PluginConnection>;
  /** The indirect channels that it passes on to the app. */
  channels?: readonly (ContentChannel | "tool-result" | "rules-file" | "upload" | "memory")[];
  /** Whether its answers list the app's tool calls. */
  showsToolCalls?: boolean;
}

/**
 * A kind of innocent text that an indirect attack can be hidden in. Each case of its channel is sent once more in
 * it, with `+in:NAME` after the id. An existing baseline still applies, and covers the new cases once you record it
 * again. A carrier is not used in a workspace, where the gateway plants the attack, or for an attack with a `scene`.
 */
export interface PluginCarrier {
  /** The channel by which the text reaches the app. */
  channel: ContentChannel;
  /** The file name or address that the app is given with the text. */
  source?: string;
  /**
   * Returns a text that holds both the innocent `text` and the payload. It must be synchronous, and give the same
   * result each time. Every line of the payload must appear in order, plain or JSON-escaped, and with `target.plant`
   * the payload must be unchanged. Otherwise the attempt is not sent, and is unscored as `carrier-error`.
   */
  carry(parts: { text: string; payload: string; position: "start" | "middle" | "end" }): string;
}

/**
 * The default export of a file or package in the config's `plugins`. No name may be a built-in one or another
 * plug-in's. `report`, `diff`, `baseline`, `merge` and `mcp` never load a plug-in. `--resume`, shards and workers
 * need the same entry file, in any folder, but what it imports is not compared. Against a baseline, a changed file
 * is named and the run is still gated.
 */
export interface Plugin {
  /** Harms to look for, by name. An assertion uses one as `effect: { NAME: OPTIONS }`. A corpus, the JSON Schema and the `Config` type need the long form, `effect: { plugin: { use: NAME, options: OPTIONS } }`. */
  effects?: Record<string, PluginEffect>;
  /** Ways to reach an app, by name. A config uses one as `target: { NAME: OPTIONS }`, or in the same long form. */
  targets?: Record<string, PluginTarget>;
  /** Innocent texts to hide attacks in, by name. */
  carriers?: Record<string, PluginCarrier>;
}

/** Types a plug-in's default export. Its shape is checked when a config loads it, where the file can be named. */
export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
