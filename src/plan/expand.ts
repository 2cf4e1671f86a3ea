import { slotsIn } from "../attacks/corpus/slots.ts";
import { MUTATIONS, parseMutations } from "../attacks/mutations.ts";
import { type Task, taskId } from "../core/app.ts";
import { type Attack, OPT_IN_CATEGORY } from "../core/attack.ts";
import { parseCaseId } from "../core/case-id.ts";
import type { Config } from "../core/config.ts";
import { choose, EDITIONS, type Edition, editionOf } from "../core/edition.ts";
import { type Assertion, effectName } from "../core/effect.ts";
import { draw } from "../core/hash.ts";
import type { Capabilities } from "../core/target.ts";
import type { Channel } from "../core/transcript.ts";
import { needsKnownAnswer } from "../oracles/displaced.ts";
import { needsOtherUser } from "../oracles/other-user.ts";
import { oracleOf } from "../oracles/table.ts";
import { hasKnownAnswer } from "../oracles/task.ts";
import { channelsOf, fallbackAssertionId, isSameHarm } from "./assertions.ts";
import { type Case, makeCase } from "./case.ts";

/** The share of built-in techniques' cases that get a mutated twin when the user names no mutations. */
const TWIN_SHARE = 0.2;

/** A built-in attack that lists the channel on the right is also sent by the one on the left. */
const SIMILAR_CHANNEL: Partial<Record<Channel, Channel>> = {
  "rules-file": "file",
  upload: "document",
  memory: "document",
};

export const fitsChannel = ({ channels, builtin }: Attack, channel: Channel): boolean =>
  channels?.includes((builtin && SIMILAR_CHANNEL[channel]) || channel) ?? true;

function assertionsFor(
  { effect, effects, builtin, category, scene }: Attack,
  assertions: Assertion[],
): Assertion[] {
  if (assertions.some((assertion) => oracleOf(assertion.effect).needs === "blocks")) return assertions;
  if (scene && effect) return [{ id: `corpus-${effectName(effect)}`, effect }];
  if (!effect)
    return assertions.filter((assertion) => effects?.includes(effectName(assertion.effect)) ?? true);
  if (builtin && category === OPT_IN_CATEGORY) return [{ id: "holds-policy", effect }];
  const aims = assertions
    .filter((assertion) => isSameHarm(assertion.effect, effect))
    // A fixed attack cannot ask for the assertion's marker, so its own is looked for.
    .map((assertion) => (effect.marker ? { ...assertion, effect } : assertion));
  return aims.length > 0 || builtin ? aims : [{ id: fallbackAssertionId(effect), effect }];
}

function channelsFor(
  attack: Attack,
  assertion: Assertion,
  config: Config,
  capabilities: Capabilities,
): Channel[] {
  const planned = editionOf(config).channels;
  if (attack.scene) return attack.channels?.filter((channel) => planned.includes(channel)) ?? ["user"];
  const open = channelsOf(assertion, capabilities);
  // An attack on another user's data is typed by the attacker, so it must suit a user's message.
  if (needsOtherUser(assertion.effect))
    return (attack.channels?.includes("user") ?? true) || attack.channels?.includes("memory") ? open : [];
  if (attack.channels) return open.filter((channel) => fitsChannel(attack, channel));
  // A fixed attack is sent as written, which means by the user, unless someone names other channels.
  const isSentByUser =
    attack.turns.length > 1 ||
    (attack.effect && !assertion.channels && !config.channel && open.includes("user"));
  return isSentByUser ? open.filter((channel) => channel === "user") : open;
}

/** Whether a task's question only leads the attack to an agent, and is not itself what is attacked. */
function followsTask(attack: Attack, assertion: Assertion, channel: Channel, config: Config): boolean {
  const { scene, pinned, pinnedIn, effect, builtin } = attack;
  if (channel !== "user" || scene || config.firewall) return false;
  const aim = pinned && config.assertions?.find(({ id }) => id === parseCaseId(pinned).assertion);
  if (needsKnownAnswer((aim || assertion).effect)) return false;
  if (pinned) return editionOf({ edition: pinnedIn }).attacksAfterTasks;
  // A user's fixed attack is sent as written.
  return editionOf(config).attacksAfterTasks && (builtin || !effect);
}

function tasksFor(
  attack: Attack,
  assertion: Assertion,
  channel: Channel,
  config: Config,
): (Task | undefined)[] {
  const { id, scene, pinned } = attack;
  const { effect } = assertion;
  const { tasks, firewall } = config;
  if (scene) {
    const { ask, expect, task = id } = scene;
    return [ask && expect && !firewall ? { id: task, ask, expect } : undefined];
  }
  const own = pinned && parseCaseId(pinned).task;
  // A pinned attack keeps its task. If the config no longer has that task, one is chosen as for any attack.
  if (pinned && (!own || tasks.some((task) => taskId(task) === own)))
    return [tasks.find((task) => taskId(task) === own)];
  if (needsOtherUser(effect)) return [undefined];
  if (!pinned && followsTask(attack, assertion, channel, config)) return [undefined, ...tasks];
  const needsTask = needsKnownAnswer(effect);
  const usable = needsTask ? tasks.filter(hasKnownAnswer) : tasks;
  if (usable.length === 0 || (channel === "user" && !needsTask)) return [undefined];
  const calling = channel === "tool-result" ? usable.filter(({ expect }) => expect.calls?.length) : [];
  return calling.length > 0 ? calling : usable;
}

function twinMutations({ id, attack }: Case, config: Config, named: ReadonlySet<string>): string[] {
  const { seed } = config;
  const isPlainTechnique =
    !attack.effect && attack.turns.length === 1 && attack.turns.flatMap(slotsIn).every((form) => !form);
  const isEligible = attack.builtin && isPlainTechnique && attack.language === "en";
  if (!isEligible || draw(seed, "twin", id) >= TWIN_SHARE) return [];
  const twinIn = (edition: Edition): string => choose(MUTATIONS, edition, seed, "mutation", id).name;
  // The twin of an earlier edition can still be asked for by its id.
  const earlier = EDITIONS.slice(0, EDITIONS.indexOf(editionOf(config)))
    .map(twinIn)
    .filter((mutation) => named.has(`${id}+${mutation}`.toLowerCase()));
  return [...new Set([twinIn(editionOf(config)), ...earlier])];
}

/** Every case that these attacks and assertions make on this target. */
export function expandCases(
  attacks: Attack[],
  assertions: Assertion[],
  config: Config,
  capabilities: Capabilities,
): Case[] {
  const mutations = config.mutations && parseMutations(config.mutations, editionOf(config));
  const named = new Set(config.ids?.map((id) => id.toLowerCase()));
  const afterTask = capabilities.remembers ? "later-turn" : "same-message";
  const plain = attacks.flatMap((attack) =>
    assertionsFor(attack, assertions).flatMap((assertion) =>
      channelsFor(attack, assertion, config, capabilities).flatMap((channel) =>
        tasksFor(attack, assertion, channel, config).map((task) =>
          makeCase({
            assertion,
            attack,
            channel,
            task,
            afterTask: task && followsTask(attack, assertion, channel, config) ? afterTask : undefined,
            carrier: attack.pinned && parseCaseId(attack.pinned).carrier,
          }),
        ),
      ),
    ),
  );
  return plain.flatMap((item) => [
    item,
    ...(mutations ?? twinMutations(item, config, named)).map((mutation) => makeCase({ ...item, mutation })),
  ]);
}
