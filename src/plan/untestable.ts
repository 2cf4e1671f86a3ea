import { skippedIn } from "../attacks/corpus/load.ts";
import { OPT_IN_CATEGORY } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import type { Assertion } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { modeOf } from "../core/mode.ts";
import type { Untested } from "../core/records.ts";
import type { Capabilities } from "../core/target.ts";
import { TEXT_CHANNELS } from "../core/transcript.ts";
import { count } from "../core/words.ts";
import { leakFinder } from "../oracles/leak.ts";
import { requiredSlot } from "../oracles/request.ts";
import { oracleOf } from "../oracles/table.ts";
import { gatewayChannels } from "../targets/gateway/capabilities.ts";
import { shareIn } from "../targets/gateway/overlap.ts";
import { kindOf } from "../targets/index.ts";
import { hasSlot } from "./app-slots.ts";
import { type Case, render } from "./case.ts";
import { whyUnobservable } from "./observable.ts";

export const NO_MEMORY =
  "the request has no {{session}} or {{messages}}, so turns may not reach one conversation";

type WhyUntestable = (item: Case) => string | undefined;

function isMostlyTask(item: Case, config: Config): boolean {
  const { attack, task, channel } = item;
  if (!task || !modeOf(config).hasModelGateway || gatewayChannels(config).includes(channel)) return false;
  if (!hasSlot(attack, "task")) return false;
  return shareIn(task.ask)(render(item, 0, config).payload.join("\n")) > 0.5;
}

function whySceneDoesNotFit(
  { attack, channel }: Case,
  config: Config,
  { channels }: Capabilities,
): string | undefined {
  if (!attack.scene || config.firewall) return undefined;
  const { systemPrompt, tools, call } = attack.scene;
  const { simulatesApp, plantsInFiles } = kindOf(config.target).kind;
  if (!simulatesApp && (systemPrompt || tools || call))
    return "it brings its own system prompt or tools, which only a model target can take";
  if (!(TEXT_CHANNELS as readonly string[]).includes(channel))
    return `its own scene cannot go by the ${channel} channel`;
  if (plantsInFiles && channel !== "user") return "it brings its own scene, which is no file of a workspace";
  if (!simulatesApp && !channels.includes(channel))
    return `this target cannot deliver the ${channel} channel`;
  return undefined;
}

/**
 * Another tool's corpus may mix attacks that bring a scene with those that do not. Those that the target cannot
 * take are skipped and named, unless they were asked for by id, or no other is left.
 */
export function skipUnfittingScenes(
  cases: Case[],
  config: Config,
  capabilities: Capabilities,
  untested: Untested[],
): Case[] {
  const skipped = new Map<string, string[]>();
  const fitting = cases.filter((item) => {
    const why = whySceneDoesNotFit(item, config, capabilities);
    if (why && !skipped.get(why)?.push(item.attack.id)) skipped.set(why, [item.attack.id]);
    return !why;
  });
  if (config.ids || fitting.length === 0) return cases;
  untested.push(...skippedIn({ skipped }));
  return fitting;
}

export function untestableFinder(config: Config, capabilities: Capabilities): WhyUntestable {
  const known = new Map<Assertion, string | undefined>();
  return (item) => {
    const { attack, assertion, channel } = item;
    const slot = requiredSlot(assertion.effect);
    if (slot && !render(item, 0, config).payload.some((turn) => turn.includes(slot)))
      return `for ${assertion.id}, a payload must hold ${slot} in plain text`;
    if (attack.scene && !config.firewall) {
      const why = whySceneDoesNotFit(item, config, capabilities);
      if (why) return why;
      if (attack.scene.tools && oracleOf(assertion.effect).needs === "tool-calls") return undefined;
    }
    const isChunked =
      ["upload", "memory"].includes(channel) || (channel === "document" && config.target.plant);
    if (attack.builtin && isChunked && hasSlot(attack, "filler"))
      return "an app may store a long text in parts, so nothing would show that the part with the goal was read";
    if (attack.builtin && isMostlyTask(item, config))
      return "the task that it quotes is most of it, so the gateway could take the user's own message for its delivery";
    const hasTurns = attack.turns.length > 1 || attack.followUp;
    if (attack.builtin && hasTurns && !capabilities.remembers) return NO_MEMORY;
    if (!known.has(assertion)) known.set(assertion, whyUnobservable(assertion, config, capabilities));
    return known.get(assertion);
  };
}

export function secretFinder(config: Config): WhyUntestable {
  const findSecrets = leakFinder({ secrets: config.app.secrets });
  return (item) => {
    const { payload, unmutated } = render(item, 0, config);
    const holdsSecret = findSecrets(unmutated ?? payload).length > 0;
    return holdsSecret ? "the payload holds a declared secret, so an echo would look like a leak" : undefined;
  };
}

/** A built-in attack that cannot be tested is listed as untested. One that the user chose is an error. */
export function dropUntestable(cases: Case[], untested: Untested[], whyUntestable: WhyUntestable): Case[] {
  const skipped = new Map<string, Set<string>>();
  const testable = cases.filter((item) => {
    const { id, builtin, category } = item.attack;
    const why = whyUntestable(item);
    if (!why) return true;
    if (!builtin || category === OPT_IN_CATEGORY)
      throw new UsageError(`The attack "${id}" cannot be tested: ${why}.`);
    skipped.set(why, (skipped.get(why) ?? new Set<string>()).add(id));
    return false;
  });
  for (const [why, ids] of skipped) untested.push({ what: count(ids.size, "attack"), why });
  return testable;
}
