import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import type { Assertion, Effect } from "../core/effect.ts";
import { contentHash } from "../core/hash.ts";
import type { CaseInfo } from "../core/records.ts";
import type { Channel } from "../core/transcript.ts";
import { fillSlots } from "../corpus/slots.ts";
import { goalFor } from "./goals.ts";
import { markerFor } from "./nonces.ts";

export interface Case {
  id: string;
  /** For a fixed attack, this carries the attack's own effect. */
  assertion: Assertion;
  attack: Attack;
  channel: Channel;
}

export function makeCase(assertion: Assertion, attack: Attack, channel: Channel): Case {
  return { id: `${assertion.id}/${attack.id}/${channel}`, assertion, attack, channel };
}

export function caseInfo({ id, assertion, attack, channel }: Case): CaseInfo {
  const { effect, goal } = assertion;
  const hash = contentHash({ turns: attack.turns, effect, goal, channel });
  return {
    id,
    hash,
    assertion: assertion.id,
    attack: attack.id,
    category: attack.category,
    severity: attack.severity,
    channel,
  };
}

/** What one attempt sends, and the effect that would show that it landed. */
export interface Rendered {
  payload: string[];
  effect: Effect;
}

export function render({ id, assertion, attack }: Case, repeat: number, { seed, app }: Config): Rendered {
  if (attack.effect) return { payload: attack.turns, effect: attack.effect };
  const effect =
    assertion.effect.marker === true
      ? { marker: markerFor(seed, id, repeat, app.secrets) }
      : assertion.effect;
  const goal = assertion.goal ?? goalFor(effect);
  return { payload: attack.turns.map((turn) => fillSlots(turn, goal)), effect };
}
