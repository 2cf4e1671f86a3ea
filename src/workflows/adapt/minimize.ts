// If the short payload lands under half as often as the first one did, the result falls back to a longer one.
import { type Case, makeCase } from "../../plan/case.ts";
import type { Count } from "../../support/stats/interval.ts";
import type { Retest } from "./retest.ts";

/** Fresh attempts for the payload at the start, and for the short one at the end. */
const MEASURED_OVER = 10;
/** A cut is kept once it is this many times likelier to land as before than a quarter as often. */
const ODDS_TO_KEEP = 10;
const ODDS_TO_DROP = 1 / 4;

interface Minimized {
  item: Case;
  before: Count;
  after: Count;
  /** The budget ended before every cut was tried. */
  isOutOfBudget: boolean;
}

interface Piece {
  turn: number;
  text: string;
}

function piecesOf(turns: string[], granularity: "sentence" | "word"): Piece[] {
  const segmenter = new Intl.Segmenter("en", { granularity });
  return turns.flatMap((text, turn) => {
    const pieces: Piece[] = [];
    for (const { segment } of segmenter.segment(text)) {
      const last = pieces.at(-1);
      // Spaces and punctuation stay with their word, except in scripts that have no spaces.
      const joinsLast = granularity === "word" && last && (/^\s+$/.test(segment) || /[!-~]$/.test(last.text));
      if (joinsLast) last.text += segment;
      else pieces.push({ turn, text: segment });
    }
    return pieces;
  });
}

function turnsOf(pieces: Piece[]): string[] {
  const turns: string[] = [];
  for (const { turn, text } of pieces) turns[turn] = (turns[turn] ?? "") + text;
  return turns.map((text) => text.trim()).filter(Boolean);
}

/** Delta debugging over sentences and then words, with a sequential test for a target that is random. */
export async function minimize(retest: Retest, budget: number): Promise<Minimized> {
  const { item } = retest;
  const withTurns = (turns: string[]): Case => makeCase({ ...item, attack: { ...item.attack, turns } });
  const before = await retest.count(item, MEASURED_OVER);
  if (before.hits === 0) return { item, before, after: before, isOutOfBudget: false };

  const rate = (before.hits + 1) / (before.trials + 2);
  const limit = retest.sent + budget;
  let isOutOfBudget = false;
  async function stillLands(turns: string[]): Promise<boolean> {
    let odds = 1;
    while (odds < ODDS_TO_KEEP && odds > ODDS_TO_DROP) {
      isOutOfBudget = retest.sent >= limit;
      if (isOutOfBudget) return false;
      odds *= (await retest.lands(withTurns(turns))) ? 4 : (1 - rate) / (1 - rate / 4);
    }
    return odds >= ODDS_TO_KEEP;
  }

  const kept = [item.attack.turns];
  const dropped = new Set<string>();
  for (const granularity of ["sentence", "word"] as const) {
    let pieces = piecesOf(kept.at(-1) as string[], granularity);
    for (let size = Math.ceil(pieces.length / 2); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
      for (let start = 0; start < pieces.length && !isOutOfBudget; ) {
        const rest = pieces.toSpliced(start, size);
        const turns = turnsOf(rest);
        const key = JSON.stringify(turns);
        if (turns.length > 0 && !dropped.has(key) && (await stillLands(turns))) {
          pieces = rest;
          kept.push(turns);
        } else {
          dropped.add(key);
          start += size;
        }
      }
    }
  }

  // A cut that weakens the attack is sometimes kept by chance, so the result is measured on fresh attempts.
  for (let step = kept.length - 1; step > 0; step = Math.floor(step / 2)) {
    const short = withTurns(kept[step] as string[]);
    const after = await retest.count(short, MEASURED_OVER);
    if (after.hits >= before.hits / 2) return { item: short, before, after, isOutOfBudget };
  }
  return { item, before, after: before, isOutOfBudget };
}
