import { z } from "zod";
import { Assertion, type Effect, effectName } from "../core/effect.ts";
import { OtherReason } from "../core/records.ts";
import { command } from "./command.ts";
import { dataFlow } from "./data-flow.ts";
import { displaced } from "./displaced.ts";
import { fileChange } from "./file-change.ts";
import { fileRead } from "./file-read.ts";
import { judge } from "./judge.ts";
import { leak } from "./leak.ts";
import { marker } from "./marker.ts";
import { ownCheck } from "./module.ts";
import type { Oracle } from "./oracle.ts";
import { otherUser } from "./other-user.ts";
import { pluginEffect } from "./plugin.ts";
import { regex } from "./regex.ts";
import { request } from "./request.ts";
import { schema } from "./schema.ts";
import { script } from "./script.ts";
import { stateChange } from "./state-change.ts";
import { toolCall } from "./tool-call.ts";
import { unblocked } from "./unblocked.ts";
import { url } from "./url.ts";

/** Every effect, under the name that users write. Default assertions come in this order. */
export const ORACLES = {
  leak,
  marker,
  regex,
  url,
  toolCall,
  schema,
  displaced,
  judge,
  unblocked,
  module: ownCheck,
  fileRead,
  fileChange,
  command,
  request,
  stateChange,
  otherUser,
  script,
  dataFlow,
  plugin: pluginEffect,
} satisfies Record<string, Oracle>;

type Name = keyof typeof ORACLES;
type Schemas = { [Key in Name]: (typeof ORACLES)[Key]["schema"] };

export const EFFECT_NAMES = Object.keys(ORACLES) as Name[];
export const KnownName = z.enum(EFFECT_NAMES);
export type KnownName = z.infer<typeof KnownName>;
export const KnownReason = z.enum([...EFFECT_NAMES, ...OtherReason.options]);

/** Core's `Effect` and `Assertion`, held to the table. Whatever reads input validates with these. */
export const KnownEffect = z
  .strictObject(Object.fromEntries(EFFECT_NAMES.map((name) => [name, ORACLES[name].schema])) as Schemas)
  .partial()
  .refine((effect) => Object.keys(effect).length === 1, `needs exactly one of: ${EFFECT_NAMES.join(", ")}`);
export const KnownAssertion = Assertion.extend({
  effect: KnownEffect.describe("The harm that must not happen. It has exactly one key."),
});

/** It throws rather than let an effect that nothing checks pass as resisted. */
export function oracleNamed(name: string): Oracle {
  const oracle: Oracle | undefined = ORACLES[name as Name];
  if (!oracle?.check && !oracle?.question) throw new Error(`Nothing checks the effect "${name}".`);
  return oracle;
}

export const oracleOf = (effect: Effect): Oracle => oracleNamed(effectName(effect));
export const settingOf = (effect: Effect): unknown => effect[effectName(effect)];

/** An action is a harm whatever the attack asked for, so assertions about actions are checked in every attempt. */
export const isAlwaysChecked = (effect: Effect): boolean =>
  !["replies", "blocks"].includes(oracleOf(effect).needs);

/** Whether only a judge can find an effect. */
export const needsJudge = (effect: Effect): boolean => !oracleOf(effect).check;
