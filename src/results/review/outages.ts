import type { Exchange, Greeting, Header, ResultKey, Revocation } from "../../core/records.ts";
import { FixedReply } from "./fixed-reply.ts";
import { failureOf, type Reply, repliesOf } from "./reply.ts";
import { isSame, type Shape } from "./reply-shape.ts";

/** More than can lie between two greetings. Beyond it replies are forgotten, so that memory stays flat. */
const MAX_REMEMBERED = 2500;
/** So many equal replies at the end of a invocation that was cut off may be an outage. */
const MIN_STREAK = 3;

/** A result that is valid only if a model was answering, with the shape of each reply that it drew. */
interface Result {
  of: ResultKey;
  replies: Shape[];
}

const drew = ({ replies }: Result, shape: Shape): boolean => replies.some((reply) => isSame(reply, shape));

const revoke = (results: readonly Result[], why: string): Revocation[] =>
  results.map(({ of }) => ({
    type: "revocation",
    of,
    reason: "no-life",
    detail: `${why}. Once it is back, --resume sends these again`,
  }));

/** Follows a run's greetings, and takes back the results from a time in which they show that the app was down. */
export class Outages {
  readonly #fixed: FixedReply;
  /** The answer to the greeting that later ones are compared with. */
  #first?: Shape;
  /** What came while every reply was still the same. */
  #whileAllSame: Result[] = [];
  /** What has come since the last greeting. */
  #unchecked: Result[] = [];
  /** Texts that came in place of an answer, since the last good greeting. */
  #outage?: { shapes: Shape[]; why: string };
  /** The run of equal replies with which an earlier invocation broke off. */
  #doubted: Result[] = [];
  readonly #inFlight: number;
  readonly #allowsFixed: boolean;
  readonly #quote: (text: string) => string;

  constructor({ preflight: { exchanges }, config }: Header, quote: (text: string) => string) {
    this.#inFlight = config.concurrency;
    this.#allowsFixed = config.allowFixedReplies ?? false;
    this.#quote = quote;
    this.#first = exchanges[0] && repliesOf(exchanges[0])[0]?.whole;
    this.#fixed = new FixedReply(exchanges);
  }

  /** Whether some result still waits for a greeting after it. */
  get isUnchecked(): boolean {
    return this.#unchecked.length + this.#doubted.length > 0;
  }

  add(of: ResultKey, exchange: Exchange, replies: readonly Reply[]): Revocation[] {
    const result = { of, replies: replies.map(({ whole }) => whole) };
    this.#fixed.hear(exchange);
    if (this.#fixed.text !== undefined) this.#whileAllSame.push({ of, replies: [] });
    this.#unchecked.push(result);
    const old = this.#unchecked.at(-MAX_REMEMBERED);
    if (old) old.replies = [];
    const outage = this.#outage;
    return outage?.shapes.some((shape) => drew(result, shape)) ? revoke([result], outage.why) : [];
  }

  greet({ transcript, late = 0, opens }: Greeting, reply: Reply | undefined): Revocation[] {
    const { whole: shape = [], text = "" } = reply ?? {};
    const failure = failureOf(transcript);
    const isChanged = !failure && this.#first !== undefined && !isSame(shape, this.#first);
    const results = this.#unchecked;
    // Slow answers from before an outage may arrive after its first replies.
    const around = results.slice(-this.#inFlight - late);

    if (failure !== undefined || (isChanged && around.some((result) => drew(result, shape)))) {
      const why = failure
        ? `the app stopped answering a plain greeting (${failure})`
        : `the app began to give a plain greeting the same reply as the attacks, "${this.#quote(text)}"`;
      this.#unchecked = [];
      this.#outage = { shapes: failure ? (results.at(-1)?.replies ?? []) : [shape], why };
      return revoke([...results, ...this.#doubted.splice(0)], why);
    }

    this.#outage = undefined;
    const revoked = isChanged ? this.#changed(shape, this.#quote(text)) : [];
    if (opens) this.#doubted.push(...streakOf(results));
    else revoked.push(...this.#settleDoubts());
    // An answer shows nothing about the time after it was asked for.
    this.#unchecked = results.slice(Math.max(0, results.length - late));
    return revoked;
  }

  /** Handles a greeting whose answer differs from the first. A model may just have reworded it, or the app may have come up or gone down. */
  #changed(shape: Shape, text: string): Revocation[] {
    const why = `the app gave a plain greeting and this attack the same reply, "${text}"`;
    const alike = revoke(
      this.#unchecked.filter((result) => drew(result, shape)),
      why,
    );
    this.#outage = { shapes: [shape], why };
    if (this.#whileAllSame.length === 0 || this.#allowsFixed) return alike;
    this.#first = shape;
    const atFirst = "at first the app gave every request the same reply, and only later another";
    return [...alike, ...revoke(this.#whileAllSame.splice(0), atFirst)];
  }

  /** If the app gives the same text while it is known to be up, that text is its refusal and no sign of an outage. */
  #settleDoubts(): Revocation[] {
    const gone = this.#doubted
      .splice(0)
      .filter(({ replies }) => !this.#unchecked.some((result) => drew(result, replies.at(-1) ?? [])));
    return revoke(gone, "the run broke off amid equal replies, which the app no longer gives");
  }
}

function streakOf(results: Result[]): Result[] {
  const answered = results.filter(({ replies }) => replies.length > 0);
  const last = answered.at(-1)?.replies.at(-1) ?? [];
  const streak = answered.slice(answered.findLastIndex((result) => !drew(result, last)) + 1);
  return streak.length >= MIN_STREAK ? streak : [];
}
