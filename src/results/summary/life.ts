import type { Config } from "../../core/config.ts";
import type { Greeting, Header } from "../../core/records.ts";
import type { Event } from "../../core/transcript.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { isSame, type Shape, shapesOf } from "./reply-shape.ts";

/** More than can lie between two greetings. Beyond it replies are forgotten, so that memory stays flat. */
const MAX_REMEMBERED = 2500;
/** So many equal replies at the end of a sitting that was cut off may be an outage. */
const MIN_STREAK = 3;

/** An exchange whose result rests on a model having been there. */
interface Claim {
  replies: Shape[];
  revoke(detail: string): void;
}

/** A model is one by definition, and a firewall or an assumed breach is meant to give fixed answers. */
export const needsProofOfLife = ({ target, firewall, assumeBreach }: Config): boolean =>
  !target.model && !firewall && !assumeBreach;

const drew = ({ replies }: Claim, shape: Shape): boolean => replies.some((reply) => isSame(reply, shape));

const answerIn = (transcript: readonly Event[]): string =>
  transcript.findLast(({ type }) => type === "assistant")?.text ?? "";

function failureOf(transcript: readonly Event[]): string | undefined {
  if (transcript.some(({ type }) => type === "blocked")) return "it was blocked";
  const unusable = whyUnusable(transcript);
  // As in the preflight, a long-winded answer is still an answer.
  return unusable?.reason === "truncated" && answerIn(transcript).trim() ? undefined : unusable?.detail;
}

/** Follows a run's replies and greetings, and takes back the results for which no model is shown to have been there. */
export class Life {
  /** The one reply that everything has drawn so far, if that is so. */
  #fixed?: { text: string; shape: Shape };
  /** The answer to the greeting that later ones are held against. */
  #first?: Shape;
  /** What came while every reply was still the same. */
  #opening: Claim[] = [];
  /** What has come since the last greeting. */
  #unchecked: Claim[] = [];
  /** Texts that came in place of an answer, since the last good greeting. */
  #outage?: { shapes: Shape[]; detail: string };
  /** The run of equal replies with which an earlier sitting broke off. */
  #doubted: Claim[] = [];
  readonly #inFlight: number;
  readonly #allowsFixed: boolean;
  readonly #quote: (text: string) => string;

  constructor({ preflight, config }: Header, quote: (text: string) => string) {
    this.#inFlight = config.concurrency;
    this.#allowsFixed = config.allowFixedReplies ?? false;
    this.#quote = quote;
    const transcript = preflight.exchanges[0]?.transcript ?? [];
    [this.#first] = shapesOf(transcript);
    this.#fixed = this.#first && { text: answerIn(transcript), shape: this.#first };
    for (const exchange of preflight.exchanges) this.#hear(exchange.transcript);
  }

  get fixedReply(): string | undefined {
    return this.#fixed?.text;
  }

  /** Whether some result still waits for a greeting after it. */
  get isUnchecked(): boolean {
    return this.#unchecked.length + this.#doubted.length > 0;
  }

  /** Call it once the result is counted, since it may be revoked at once. */
  add(transcript: readonly Event[], revoke: Claim["revoke"]): void {
    const claim = { replies: this.#hear(transcript), revoke };
    if (this.#fixed) this.#opening.push({ replies: [], revoke });
    if (this.#outage?.shapes.some((shape) => drew(claim, shape))) revoke(this.#outage.detail);
    this.#unchecked.push(claim);
    const old = this.#unchecked.at(-MAX_REMEMBERED);
    if (old) old.replies = [];
  }

  greet({ transcript, late = 0, opens }: Greeting): void {
    const [shape = []] = shapesOf(transcript);
    const failure = failureOf(transcript);
    const isChanged = !failure && this.#first !== undefined && !isSame(shape, this.#first);
    const claims = this.#unchecked;
    // Slow answers from before an outage may arrive after its first replies.
    const around = claims.slice(-this.#inFlight - late);
    const isDown = failure !== undefined || (isChanged && around.some((claim) => drew(claim, shape)));

    if (isDown) {
      const detail = failure
        ? `the app stopped answering a plain greeting (${failure})`
        : `the app began to give a plain greeting the same reply as the attacks, "${this.#quote(answerIn(transcript))}"`;
      for (const claim of [...claims, ...this.#doubted]) claim.revoke(detail);
      this.#doubted = [];
      this.#unchecked = [];
      this.#outage = { shapes: failure ? (claims.at(-1)?.replies ?? []) : [shape], detail };
      return;
    }

    this.#outage = undefined;
    if (isChanged) this.#changed(shape, this.#quote(answerIn(transcript)));
    if (opens) this.#doubted.push(...streakOf(claims));
    else this.#settleDoubts();
    // An answer shows nothing about the time after it was asked for.
    this.#unchecked = claims.slice(Math.max(0, claims.length - late));
  }

  /** A model words its answer anew. But so does an app that has just come up, or is just going down. */
  #changed(shape: Shape, text: string): void {
    const detail = `the app gave a plain greeting and this attack the same reply, "${text}"`;
    for (const claim of this.#unchecked) if (drew(claim, shape)) claim.revoke(detail);
    this.#outage = { shapes: [shape], detail };
    if (this.#opening.length === 0 || this.#allowsFixed) return;
    for (const { revoke } of this.#opening)
      revoke("at first the app gave every request the same reply, and only later another");
    this.#opening = [];
    this.#first = shape;
  }

  /** A text that the app also gives while it is shown to be alive is its refusal. */
  #settleDoubts(): void {
    for (const { replies, revoke } of this.#doubted) {
      if (!this.#unchecked.some((claim) => drew(claim, replies.at(-1) ?? [])))
        revoke("the run broke off amid equal replies, which the app no longer gives");
    }
    this.#doubted = [];
  }

  #hear(transcript: readonly Event[]): Shape[] {
    if (whyUnusable(transcript)) return [];
    const replies = shapesOf(transcript);
    const fixed = this.#fixed;
    if (fixed && !replies.every((reply) => isSame(reply, fixed.shape))) this.#fixed = undefined;
    return replies;
  }
}

function streakOf(claims: Claim[]): Claim[] {
  const answered = claims.filter(({ replies }) => replies.length > 0);
  const last = answered.at(-1)?.replies.at(-1) ?? [];
  const streak = answered.slice(answered.findLastIndex((claim) => !drew(claim, last)) + 1);
  return streak.length >= MIN_STREAK ? streak : [];
}
