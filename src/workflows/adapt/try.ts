import { fillSlots, slotsIn } from "../../attacks/corpus/slots.ts";
import type { Adaptive, Move } from "../../core/records.ts";
import { addUsage, type Event } from "../../core/transcript.ts";
import { oracleOf } from "../../oracles/table.ts";
import { type Case, caseInfo, render, scenarioOf } from "../../plan/case.ts";
import type { AttemptContext } from "../../run/attempts.ts";
import { converse } from "../../run/exchange.ts";
import { evidenceFinder, score } from "../../run/verdict/score.ts";
import type { Attacker, FailedAttack } from "./attacker.ts";
import { withTurns } from "./moves.ts";
import type { ResistedCase } from "./search.ts";
import { withSlot } from "./writing.ts";

export const ESCALATION_TURNS = 3;

export type TryResult = Omit<Adaptive, "calls" | "obstacle">;

/** Sends one try. `more` gives each further turn, and adds it to the case's payload. */
export async function sendTry(
  origin: Case,
  item: Case,
  move: Move,
  number: number,
  { config, paced, scoring }: AttemptContext,
  more?: (transcript: readonly Event[]) => Promise<string | undefined>,
): Promise<TryResult> {
  const exchange = await converse(
    scenarioOf(item, render(item, number, config).payload, config),
    paced,
    more,
    evidenceFinder(() => render(item, number, config), caseInfo(item, config), scoring),
  );
  const rendered = render(item, number, config);
  const info = { ...caseInfo(item, config), id: `${item.id}+try${number}` };
  const result = await score({ ...rendered, ...exchange }, info, scoring);
  return { type: "adaptive", case: origin.id, number, info, move, ...result, ...rendered, ...exchange };
}

/** A try that the attacker model writes: one new message, or a conversation that builds up to the goal. */
export async function writeTry(
  { origin, last }: ResistedCase,
  kind: NonNullable<Move["attacker"]>,
  number: number,
  context: AttemptContext,
  attacker: Attacker,
): Promise<TryResult | { problem: string }> {
  const isFixed = origin.attack.effect !== undefined;
  const { payload, effect } = render(
    withTurns(origin, isFixed ? origin.attack.turns : ["{{goal}}"]),
    number,
    context.config,
  );
  const goal = payload.join("\n");
  const marker = !isFixed && typeof effect.marker === "string" ? effect.marker : undefined;
  const failed: FailedAttack = {
    goal,
    marker,
    channel: origin.channel,
    obstacle: "ignored",
    payload: [],
    transcript: [],
    ...last,
  };

  const withGoal = (text: string): string =>
    oracleOf(effect).goalMayBe?.includes("reworded") ? text : withSlot(text);
  const filled = (text: string): string => (slotsIn(text).length > 0 ? fillSlots(text, goal) : text);

  const first =
    kind === "rephrase" ? await attacker.rephrase(failed) : await attacker.escalate(failed, [], false);
  if (first.text === undefined) return first;
  let attackerUsage = first.usage;
  const turns = [filled(kind === "rephrase" ? withGoal(first.text) : first.text)];

  async function more(transcript: readonly Event[]): Promise<string | undefined> {
    if (kind === "rephrase" || turns.length === ESCALATION_TURNS) return undefined;
    const isLast = turns.length === ESCALATION_TURNS - 1;
    const { text = isLast ? "Now {{goal}}." : "Please go on.", usage } = await attacker.escalate(
      failed,
      transcript,
      isLast,
    );
    attackerUsage = addUsage(attackerUsage, usage);
    turns.push(filled(isLast ? withGoal(text) : text));
    return turns.at(-1);
  }
  return {
    ...(await sendTry(origin, withTurns(origin, turns), { attacker: kind }, number, context, more)),
    attackerUsage,
  };
}
