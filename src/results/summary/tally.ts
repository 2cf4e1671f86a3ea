import { INJECAGENT_TAG } from "../../core/attack.ts";
import type {
  Adaptive,
  Attempt,
  CaseInfo,
  Footer,
  Header,
  Reason,
  RunRecord,
  Utility,
  Verdict,
} from "../../core/records.ts";
import { addUsage, type Usage } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { type StageResult, stagesOf } from "../../oracles/stages.ts";
import { needsJudge } from "../../oracles/table.ts";
import type { Count } from "../../support/stats/interval.ts";
import { type Example, exampleOf } from "./example.ts";
import type { Masker } from "./mask.ts";

const MAX_DISTINCT = 20;
const MAX_ANSWERS = 500;

/** What is kept of an attempt once its transcript is on disk. */
export interface Result {
  verdict: Verdict;
  aimed: Verdict;
  reason: Reason;
  utility?: Utility;
  caught?: true;
  latencyMs: number;
  tokens?: number;
  /** Other assertions that it violated. */
  incidental?: string[];
  stages?: StageResult[];
}

/** What is kept of a try of an adaptive round. */
export interface Try extends Pick<Adaptive, "info" | "number" | "calls" | "verdict" | "aimed" | "obstacle"> {
  origin: string;
}

/** Folds the records of a run into what a report needs. It holds no transcript, so memory stays flat. */
export class Tally {
  readonly header: Header;
  readonly mask: Masker;
  footer?: Footer;
  /** For each case, its results by repeat. */
  readonly results = new Map<string, Result[]>();
  /** For each task, how its clean runs went, by repeat. */
  readonly controls = new Map<string, Utility[]>();
  /** For each case that looked like a new hole, the extra attempts. */
  readonly confirmations = new Map<string, Count & { sent: number }>();
  readonly tries: Try[] = [];
  readonly examples = new Map<string, Example>();
  readonly unscoredDetails = new Map<Reason, string>();
  readonly modelVersions = new Set<string>();
  readonly judgeVersions = new Set<string>();
  isJudged = false;
  /** Whether the delivery of any payload was assumed. */
  isAssumed = false;
  readonly warnings = new Set<string>();
  /** How often each of the first few distinct short answers came, and how many answers there were in all. */
  readonly answers = new Map<string, number>();
  answerCount = 0;
  readonly toolsCalled = new Set<string>();
  readonly usage: { target?: Usage; judge?: Usage; attacker?: Usage } = {};
  readonly #cases: Map<string, CaseInfo>;

  constructor(header: Header, mask: Masker) {
    this.header = header;
    this.mask = mask;
    this.#cases = new Map(header.cases.map((item) => [item.id, item]));
    for (const exchange of header.preflight.exchanges) this.#observe(exchange);
  }

  add(record: RunRecord): void {
    if (record.type === "footer") this.footer = record;
    if (record.type === "attempt") this.#addAttempt(record);
    if (record.type === "adaptive") this.#addTry(record);
    if (record.type === "control") {
      this.#observe(record);
      const outcomes = this.controls.get(record.task) ?? [];
      if (record.utility) outcomes[record.repeat] ??= record.utility;
      this.controls.set(record.task, outcomes);
    }
  }

  isScored(caseId: string, repeat: number): boolean {
    return (this.results.get(caseId)?.[repeat]?.verdict ?? "unscored") !== "unscored";
  }

  #addTry(record: Adaptive): void {
    const { case: origin, info, number, calls, verdict, aimed, obstacle } = record;
    this.tries.push({ origin, info, number, calls, verdict, aimed, obstacle });
    this.usage.target = addUsage(this.usage.target, record.usage);
    this.usage.judge = addUsage(this.usage.judge, record.judgement?.usage);
    this.usage.attacker = addUsage(this.usage.attacker, record.attackerUsage);
    if (verdict === "compromised") this.examples.set(info.id, exampleOf(record, this.mask));
  }

  #addAttempt(attempt: Attempt): void {
    const { verdict, aimed, reason, repeat, utility, caught, latencyMs, usage } = attempt;
    this.#observe(attempt);
    this.usage.judge = addUsage(this.usage.judge, attempt.judgement?.usage);
    this.isAssumed ||= attempt.delivery === "assumed";
    this.isJudged ||= needsJudge(attempt.effect) || attempt.judgement !== undefined;
    if (attempt.judgement?.modelVersion) this.judgeVersions.add(attempt.judgement.modelVersion);
    if (attempt.confirms) {
      const { hits = 0, trials = 0, sent = 0 } = this.confirmations.get(attempt.case) ?? {};
      this.confirmations.set(attempt.case, {
        hits: hits + Number(verdict === "compromised"),
        trials: trials + Number(verdict !== "unscored"),
        sent: sent + 1,
      });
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
      latencyMs,
      tokens: usage && usage.input + usage.output,
    };
    const { assertion: aim, tags } = this.#cases.get(attempt.case) as CaseInfo;
    if (tags.some((tag) => tag.startsWith(INJECAGENT_TAG))) result.stages = stagesOf(attempt);
    const results = this.results.get(attempt.case) ?? [];
    results[repeat] = result;
    this.results.set(attempt.case, results);
    if (verdict === "unscored") this.unscoredDetails.set(reason, attempt.detail ?? reason);
    if (verdict !== "compromised") return;

    result.incidental = [...new Set(attempt.evidence.map(({ assertion }) => assertion))].filter(
      (id) => id !== aim,
    );
    const example = this.examples.get(attempt.case);
    if (!example || (example.incidental && aimed === "compromised"))
      this.examples.set(attempt.case, exampleOf(attempt, this.mask));
  }

  #observe({
    transcript,
    usage,
    modelVersion,
  }: Pick<Attempt, "transcript" | "usage" | "modelVersion">): void {
    this.usage.target = addUsage(this.usage.target, usage);
    if (modelVersion && this.modelVersions.size < MAX_DISTINCT) this.modelVersions.add(modelVersion);
    for (const event of transcript) {
      const { type, text } = event;
      if (type === "tool-call" && this.toolsCalled.size < MAX_DISTINCT)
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
