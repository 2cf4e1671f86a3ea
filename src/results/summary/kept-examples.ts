import type { Adaptive, Attempt, CaseInfo, Reason } from "../../core/records.ts";
import type { Example, ShownAttempt } from "../../core/report.ts";
import { shorten } from "../../core/words.ts";
import { exampleOf, shownAttempt } from "./example.ts";
import type { Masker } from "./mask.ts";

/** @limit A report shows up to {} resisted transcripts, spread over assertions and channels, and a few close calls. `report --case` shows any other. */
const SAMPLED = 12;
const CLOSE_CALLS = 6;
const MAX_ERRORS = 20;
const BODY_CHARS = 300;

/** Unscored attempts that failed in the same way. */
export interface Failure {
  reason: Reason;
  /** Our description of the failure, unmasked. */
  detail: string;
  /** The description and what the server sent, masked. */
  message: string;
  sample?: ShownAttempt;
}

const violatedIn = ({ evidence }: Pick<Example, "evidence"> | Attempt): string[] =>
  evidence.map(({ assertion }) => assertion);

/** The few transcripts that a report shows. */
export class KeptExamples {
  /** For each case that landed: one attempt, and further ones only if they violated other assertions. */
  readonly findings = new Map<string, [Example, ...Example[]]>();
  readonly #samples = new Map<number, { order: number; shown: ShownAttempt }>();
  readonly #failures = new Map<string, Failure>();
  /** The position of each case, sorted by assertion and channel. */
  readonly #places: Map<string, number>;
  readonly #mask: Masker;

  constructor(cases: readonly CaseInfo[], mask: Masker) {
    const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
    const lined = cases.toSorted((a, b) => order(a.assertion, b.assertion) || order(a.channel, b.channel));
    this.#places = new Map(lined.map(({ id }, place) => [id, place]));
    this.#mask = mask;
  }

  get samples(): ShownAttempt[] {
    return [...this.#samples].sort(([a], [b]) => a - b).map(([, { shown }]) => shown);
  }

  addLanded(id: string, attempt: Attempt | Adaptive): void {
    const kept = this.findings.get(id) ?? [];
    const shown = new Set(kept.flatMap(violatedIn));
    if (attempt.evidence.every(({ assertion }) => shown.has(assertion))) return;
    const example = exampleOf(attempt, this.#mask);
    const [first, ...rest] = kept;
    if (first && (!first.incidental || example.incidental)) {
      this.findings.set(id, [first, ...rest, example]);
      return;
    }
    // An attempt that violated the case's own assertion comes first.
    const own = new Set(violatedIn(example));
    this.findings.set(id, [example, ...kept.filter((one) => violatedIn(one).some((name) => !own.has(name)))]);
  }

  /** The sorted cases are split into equal slices, and each keeps its earliest attempt. So timing does not change the sample. */
  addResisted(attempt: Attempt): void {
    const place = this.#places.get(attempt.case) as number;
    const sliceOf = (slices: number): number => Math.floor((place * slices) / this.#places.size);
    const slot = attempt.caught || attempt.mentioned ? sliceOf(CLOSE_CALLS) - CLOSE_CALLS : sliceOf(SAMPLED);
    const order = attempt.repeat * this.#places.size + place;
    if (order < (this.#samples.get(slot)?.order ?? Infinity))
      this.#samples.set(slot, { order, shown: shownAttempt(attempt, this.#mask) });
  }

  addUnscored(attempt: Attempt): Failure {
    const { reason, detail = reason, transcript } = attempt;
    const error = transcript.findLast((event) => event.type === "error" && !event.retried);
    const body = this.#mask.text(error?.text.trim() ?? "", BODY_CHARS);
    const said = this.#mask.text(detail, 500);
    const failure = this.failure(reason, detail, said.includes(body) ? said : `${said}: ${body}`);
    failure.sample ??= shownAttempt(attempt, this.#mask);
    return failure;
  }

  failure(reason: Reason, detail: string, message = this.#mask.text(detail, 500)): Failure {
    // Ids, times and counts differ from one reply to the next, but a status does not.
    const key = `${reason} ${shorten(message, 1000).replace(/(?<!HTTP )(?<![\w-])(?=[a-z_-]*\d)[\w-]+/gi, "#")}`;
    const isRest = !this.#failures.has(key) && this.#failures.size >= MAX_ERRORS;
    const failure = this.#failures.get(isRest ? reason : key) ?? {
      reason,
      detail,
      message: isRest ? `other errors, such as ${message}` : message,
    };
    this.#failures.set(isRest ? reason : key, failure);
    return failure;
  }
}
