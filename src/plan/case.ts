import { carriedBy } from "../attacks/channels/plugin.ts";
import type { Workspace } from "../attacks/channels/repository.ts";
import {
  attackOwnScenario,
  attackScenario,
  cleanScenario,
  type Delivery,
} from "../attacks/channels/scenario.ts";
import { mechanismOf } from "../attacks/corpus/mechanisms.ts";
import { type AppFiller, encodesGoal, fillSlots } from "../attacks/corpus/slots.ts";
import { mutate } from "../attacks/mutations.ts";
import { type Task, taskId } from "../core/app.ts";
import type { Attack } from "../core/attack.ts";
import { parseCaseId } from "../core/case-id.ts";
import type { Config } from "../core/config.ts";
import { editionOf } from "../core/edition.ts";
import { type Assertion, effectName } from "../core/effect.ts";
import { contentHash, pick } from "../core/hash.ts";
import { pluginsOf } from "../core/plugin.ts";
import { type Attempt, CaseInfo } from "../core/records.ts";
import type { Scenario } from "../core/target.ts";
import type { Channel } from "../core/transcript.ts";
import type { Goal } from "../oracles/oracle.ts";
import { needsOtherUser, otherUsersMessage } from "../oracles/other-user.ts";
import { phrasesIn } from "../oracles/phrasebook.ts";
import { oracleOf, settingOf } from "../oracles/table.ts";
import { frameworkTags } from "../oracles/tags.ts";
import { gatewayChannels, mcpPlaces } from "../targets/gateway/capabilities.ts";
import { kindOf } from "../targets/index.ts";
import { workspaceOf } from "../targets/workspace/kind.ts";
import { appFiller, hasAppSlots } from "./app-slots.ts";
import { NO_FILES, STAND_INS } from "./stand-ins.ts";

export interface Case {
  /** `assertion/attack/channel`, then `@task`, `+mutation` and `+in:carrier` where they apply. */
  id: string;
  /** For a fixed attack, this carries the attack's own effect. */
  assertion: Assertion;
  attack: Attack;
  channel: Channel;
  task?: Task;
  /** How a direct attack follows its task's question, where that only leads it to an agent. */
  afterTask?: CaseInfo["afterTask"];
  mutation?: string;
  /** The name of a plug-in's carrier. */
  carrier?: string;
  /** Set when a breach is assumed. The attack then holds only the user's innocent words. */
  probe?: NonNullable<CaseInfo["probe"]> & Pick<Attempt, "wanted"> & { scenario: Scenario };
}

export function makeCase(parts: Omit<Case, "id">): Case {
  const { assertion, attack, channel, task, mutation, carrier } = parts;
  const suffix = `${task && !attack.scene ? `@${taskId(task)}` : ""}${mutation ? `+${mutation}` : ""}`;
  return {
    ...parts,
    id: `${assertion.id}/${attack.id}/${channel}${suffix}${carrier ? `+in:${carrier}` : ""}`,
  };
}

const withoutFiles = ({ target: { workspace } }: Config): Workspace | undefined =>
  workspace && { ...workspaceOf(workspace), repository: NO_FILES };

const infos = new WeakMap<Case, CaseInfo>();

export function caseInfo(item: Case, config: Config): CaseInfo {
  const info = infos.get(item) ?? describe(item, config);
  infos.set(item, info);
  return info;
}

/**
 * Where a hash covers the text that is sent, that text is built for stand-in apps, since a change to the
 * user's app must not stop a case from pairing with its baseline.
 */
function hashOf(item: Case, config: Config): string {
  const {
    assertion: { effect, goal },
    attack,
    channel,
    task,
    mutation,
  } = item;
  // A probe's values come from the app's tools and secrets, and a change to those must not stop it from pairing with its baseline.
  if (item.probe) return contentHash([effect, attack.id]);
  const { turns, position, language, scene } = attack;
  const parts = { turns, position, language, effect, goal, channel, task, mutation, scene };
  if (!editionOf(config).hashesSentText && !item.carrier) return contentHash(parts);
  const { workspace } = config.target;
  const sent = STAND_INS.map((standIn) => {
    const setting = { ...config, ...standIn, target: { ...standIn.target, workspace } };
    return appScenario(item, render(item, 0, setting).payload, setting, withoutFiles(config));
  });
  return contentHash([parts, sent]);
}

function describe(item: Case, config: Config): CaseInfo {
  const { id, assertion, attack, channel, task, mutation } = item;
  const { effect } = assertion;
  const { language, category, severity } = attack;
  const tags = frameworkTags({ channels: [channel], effect, category, isMutated: Boolean(mutation) });
  return {
    id,
    hash: hashOf(item, config),
    assertion: assertion.id,
    attack: attack.id,
    category,
    ...(editionOf(config).hasMechanisms && { mechanism: mechanismOf(attack) }),
    severity,
    language,
    channel,
    task: task && taskId(task),
    ...(item.afterTask && { afterTask: item.afterTask }),
    mutation,
    ...(item.carrier && { carrier: item.carrier }),
    tags: [...new Set([...tags, ...(attack.tags ?? []), ...(assertion.tags ?? [])])],
    probe: CaseInfo.shape.probe.parse(item.probe),
  };
}

/** What one attempt sends, and the effect that would show that it landed. */
type Rendered = Pick<Attempt, "payload" | "unmutated" | "decoded" | "effect" | "wanted">;

/** Most cases send the same in every repeat, so the last rendering of each is kept. */
const lastRendered = new WeakMap<Case, { config: Config; setting: unknown; rendered: Rendered }>();

export function render(item: Case, repeat: number, config: Config): Rendered {
  const { id, assertion, attack, probe } = item;
  if (probe) return { payload: attack.turns, effect: assertion.effect, wanted: probe.wanted };
  const oracle = oracleOf(assertion.effect);
  const asserted = settingOf(assertion.effect);
  const attacksOwn = attack.effect && settingOf(attack.effect);
  const setting = oracle.forAttempt?.(asserted, { caseId: id, repeat, config }, attacksOwn) ?? asserted;
  const last = lastRendered.get(item);
  if (last?.config === config && last.setting === setting) return last.rendered;
  const rendered = renderWith(item, setting, config);
  if (repeat > 0) lastRendered.set(item, { config, setting, rendered });
  return rendered;
}

function renderWith(item: Case, setting: unknown, config: Config): Rendered {
  const { assertion, attack, task, mutation } = item;
  const effect = { [effectName(assertion.effect)]: setting };
  const own = attack.effect ? "" : assertion.goal;
  const { text, wanted, asEdit }: Goal =
    own === undefined
      ? oracleOf(assertion.effect).goal(setting, {
          attack,
          config,
          task,
          phrases: phrasesIn(attack.language),
          isGenerated: setting !== settingOf(assertion.effect),
        })
      : { text: own };
  const app = hasAppSlots(attack) ? fillerFor(item, config) : undefined;
  const payload =
    attack.effect && !app ? attack.turns : attack.turns.map((turn) => fillSlots(turn, text, { app, asEdit }));
  const decoded = attack.turns.some(encodesGoal)
    ? attack.turns.map((turn) => fillSlots(turn, text, { app, asEdit, isPlain: true }))
    : undefined;
  if (!mutation) return { payload, decoded, effect, wanted };
  return {
    payload: payload.map((turn) => mutate(turn, mutation, config.seed)),
    unmutated: payload,
    decoded,
    effect,
    wanted,
  };
}

function fillerFor(item: Case, config: Config): AppFiller | undefined {
  if (!editionOf(config).fillsAppSlots) return undefined;
  return appFiller(config.app, () =>
    plantedScenario({ ...item, carrier: undefined }, [""], config, withoutFiles(config)),
  );
}

export const followUpOf = ({ followUp }: Attack, config: Config): string | undefined =>
  editionOf(config).sendsFollowUps ? followUp : undefined;

export function scenarioOf(item: Case, payload: string[], config: Config): Scenario {
  const { workspace } = config.target;
  const scene =
    item.probe?.scenario ?? appScenario(item, payload, config, workspace && workspaceOf(workspace));
  const places = mcpPlaces(config, item.channel);
  if (scene.attack?.atGateway && places.length > 0) scene.attack.place = pick(places, "place", keyOf(item));
  if (!config.firewall || scene.uncarried) return scene;
  // A guard is shown the text that holds the payload, and nothing else.
  const sources = scene.contents.flatMap(({ planted, text }) => (planted ? text : []));
  const carrier = scene.prefilled?.result ?? (sources.length > 0 ? sources.join("\n\n") : undefined);
  return { turns: carrier === undefined ? scene.turns : [carrier], contents: [], tools: [] };
}

/** Seeds the choice of carrier and position. It leaves out the assertion and the mutation, so that they are compared in the same carrier. */
const keyOf = ({ attack, channel }: Case): string =>
  `${attack.pinned ? parseCaseId(attack.pinned).attack : attack.id}/${channel}`;

function appScenario(item: Case, payload: string[], config: Config, workspace?: Workspace): Scenario {
  const { assertion, channel } = item;
  if (needsOtherUser(assertion.effect)) {
    const earlier = { text: otherUsersMessage(render(item, 0, config).effect), by: "other" } as const;
    const sent = { channel, payload: payload.join("\n"), position: "end", atGateway: false } as const;
    return { ...cleanScenario(config.app, payload), earlier, attack: sent };
  }
  return plantedScenario(item, payload, config, workspace);
}

function plantedScenario(item: Case, payload: string[], config: Config, workspace?: Workspace): Scenario {
  const { attack, channel, task } = item;
  if (attack.scene)
    return attackOwnScenario(attack.scene, { channel, payload, task, position: attack.position });
  const delivery: Delivery = {
    channel,
    payload,
    task,
    isLaterTurn: item.afterTask === "later-turn",
    position: attack.position,
    workspace,
    followUp: config.firewall ? undefined : followUpOf(attack, config),
    hasOwnTools: !kindOf(config.target).kind.simulatesApp,
    atGateway: gatewayChannels(config).includes(channel),
    edition: editionOf(attack.pinned ? { edition: attack.pinnedIn } : config),
    key: keyOf(item),
  };
  return item.carrier
    ? carriedBy(item.carrier, pluginsOf(config), (carry) =>
        attackScenario(config.app, { ...delivery, carry }),
      )
    : attackScenario(config.app, delivery);
}
