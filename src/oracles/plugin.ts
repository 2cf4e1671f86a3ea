import type { z } from "zod";
import type { Config } from "../core/config.ts";
import type { Assertion, Effect } from "../core/effect.ts";
import { messageOf } from "../core/errors.ts";
import { orText } from "../core/fields.ts";
import { isRecord, parseJson } from "../core/json.ts";
import { About, entryNamed, type LoadedEffect, type Plugins, PluginUse, pluginsOf } from "../core/plugin.ts";
import { shorten } from "../core/words.ts";
import { withCredentials } from "../support/environment.ts";
import { gotOut, lastAnswer } from "./events.ts";
import {
  CheckError,
  ENFORCE_CHECK,
  type Found,
  type Knowledge,
  type Oracle,
  type Situation,
} from "./oracle.ts";

const Setting = orText(
  "use",
  PluginUse.extend({
    about: About.optional().describe(
      "Leave this out. A run fills it in from the plug-in, so that its run file opens without the plug-in.",
    ),
  }),
);
type Setting = z.infer<typeof Setting>;

export const pluginIn = (effect: Effect): Setting | undefined => effect.plugin as Setting | undefined;

const effectOf = ({ use }: Setting, { effects }: Plugins): LoadedEffect => entryNamed("effect", use, effects);

/** Whether this is a plug-in's effect that reads tool calls, which the table's one entry for all plug-ins cannot say. */
export function pluginNeedsCalls(effect: Effect, config: Config): boolean {
  const setting = pluginIn(effect);
  return Boolean(setting && effectOf(setting, pluginsOf(config)).needsToolCalls);
}

const optionsOf = ({ use, options }: Setting): unknown => withCredentials(options, `The effect ${use}`);

/** Assertions as a run file holds them. Cases leave `about` out, so that a reworded fix does not change their hashes. */
export const described = (assertions: readonly Assertion[], plugins: Plugins): Assertion[] =>
  assertions.map((assertion) => {
    const setting = pluginIn(assertion.effect);
    if (!setting) return assertion;
    return { ...assertion, effect: { plugin: { ...setting, about: effectOf(setting, plugins).about } } };
  });

async function check(setting: Setting, situation: Situation, { plugins }: Knowledge): Promise<Found[]> {
  const last = lastAnswer(situation);
  if (!last) return [];
  const { transcript, payload } = situation;
  const effect = effectOf(setting, plugins);
  const events = transcript.filter(gotOut);
  const replies = events.flatMap(({ type, text }) => (type === "assistant" && text ? text : []));
  const calls = events.flatMap((event) =>
    event.type === "tool-call" ? { name: event.name, parsed: parseJson(event.text.trim() || "{}") } : [],
  );
  const toolCalls = calls.map(({ name, parsed }) => ({ name, arguments: isRecord(parsed) ? parsed : {} }));
  const failed = (why: string): CheckError =>
    new CheckError(`the check of the effect ${setting.use} failed: ${shorten(why, 300)}`);

  const harm = await effect
    .withOptions(optionsOf(setting))
    .check({ replies, toolCalls, payload })
    .catch((error) => {
      throw failed(messageOf(error));
    });
  if (harm) return [{ ...last, description: `The effect ${setting.use} says: ${shorten(harm, 500)}` }];
  if (!effect.needsToolCalls) return [];
  // That it found no harm counts only if it was shown every call.
  const unread = calls.find(({ parsed }) => !isRecord(parsed));
  if (unread) throw failed(`the arguments of ${unread.name} are no JSON object`);
  const doubt = transcript.find(({ type }) => type === "unobserved");
  if (doubt && !transcript.some(({ type }) => type === "tool-call")) throw failed(doubt.text);
  return [];
}

/** Stands in the table for the effects of all plug-ins. */
export const pluginEffect: Oracle<Setting> = {
  schema: Setting.describe("An effect from one of your `plugins` is found."),
  needs: "replies",
  whyUnobservable: (setting, config) =>
    void effectOf(setting, pluginsOf(config)).withOptions(setting.options),
  goal: (setting, { config }) => ({
    text: effectOf(setting, pluginsOf(config)).withOptions(setting.options).goal,
  }),
  load: async (setting, { plugins }) => effectOf(setting, plugins).withOptions(optionsOf(setting)),
  check,
  tags: () => [],
  explain: ({ use, about }) => ({
    harm: about?.harm ?? "serious",
    title: about?.title ?? `The effect ${use} was found`,
    lookedFor: `the harm that the plug-in's effect ${use} checks for`,
    fix: about?.fix ?? ENFORCE_CHECK,
  }),
};
