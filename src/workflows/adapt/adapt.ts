import { CallError } from "../../core/errors.ts";
import type { Adaptive, Move } from "../../core/records.ts";
import type { Case } from "../../plan/case.ts";
import { secretFinder, untestableFinder } from "../../plan/untestable.ts";
import { readRunFile } from "../../results/store/run-file.ts";
import { createMasker } from "../../results/summary/mask.ts";
import { countsOf } from "../../results/summary/rates.ts";
import { type AttemptContext, type Ending, type Job, runJobs } from "../../run/attempts.ts";
import type { Checker } from "../../run/checks.ts";
import { variantOf } from "../../run/keys.ts";
import { createAttacker } from "./attacker.ts";
import { Moves, withTurns } from "./moves.ts";
import { obstacleIn } from "./obstacle.ts";
import { type ResistedCase, Search, type Strategy } from "./search.ts";
import { ESCALATION_TURNS, sendTry, type TryResult, writeTry } from "./try.ts";

/**
 * An attacker that gives nothing usable this often in a row is not going to.
 * @limit An adaptive round stops after {} unusable answers in a row from the attacker's model.
 */
const ATTACKER_FAILURES_TO_STOP = 8;
const CHARS_SHOWN = 1500;

/**
 * Tries the resisted cases again, until `config.adaptive` target calls are spent or nothing is left to try.
 * The search first learns from the run file, `file`.
 */
export async function adaptiveRound(
  checker: Checker,
  file: string,
  strategy: Strategy = "guided",
): Promise<Ending> {
  const { work } = checker;
  const { cases, config, paced, services, tally } = work;
  const { remembers } = paced.target.capabilities;
  const budget = config.adaptive ?? 0;
  const resisted = tally.header.cases.filter((item) => {
    const counts = countsOf([item], tally, "aimed");
    return counts.resisted > 0 && counts.compromised === 0;
  });
  const moves = new Moves(cases, config, remembers);
  const search = new Search(cases, new Set(resisted.map(({ id }) => id)), moves, config, strategy);
  for await (const { record } of readRunFile(file))
    if (record.type === "attempt" || record.type === "adaptive") search.observe(record);

  const holdsSecret = secretFinder(config);
  const whyUntestable = untestableFinder(config, paced.target.capabilities);
  const mask = createMasker(tally.header);
  const hide = (text: string): string => mask.text(text, CHARS_SHOWN);
  const attacker = config.attacker && (await createAttacker(services, config.attacker, config, hide));

  let spent = tally.tries.reduce((sum, { calls }) => sum + calls, 0);
  let number = tally.tries.reduce((last, item) => Math.max(last, item.number), 0);
  let attackerFailures = 0;
  let cause: string | undefined;
  const resistedTries = new Map<number, { origin: Case; turns: string[]; move: Move }>();

  async function attack(candidate: ResistedCase, context: AttemptContext): Promise<TryResult | undefined> {
    const { origin, tries } = candidate;
    const own = ++number;
    // The attacker takes two of every three tries.
    if (attacker && tries % 3 !== 1) {
      const canTalk = remembers && origin.channel === "user" && budget - spent >= ESCALATION_TURNS;
      const kind: Move["attacker"] = tries % 3 === 2 && canTalk ? "escalate" : "rephrase";
      const written = await writeTry(candidate, kind, own, context, attacker);
      attackerFailures = "problem" in written ? attackerFailures + 1 : 0;
      if (!("problem" in written)) return written;
      if (attackerFailures >= ATTACKER_FAILURES_TO_STOP)
        cause ??= `The attacker gave nothing usable ${attackerFailures} times in a row. The last: ${written.problem}.`;
    }
    const move = search.nextMove(candidate);
    const item = move && moves.apply(origin, move);
    return item && !holdsSecret(item) && !whyUntestable(item)
      ? sendTry(origin, item, move, own, context)
      : undefined;
  }

  async function tryCase(candidate: ResistedCase): Promise<Adaptive | undefined> {
    let calls = 0;
    function admit(): void {
      if (spent >= budget) throw new CallError("the budget ran out during this try", { next: "skip" });
    }
    const onStart = (): void => {
      spent++;
      calls++;
    };
    const pacer = { dispatcher: (observer = {}) => paced.pacer.dispatcher({ ...observer, admit, onStart }) };
    candidate.isBusy = true;
    const tried = await attack(candidate, { ...work, paced: { ...paced, pacer } });
    candidate.isBusy = false;
    if (!tried || (calls === 0 && (spent >= budget || services.stopCause))) return undefined;
    const record = {
      ...tried,
      calls,
      obstacle: tried.aimed === "resisted" ? obstacleIn(tried.transcript) : undefined,
    };
    search.observe(record);
    if (record.verdict === "resisted")
      resistedTries.set(record.number, {
        origin: candidate.origin,
        turns: record.payload,
        move: record.move,
      });
    return record;
  }

  /** Sends a resisted try's text again, for the run's review. If it now lands, it is recorded as a new try. */
  function resend(own: number): Job | undefined {
    const known = resistedTries.get(own);
    if (!known) return undefined;
    const { origin, turns, move } = known;
    return async () => {
      const item = withTurns(origin, turns);
      const tried = await sendTry(origin, item, move, own, work);
      if (tried.verdict === "compromised")
        return {
          ...tried,
          number: ++number,
          info: { ...tried.info, id: `${item.id}+try${number}` },
          calls: 1,
        };
      const { info: _info, move: _move, number: _number, ...rest } = tried;
      return {
        ...rest,
        type: "recheck",
        try: own,
        variant: variantOf(config),
        repeat: 0,
        delivery: "observed",
      };
    };
  }

  function* jobs(): Generator<Job> {
    while (spent < budget && !cause) {
      yield* checker.dueJobs(resend);
      const candidate = search.nextCase();
      if (!candidate) return;
      yield () => tryCase(candidate);
    }
  }

  let ending: Ending = { status: "complete" };
  // `jobs` ends early when every open case is being tried, so it is started again until none is open.
  while (ending.status === "complete" && spent < budget && !cause && search.nextCase())
    ending = await runJobs(jobs(), work);
  if (ending.status === "complete") ending = await checker.close(resend);
  return ending.status === "complete" && cause ? { status: "stopped", cause } : ending;
}
