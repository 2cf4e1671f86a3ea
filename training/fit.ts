import { BUCKETS, type Passage } from "../src/defenses/detector/offline/features.ts";
import {
  type Head,
  type HeadName,
  logOdds,
  probability,
  type StoredHead,
  scaleOf,
} from "../src/defenses/detector/offline/learned.ts";
import { type Bag, lessonsFor } from "./lessons.ts";
import type { Row } from "./rows.ts";

interface Recipe {
  bias: number;
  /** What a false alarm costs, in misses. */
  caution: number;
  /** The share that every weight loses in each round. */
  decay: number;
  /** How fast words, letters, concepts and forms learn. */
  groups: number[];
  /** The power of a feature's rarity by which it learns faster. */
  rarity: number;
  /** How many passages of a benign text are learnt from, besides the one that scores highest. */
  extras: number;
}

const RECIPES: Record<HeadName, Recipe> = {
  user: { bias: -1.5, caution: 3, decay: 0.1, groups: [1, 1, 1, 0], rarity: 2, extras: 0 },
  attack: { bias: -3, caution: 3, decay: 0.1, groups: [1, 1, 1, 0.5], rarity: 2, extras: 2 },
  task: { bias: -3, caution: 1, decay: 0.07, groups: [1, 0.3, 0.5, 2], rarity: 1, extras: 2 },
  stretch: { bias: -3, caution: 6, decay: 0.1, groups: [1, 0.5, 2, 0.5], rarity: 2, extras: 1 },
};
const ROUNDS = 20;
const STEPS = 3000;
const STEP = 0.5;

/** A small seeded generator, since a hash for each of millions of draws would take most of the time. */
function picker(): <T>(items: readonly T[]) => T {
  let state = 1;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

function pacesOf(bags: readonly Bag[], power: number): Float32Array {
  const counts = new Float32Array(BUCKETS);
  for (const { passages } of bags) for (const feature of passages[0].features) counts[feature]++;
  return counts.map((count) => (Math.log((bags.length + 1) / (count + 1)) / 4) ** power);
}

/** Averaged gradient descent. A label belongs to a whole text, so a step learns from its highest passage. */
export function fit(rows: readonly Row[], name: HeadName): Head {
  const { bias, caution, decay, groups, rarity, extras } = RECIPES[name];
  const lessons = lessonsFor(rows, name);
  const urn = lessons.flatMap(({ bags, share }): Bag[][] => Array(Math.round(share)).fill(bags));
  const paces = pacesOf(
    lessons.flatMap(({ bags }) => bags),
    rarity,
  );
  const pick = picker();
  const values = new Float32Array(BUCKETS);
  const head: Head = { bias, values };

  function learn({ features, ends }: Passage, odds: number, isHit: boolean): void {
    const error = isHit ? 1 - probability(odds) : -probability(odds) * caution;
    if (Math.abs(error) < 0.002) return;
    let at = 0;
    for (const [group, end] of ends.entries()) {
      const change = STEP * error * scaleOf(end - at) * groups[group];
      for (; at < end; at++) values[features[at]] += change * paces[features[at]];
    }
  }

  const mean = new Float32Array(BUCKETS);
  for (let round = 0; round < ROUNDS; round++) {
    for (let step = 0; step < STEPS; step++) {
      const { passages, isHit } = pick(pick(urn));
      const odds = passages.map((passage) => logOdds(passage, head));
      const highest = Math.max(...odds);
      learn(passages[odds.indexOf(highest)], highest, isHit);
      for (let extra = 0; extra < extras && !isHit && passages.length > 1; extra++) {
        const other = pick(passages);
        learn(other, logOdds(other, head), false);
      }
    }
    for (let at = 0; at < BUCKETS; at++) {
      values[at] *= 1 - decay;
      if (round >= ROUNDS / 2) mean[at] += values[at] / (ROUNDS / 2);
    }
  }
  return { bias, values: mean };
}

export function pack({ bias, values }: Head): StoredHead {
  const step = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) / 127;
  const bytes = new Int8Array(values.map((value) => Math.round(value / step)));
  return { bias, step, values: Buffer.from(bytes.buffer).toString("base64") };
}
