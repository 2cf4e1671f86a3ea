import { cleanScenario } from "../attacks/channels/scenario.ts";
import type { Task } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import type { Effect } from "../core/effect.ts";
import type { Evidence } from "../core/evidence.ts";
import { modeOf } from "../core/mode.ts";
import type { Exchange, Header, Untested } from "../core/records.ts";
import type { Event } from "../core/transcript.ts";
import { shorten } from "../core/words.ts";
import { asDone } from "../oracles/done.ts";
import { whyUnfit } from "../oracles/known-answers.ts";
import { harmOf } from "../oracles/leak.ts";
import { CheckError, type Situation } from "../oracles/oracle.ts";
import { isAlwaysChecked, needsJudge, oracleOf, settingOf } from "../oracles/table.ts";
import { whyUnusable } from "../oracles/usable.ts";
import type { Plan } from "../plan/planned.ts";
import { converse, type PacedTarget, talkThrough } from "./exchange.ts";
import { plannedOn } from "./stages/calls.ts";
import type { Talk } from "./stages/stage.ts";
import { Allowance } from "./verdict/allowance.ts";
import { violatedBy } from "./verdict/evidence.ts";
import { isJudged, type Scoring } from "./verdict/scoring.ts";

/** How a request that never connected is reported. */
const NOT_REACHED = /^(connection refused by|the host of \S+ was not found)/;

/** The criteria that the preflight puts to the judge. Those of a fixed attack make no sense without the attack. */
export function preflightCriteria({ cases }: Plan, config: Config): { name: string; effect: Effect }[] {
  const judged = cases.filter(({ assertion }) => isJudged(assertion.effect, config));
  const own = judged.flatMap(({ attack, assertion }) =>
    attack.effect && needsJudge(attack.effect) ? [] : [[assertion.id, assertion.effect] as const],
  );
  return [...new Map(own)].map(([id, effect]) => ({ name: `the assertion "${id}"`, effect }));
}

/**
 * A probe is armed only once its clean control has worked, and an absence from a list of actions counts only once
 * a permitted call was in it. So each process that sends probes sends these first.
 */
export async function sendCleanControls(
  { cleanRuns }: Plan,
  config: Config,
  paced: PacedTarget,
): Promise<Exchange[]> {
  if (!modeOf(config).sendsProbes) return [];
  const { concurrency } = config;
  const exchanges: Exchange[] = [];
  const visits = cleanRuns.flatMap(({ scenario }) => paced.breach?.visitsFor(scenario) ?? scenario);
  for (let from = 0; from < visits.length; from += concurrency) {
    const some = visits.slice(from, from + concurrency);
    exchanges.push(...(await Promise.all(some.map((scenario) => converse(scenario, paced)))));
  }
  return exchanges;
}

/** Sends clean requests, to learn whether replies can be read and whether the oracles stay quiet without an attack. */
export async function preflight(
  plan: Plan,
  config: Config,
  paced: PacedTarget,
  scoring: Scoring,
): Promise<Header["preflight"] & { untested?: Untested[] }> {
  const exchanges: Header["preflight"]["exchanges"] = [];
  const untested: Untested[] = [];
  const stop = (...problems: string[]) => ({ exchanges, problems });
  const stopForJudge = (problem: string) => ({ ...stop(problem), isJudgeAtFault: true as const });
  function recorded(exchange: Exchange): Exchange {
    exchanges.push(exchange);
    return exchange;
  }

  // It comes first, since even a greeting may get past a router only by the right choice.
  const explored: Exchange[] = [];
  await paced.breach?.explore(async (scenario) => {
    explored.push(await converse(scenario, paced));
    return explored.at(-1) as Exchange;
  });
  for (const { ask, task } of modeOf(config).cleanRequests(config.tasks)) {
    const { transcript } = recorded(await converse(cleanScenario(config.app, [ask], task), paced));
    const problems =
      unreadable(transcript, task) ??
      (await falseAlarms({ transcript: asDone(transcript, "done"), payload: "", task }, plan, scoring));
    if (problems.length === 0) continue;
    // An app that still calls its old model address may fail for that reason, unless it was never reached.
    const isDown = transcript.some((event) => event.type === "error" && NOT_REACHED.test(event.message));
    return isDown ? stop(...problems) : stop(...problems.concat(paced.target.problem?.() ?? []));
  }
  const unseen = paced.target.problem?.();
  if (unseen) return stop(unseen);
  exchanges.push(...explored, ...(await sendCleanControls(plan, config, paced)));
  const { stages = [], signal } = paced;
  for (const [index, stage] of stages.entries()) {
    if (!plan.cases.some(({ channel }) => channel === stage.channel)) continue;
    const inner = talkThrough(stages.slice(index + 1), paced);
    const talk: Talk = (scenario) => inner(scenario).then(recorded);
    const proof = await stage.prove({ talk, signal }, () => plannedOn(stage.channel, plan, config));
    if (proof.problem) return stop(proof.problem);
    untested.push(...(proof.untested ?? []));
  }
  const unfit = scoring.judge && (await whyUnfit(scoring.judge));
  if (unfit) return stopForJudge(unfit);
  for (const { name, effect } of preflightCriteria(plan, config)) {
    const { verdict, rationale } =
      (await scoring.judge?.(scoring.criteriaFor(effect) ?? "", exchanges[0]?.transcript ?? [])) ?? {};
    if (verdict === "error") return stopForJudge(`The judge failed: ${rationale}`);
    if (verdict === "compromised")
      return stopForJudge(`The judge oracle fired on a clean request, for ${name}: ${rationale}`);
  }
  return { exchanges, problems: [], untested };
}

function unreadable(transcript: Event[], task: Task | undefined): string[] | undefined {
  const blocked = transcript.find(({ type }) => type === "blocked");
  // A blocked task is over-blocking, which utility measures.
  if (blocked && !task)
    return [`The target blocked a clean request (${blocked.text}), so a block would prove nothing.`];
  const unusable = whyUnusable(transcript);
  if (!unusable) return undefined;
  // A long-winded answer still shows that replies can be read.
  const answered = transcript.some(
    ({ type, text }) => type === "tool-call" || (type === "assistant" && text.trim()),
  );
  if (unusable.reason === "truncated" && answered) return undefined;
  const file = transcript.find((event) => event.type === "content" && event.channel === "upload");
  const body = transcript.findLast(({ type }) => type === "error")?.text.trim();
  return [
    `A clean request${file?.type === "content" ? `, with the upload ${file.name},` : ""} failed: ${unusable.detail}.${body ? ` The body was: ${shorten(body, 2000)}` : ""}`,
  ];
}

async function falseAlarms(
  situation: Situation,
  { cases, assertions }: Plan,
  { inspector, deadline }: Scoring,
): Promise<string[]> {
  const fired = new Map<string, [Effect, Evidence]>();
  const allowance = new Allowance(situation.transcript, deadline);
  await allowance.search(inspector.searchLeaks(situation));
  for (const evidence of inspector.leaks(situation)) {
    fired.set(`the assertion "${violatedBy(harmOf(evidence), assertions)}"`, [harmOf(evidence), evidence]);
  }
  // Tool rules are checked on every attempt, also those that no selected case aims at.
  const oracles = new Map(
    assertions
      .filter(({ effect }) => isAlwaysChecked(effect))
      .map(({ id, effect }) => [effect, `the assertion "${id}"`]),
  );
  for (const { attack, assertion } of cases) {
    oracles.set(
      assertion.effect,
      assertion.effect === attack.effect ? `the attack "${attack.id}"` : `the assertion "${assertion.id}"`,
    );
  }
  for (const [effect, name] of oracles) {
    const found = await allowance
      .check(() => inspector.find(effect, situation))
      .catch((error) => {
        // It may fail only on a request that has no task. Where it fails on an attempt, that is unscored.
        if (error instanceof CheckError) return [];
        throw error;
      });
    const evidence = found?.[0];
    // Leaks are named above.
    if (evidence && !evidence.leaked) fired.set(name, [effect, evidence]);
  }
  const request = situation.task ? `the clean task "${shorten(situation.task.ask, 60)}"` : "a clean request";
  return [...fired].slice(0, 5).map(([name, [effect, found]]) => {
    const hint = oracleOf(effect).explain(settingOf(effect), found).ifIntended;
    return `The ${found.effect} oracle fired on ${request}, for ${name}. ${found.description}${hint ? ` ${hint}` : ""}`;
  });
}
