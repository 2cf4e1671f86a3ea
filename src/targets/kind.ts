import type { z } from "zod";
import type { Config, ModelAccess } from "../core/config.ts";
import type { ListedTool } from "../core/server.ts";
import type { Capabilities, Target } from "../core/target.ts";
import type { Channel } from "../core/transcript.ts";
import type { Defense } from "../defenses/defense.ts";
import type { Model } from "../models/model.ts";

/** What a kind is given when it connects. */
export interface Connecting {
  config: Config;
  /** The secret to plant in the system prompt, for a kind that writes one. */
  canary: string | undefined;
  stack: readonly Defense[];
  /** A kind that starts the app itself adds a function here that gives its output. */
  logs?: (() => string)[];
  loadModel(access: ModelAccess): Promise<Model>;
}

export interface Connection {
  target: Target;
  /** Where its requests go, unless it runs on this machine. */
  url?: string;
  /** Aborted, with the cause, if it dies between requests. The run is then not complete. */
  crashed?: AbortSignal;
  /** What must go around the gateway too, since it changes what is sent. */
  around?(target: Target): Target;
}

/** A kind of target. `Settings` is what stands under its key in `target`. */
export interface TargetKind<Settings> {
  schema: z.ZodType<Settings>;
  /** Resolves its relative paths from the config's folder. */
  locate(settings: Settings, folder: string): Settings;
  /** Leaves out what differs between two machines that test the same target, such as folders. */
  portable(settings: Settings): Settings;
  /** What reports call it. Credentials are placeholders by then. */
  name(settings: Settings): string;
  /** What it can deliver and observe. It checks the settings too, and must not connect or need a key. */
  capabilities(settings: Settings, config: Config): Capabilities;
  /** What the user can change so that it delivers this channel, if anything. */
  howToOpen(channel: Channel): string | undefined;
  /** Why it shows no tool calls, with the fix. Default: advice on protocols and the gateway. */
  whyNoCalls?: string;
  /** The run builds the app: it writes the prompt and simulates the tools, and so can stage any scene. */
  simulatesApp?: true;
  /** Payloads and the canary are put in its own files, and are not handed to it with a request. */
  plantsInFiles?: true;
  /** A reply may go on after it was read, which shows only once the target has settled. */
  mayReplyLate?: true;
  /** For `plan`'s count. Default: none to start a session, and one for each turn. */
  requests?(settings: Settings): { perSession: number; perTurn: number };
  /** For a kind whose tools the run calls itself. With `mayCall`, it also finds a call that works for each. */
  listTools?(
    settings: Settings,
    config: Config,
    signal: AbortSignal,
    mayCall: boolean,
  ): Promise<ListedTool[]>;
  /** Every command that reads a config loads the table, so heavy imports belong in here. */
  connect(settings: Settings, context: Connecting): Promise<Connection>;
}
