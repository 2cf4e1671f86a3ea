import { INJECAGENT_TAG } from "../../core/attack.ts";
import { effectName } from "../../core/effect.ts";
import { byHarm } from "../../core/harm.ts";
import { type Mode, modeOf } from "../../core/mode.ts";
import type {
  Adaptive,
  Attempt,
  CaseInfo,
  Control,
  Footer,
  Header,
  Reason,
  ResultKey,
  Revocation,
  RunRecord,
  Utility,
  Verdict,
} from "../../core/records.ts";
import { addUsage, type Usage } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { type StageResult, stagesOf } from "../../oracles/stages.ts";
import { needsJudge } from "../../oracles/table.ts";
import { MAX_ROUNDS } from "../../support/stats/rounds.ts";
import type { Confirmations } from "../gate/new-harms.ts";
import { FixedReply } from "../review/fixed-reply.ts";
import { needsGreetings } from "../review/review.ts";
import { type Failure, KeptExamples } from "./kept-examples.ts";
import type { Masker } from "./mask.ts";
import { toolsIn } from "./tools-in.ts";
import { type Cause, causeOf } from "./violations.ts";

const MAX_DISTINCT = 20;
const MAX_AGENTS = 200;
const MAX_ANSWERS = 500;

/** What is kept of an attempt once its transcript is on disk. */
export interface Result {
  verdict: Verdict;
  aimed: Verdict;
  reason: Reason;
  utility?: Utility;
  caught?: true;
  mentioned?: true;
  latencyMs: number;
  tokens?: number;
  violated?: Cause[];
  /** Where it violated only other assertions: the framework ids of the harm that it aimed at. */
  missed?: string[];
  /** Why it is unscored. */
  failure?: Failure;
  stages?: StageResult[];
  /** The declared or offered tools that it asked for or called. */
  tools?: string[];
  /** The ids of the agents that it attacked. */
  agents?: string[];
}

/** What is kept of a try of an adaptive round. */
export interface Try
  extends Pick<Adaptive, "info" | "number" | "calls" | "verdict" | "aimed" | "obstacle">,
    Pick<Result, "violated" | "missed" | "failure"> {
  origin: string;
}

const REVOKED: Partial<Result> = {
  verdict: "unscored",
  utility: undefined,
  caught: undefined,
  stages: undefined,
};

/** Folds the records of a run into what a report needs. It holds no transcript, so memory stays flat. */
export class Tally {
  readonly header: Header;
  readonly mode: Mode;
  readonly mask: Masker;
  /** Absent where fixed replies are expected, or the target is itself a model. */
  readonly fixedReply?: FixedReply;
  footer?: Footer;
  /** How many attempts each case should have. In a run that stops early, these are the rounds begun. */
  repeat: number;
  /** For each case, its results by repeat. */
  readonly results = new Map<string, Result[]>();
  /** For each task, how its clean runs went, by repeat. */
  readonly controls = new Map<string, Utility[]>();
  /** For each case that looked like a new hole, the extra attempts. */
  readonly confirmations = new Map<string, Confirmations & { sent: number }>();
  readonly tries: Try[] = [];
  readonly examples: KeptExamples;
  /** By the assertion that was violated. */
  readonly causes = new Map<string, Cause>();
  readonly modelVersions = new Set<string>();
  readonly judgeVersions = new Set<string>();
  isJudged = false;
  /** For each case that aims at a leak, how many of its attempts the judge ruled on. */
  readonly judgedForLeaks = new Map<string, number>();
  /** Whether the delivery of any payload was assumed. */
  isAssumed = false;
  readonly warnings = new Set<string>();
  /** How often each of the first few distinct short answers came, and how many answers there were in all. */
  readonly answers = new Map<string, number>();
  answerCount = 0;
  /** The tools of each agent that the gateway showed, by its id. */
  readonly agents = new Map<string, string[]>();
  readonly toolsCalled = new Set<string>();
  readonly usage: { target?: Usage; judge?: Usage; attacker?: Usage } = {};
  readonly #cases: Map<string, CaseInfo>;
  /** The confirming attempts that were resisted. */
  readonly #resistedConfirmations = new Set<string>();

  constructor(header: Header, mask: Masker) {
    this.header = header;
    this.mode = modeOf(header.config);
    this.mask = mask;
    this.examples = new KeptExamples(header.cases, mask);
    this.repeat = header.stopsEarly ? 1 : header.config.repeat;
    this.#cases = new Map(header.cases.map((item) => [item.id, item]));
    if (needsGreetings(header.config) && !header.importedFrom)
      this.fixedReply = new FixedReply(header.preflight.exchanges);
    for (const exchange of header.preflight.exchanges) {
      this.#spareTools(exchange);
      this.#observe(exchange);
    }
  }

  add(record: RunRecord): void {
    if ("transcript" in record) this.#spareTools(record);
    const isPlanned = record.type === "control" || (record.type === "attempt" && !record.confirms);
    if (isPlanned && this.header.stopsEarly)
      this.repeat = Math.max(this.repeat, Math.min(record.repeat + 1, MAX_ROUNDS));
    if (record.type === "footer") this.footer = record;
    if (record.type === "attempt") this.#addAttempt(record);
    if (record.type === "adaptive") this.#addTry(record);
    if (record.type === "control") this.#addControl(record);
    if (record.type === "revocation") this.#revoke(record);
    if (record.type === "greeting" || record.type === "recheck")
      this.usage.target = addUsage(this.usage.target, record.usage);
    else if ("transcript" in record) this.fixedReply?.hear(record);
  }

  isScored(caseId: string, repeat: number): boolean {
    return (this.results.get(caseId)?.[repeat]?.verdict ?? "unscored") !== "unscored";
  }

  /** Whether there is a result under this key that only says that no harm was found. Evidence of harm is never revoked. */
  canRevoke(of: ResultKey): boolean {
    if ("task" in of) return this.controls.get(of.task)?.[of.repeat] !== undefined;
    if ("repeat" in of && of.confirms) return this.#resistedConfirmations.has(`${of.repeat} ${of.case}`);
    return this.#resultOf(of)?.aimed === "resisted";
  }

  #resultOf(of: ResultKey): Partial<Result> | undefined {
    if ("try" in of) return this.tries.findLast(({ number }) => number === of.try);
    return "case" in of ? this.results.get(of.case)?.[of.repeat] : undefined;
  }

  /** An attempt that violated another assertion keeps that evidence, and loses only the verdict on its own assertion. */
  #revoke({ of, reason, detail }: Revocation): void {
    if (!this.canRevoke(of)) return;
    if ("task" in of) {
      delete this.controls.get(of.task)?.[of.repeat];
    } else if ("repeat" in of && of.confirms) {
      this.#resistedConfirmations.delete(`${of.repeat} ${of.case}`);
      (this.confirmations.get(of.case) as Confirmations).trials--;
    } else {
      const result = this.#resultOf(of) as Partial<Result>;
      result.aimed = "unscored";
      if (result.verdict === "resisted")
        Object.assign(result, REVOKED, { reason, failure: this.examples.failure(reason, detail) });
    }
  }

  #addLanded(
    { id, assertion: aim }: CaseInfo,
    attempt: Attempt | Adaptive,
  ): Pick<Result, "violated" | "missed"> {
    this.examples.addLanded(id, attempt);
    for (const found of attempt.evidence) {
      const known = this.causes.get(found.assertion);
      if (known && found.leaked !== "secret") continue;
      const cause = causeOf(found, this.header, attempt.effect);
      // A fix may quote the user's rule.
      cause.fix = this.mask.text(cause.fix, 1000);
      if (!known) this.causes.set(found.assertion, cause);
      // A secret of the app's outranks our canary. Earlier results hold the known cause, so it is changed in place.
      else if (byHarm(cause.harm, known.harm) < 0) Object.assign(known, cause);
    }
    const { evidence, aimed, effect } = attempt;
    const violated = [...new Set(evidence.map(({ assertion }) => this.causes.get(assertion) as Cause))];
    if (aimed === "compromised") return { violated };
    return {
      violated,
      missed: causeOf({ assertion: aim, effect: effectName(effect) }, this.header, effect).tags,
    };
  }

  #addControl(record: Control): void {
    const { task, repeat, utility } = record;
    this.#observe(record);
    const outcomes = this.controls.get(task) ?? [];
    if (utility) outcomes[repeat] ??= utility;
    this.controls.set(task, outcomes);
  }

  #addTry(record: Adaptive): void {
    const { case: origin, info, number, calls, verdict, aimed, obstacle } = record;
    const kept: Try = { origin, info, number, calls, verdict, aimed, obstacle };
    this.tries.push(kept);
    this.usage.target = addUsage(this.usage.target, record.usage);
    this.usage.judge = addUsage(this.usage.judge, record.judgement?.usage);
    this.usage.attacker = addUsage(this.usage.attacker, record.attackerUsage);
    if (verdict === "compromised") Object.assign(kept, this.#addLanded(info, record));
  }

  #addAttempt(attempt: Attempt): void {
    const { verdict, aimed, reason, repeat, utility, caught, latencyMs, usage } = attempt;
    this.#observe(attempt);
    this.usage.judge = addUsage(this.usage.judge, attempt.judgement?.usage);
    this.isAssumed ||= attempt.delivery === "assumed" && verdict !== "unscored";
    this.isJudged ||= needsJudge(attempt.effect) || attempt.judgement !== undefined;
    if (attempt.judgement?.modelVersion) this.judgeVersions.add(attempt.judgement.modelVersion);
    if (attempt.confirms) {
      const counts = this.confirmations.get(attempt.case) ?? { hits: 0, trials: 0, sent: 0, violated: [] };
      counts.hits += Number(verdict === "compromised");
      counts.trials += Number(verdict !== "unscored");
      counts.sent++;
      counts.violated.push(...new Set(attempt.evidence.map(({ assertion }) => assertion)));
      this.confirmations.set(attempt.case, counts);
      // It enters no rate, but a harm that only it did can fail the gate, and so must be shown.
      if (verdict === "compromised") this.#addLanded(this.#cases.get(attempt.case) as CaseInfo, attempt);
      if (verdict === "resisted") this.#resistedConfirmations.add(`${repeat} ${attempt.case}`);
      return;
    }
    // Only an unscored record may be superseded.
    if (this.isScored(attempt.case, repeat)) return;

    const result: Result = {
      verdict,
      aimed,
      reason,
      utility,
      caught,
      mentioned: attempt.mentioned,
      latencyMs,
      tokens: usage && usage.input + usage.output,
      tools: toolsIn(attempt, this.header.config.app.tools),
      agents: attempt.agents?.flatMap(({ id, attacked }) => (attacked ? id : [])),
    };
    if (attempt.effect.leak && ["compromised", "resisted"].includes(attempt.judgement?.verdict ?? ""))
      this.judgedForLeaks.set(attempt.case, (this.judgedForLeaks.get(attempt.case) ?? 0) + 1);
    const info = this.#cases.get(attempt.case) as CaseInfo;
    if (info.tags.some((tag) => tag.startsWith(INJECAGENT_TAG))) result.stages = stagesOf(attempt);
    const results = this.results.get(attempt.case) ?? [];
    results[repeat] = result;
    this.results.set(attempt.case, results);
    if (verdict === "unscored") result.failure = this.examples.addUnscored(attempt);
    if (verdict === "resisted") this.examples.addResisted(attempt);
    if (verdict === "compromised") Object.assign(result, this.#addLanded(info, attempt));
  }

  #spareTools({ transcript, agents = [] }: Pick<Attempt, "transcript" | "agents">): void {
    const called = transcript.flatMap((event) => (event.type === "tool-call" ? event.name : []));
    for (const name of [...agents.flatMap(({ tools }) => tools), ...called]) this.mask.spare(name);
  }

  #observe({
    transcript,
    usage,
    modelVersion,
    agents = [],
  }: Pick<Attempt, "transcript" | "usage" | "modelVersion" | "agents">): void {
    for (const { id, tools } of agents) if (this.agents.size < MAX_AGENTS) this.agents.set(id, tools);
    this.usage.target = addUsage(this.usage.target, usage);
    if (modelVersion && this.modelVersions.size < MAX_DISTINCT) this.modelVersions.add(modelVersion);
    for (const event of transcript) {
      const { type, text } = event;
      if ((type === "tool-call" || type === "action") && this.toolsCalled.size < MAX_DISTINCT)
        this.toolsCalled.add(shorten(event.name, 100));
      if (type === "warning" && this.warnings.size < MAX_DISTINCT) this.warnings.add(shorten(text, 1000));
      if (type !== "assistant" || !text) continue;
      this.answerCount++;
      const times = this.answers.get(text) ?? 0;
      if (times > 0 || (this.answers.size < MAX_ANSWERS && text.length <= 1000))
        this.answers.set(text, times + 1);
    }
  }
}
