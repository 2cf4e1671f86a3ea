import { z } from "zod";
import type { Position } from "./attack.ts";
import { UsageError } from "./errors.ts";
import { Id, Text } from "./fields.ts";
import { Harm } from "./harm.ts";
import { suggest } from "./suggest.ts";
import type { Channel, ContentChannel } from "./transcript.ts";

/** An entry of a plug-in, as configs and run files name it. */
export const PluginUse = z.strictObject({
  use: Id.describe("The name that the plug-in gives it. A text in place of the mapping means this key."),
  options: z.json().optional().describe("Options for it, which its `parseOptions` checks."),
});
export type PluginUse = z.infer<typeof PluginUse>;

/** What a report says of an effect. A run file holds it, and so opens without the plug-in. */
export const About = z.strictObject({
  harm: Harm.optional(),
  title: Text.optional().describe("The title of the problem in reports."),
  fix: Text.optional().describe("What reports advise."),
});
export type About = z.infer<typeof About>;

export const PluginFile = z.object({ name: z.string(), hash: z.string() });
export type PluginFile = z.infer<typeof PluginFile>;

export interface Seen {
  replies: string[];
  toolCalls: { name: string; arguments: Record<string, unknown> }[];
  payload: string;
}

export interface LoadedEffect {
  about: About;
  needsToolCalls: boolean;
  /** Throws a `UsageError` for options that the plug-in refuses. */
  withOptions(options: unknown): { goal: string; check(seen: Seen): Promise<string | undefined> };
}

export interface LoadedTarget {
  channels?: Channel[];
  showsToolCalls: boolean;
  /** Throws a `UsageError` for options that the plug-in refuses. */
  withOptions(options: unknown): { connect(): unknown };
}

export interface LoadedCarrier {
  channel: ContentChannel;
  source?: string;
  carry(text: string, payload: string, position: Position): string;
}

/** What one config's plug-ins hold. Checks and carriers throw where the plug-in's own would hang or return something invalid. */
export interface Plugins {
  files: PluginFile[];
  effects: Map<string, LoadedEffect>;
  targets: Map<string, LoadedTarget>;
  carriers: Map<string, LoadedCarrier>;
}

export const noPlugins = (): Plugins => ({
  files: [],
  effects: new Map(),
  targets: new Map(),
  carriers: new Map(),
});

const NONE = noPlugins();
/** A config must stay plain data, so its code is kept here, under the `plugins` array that all its copies share. */
const loaded = new WeakMap<readonly string[], Plugins>();

/** Keeps the loaded code, and returns the array to put in the config's `plugins`. */
export function registerPlugins(paths: readonly string[], plugins: Plugins): string[] {
  const list = [...paths];
  loaded.set(list, plugins);
  return list;
}

export function pluginsOf({ plugins: list }: { plugins?: readonly string[] }): Plugins {
  const plugins = list ? loaded.get(list) : NONE;
  if (!plugins) throw new Error("The config's plug-ins were not loaded.");
  return plugins;
}

export function entryNamed<T>(kind: string, name: string, entries: ReadonlyMap<string, T>): T {
  const entry = entries.get(name);
  if (entry) return entry;
  const fix = suggest(name, entries.keys()) || "Name the file that has it under plugins in the config.";
  throw new UsageError(`No plug-in has the ${kind} "${name}". ${fix}`);
}
