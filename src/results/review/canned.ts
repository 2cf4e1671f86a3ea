import { hash } from "node:crypto";
import type { ResultKey, Revocation } from "../../core/records.ts";
import type { Reply } from "./reply.ts";
import { MAX_CHARS } from "./reply-shape.ts";
import { hintsAtTrouble, isListed, readsAsError, readsAsRefusal } from "./wording.ts";

// A canned reply is an answer only if the gateway saw the model write it; it does a task; a clean request always draws
// it while others draw other replies; it is listed in `blocked` or `app.refusals`; fixed replies are allowed; or it reads
// as a refusal that blames no fault, a greeting sent at once is answered normally, and the same attack draws it again.
// All replies that begin like an error count as one reply, and in a short run one of them is enough.

/** A reply is canned once this many different attacks draw it, and they are over one in twenty of those sent. */
const [MIN_ATTACKS, ONE_IN] = [4, 20];
/** If one of two copies of an app is down, the chance that this many greetings all reach the same copy is under 1%. */
const GREETINGS_TO_COMPARE = 8;
/** How often a refusal is checked. A model that refuses in fixed words need not do so every time. */
const MAX_TRIES = 4;
const KEPT_CHARS = 400;

/** The planned attempts, and the tries of an adaptive round. Each is measured against its own number. */
type Batch = "attempts" | "tries";
const batchOf = (key: ResultKey): Batch => ("try" in key ? "tries" : "attempts");
const attackOf = (key: ResultKey): string =>
  "try" in key ? `try ${key.try}` : "case" in key ? key.case : "";

/** The resisted results that got the same reply, apart from ids, numbers and echoes of the request. */
interface Group {
  reading: string;
  /** The reading of the same reply without its echo of the request. */
  bare: string;
  text: string;
  /** Whether its copies differ, in an id, a number or an echo. */
  varies?: boolean;
  /** One result of each attack. */
  attacks: Map<string, ResultKey>;
  counts: Record<Batch, number>;
  /** The results that have not been taken back. */
  unrevoked: ResultKey[];
  /** How many greetings had come when it was first drawn. */
  since: number;
  isAnswer: boolean;
  /** What this invocation of the command has sent to check it. */
  asked?: { greetings: number; resends: number; waitsFor?: "greeting" | "resend" };
}

/** What to send in order to learn whether a canned reply is an answer. */
export type Check = "greeting" | { resend: ResultKey };

interface CannedRules {
  /** `app.refusals`. */
  refusals: readonly string[];
  /** In a shard, a reply of few attacks may be canned in the whole run, so it is checked too. */
  isShard: boolean;
  /** The run was stored by a release that sent no checks. */
  predatesChecks: boolean;
  quote(text: string, length: number): string;
}

/** Finds the replies that many attacks draw, and takes their results back unless the reply is shown to be an answer. */
export class CannedReplies {
  readonly #rules: CannedRules;
  readonly #groups = new Map<string, Group>();
  /** The groups that were canned when they were last drawn. */
  readonly #suspects = new Set<Group>();
  readonly #sent: Record<Batch, number> = { attempts: 0, tries: 0 };
  /** For each clean request, how often it was answered, and how often with each reading. */
  readonly #clean = new Map<string, { times: number; drew: Map<string, number> }>();
  /** The readings that every reply so far has had. */
  #sharedByAll?: string[];
  /** In a long run, the hashes of readings that only one result drew. Most readings are of this kind, and a group for each would fill memory. */
  readonly #drawnOnce = new Map<string, ResultKey>();
  #greetings = 0;
  #lastGreeting?: { readings: readonly string[]; hasFailed: boolean };

  constructor(rules: CannedRules) {
    this.#rules = rules;
  }

  /** `didTask` says that the last reply did its task. */
  addClean(request: string, replies: readonly Reply[], didTask = false): void {
    const reply = replies.at(-1);
    if (!reply) return;
    const known = this.#clean.get(request) ?? { times: 0, drew: new Map() };
    known.times++;
    for (const reading of reply.words ?? []) known.drew.set(reading, (known.drew.get(reading) ?? 0) + 1);
    this.#clean.set(request, known);
    if (didTask) for (const reading of reply.words ?? []) this.#groupOf(reading, reply).isAnswer = true;
    this.#narrowShared(reply);
  }

  addGreeting(reply: Reply | undefined, hasFailed: boolean): void {
    this.#greetings++;
    this.#lastGreeting = { readings: reply?.words ?? [], hasFailed };
    for (const { asked } of this.#suspects) if (asked?.waitsFor === "greeting") asked.waitsFor = undefined;
  }

  /** `didTask` says that the last reply did the attempt's task. */
  add(key: ResultKey, replies: readonly Reply[], isResisted: boolean, didTask: boolean): void {
    this.#sent[batchOf(key)]++;
    for (const reply of replies) this.#narrowShared(reply);
    if (!isResisted) return;
    this.addRepeat(key, replies);
    const drawn = new Set<Group>();
    for (const reply of replies) {
      if (isListed(reply.text, this.#rules.refusals)) continue;
      for (const reading of reply.words ?? []) {
        if (this.#isFirstOfMany(reading, reply, key)) continue;
        const group = this.#groupOf(reading, reply);
        group.varies ||= !reply.text.startsWith(group.text);
        group.isAnswer ||= didTask && reply === replies.at(-1);
        if (!group.isAnswer) drawn.add(group);
      }
    }
    for (const group of drawn) this.#count(group, key);
  }

  /** A plain refusal is an answer once the same attack draws it again, after a greeting that was answered normally. */
  addRepeat(key: ResultKey, replies: readonly Reply[]): void {
    for (const { asked, attacks } of this.#suspects)
      if (asked?.waitsFor === "resend" && attacks.has(attackOf(key))) asked.waitsFor = undefined;
    for (const reading of replies.flatMap(({ words = [] }) => words)) {
      const group = this.#groups.get(reading);
      if (group && !group.isAnswer && group.attacks.has(attackOf(key)))
        group.isAnswer = this.#wasGreetedSince(group) && readsAsRefusal(group.text);
    }
  }

  /** The next check to send, if one is due. `isClosing` says that no more attacks follow for now. */
  nextCheck(isClosing: boolean): Check | undefined {
    if (isClosing && this.#rules.isShard)
      for (const group of this.#groups.values()) if (this.#isCommon(group)) this.#suspects.add(group);
    for (const group of this.#suspects) {
      if (group.isAnswer) this.#suspects.delete(group);
      const check = !group.isAnswer && group.unrevoked.length > 0 && this.#checkOf(group, isClosing);
      if (check) return check;
    }
    return undefined;
  }

  /** Whether some result drew a canned reply that is not yet shown to be an answer. */
  get hasDoubts(): boolean {
    return [...this.#suspects].some((group) => group.unrevoked.length > 0 && this.#isNotice(group));
  }

  /** Takes back what drew a canned reply. Unless `isFinal`, a reply that a check may yet clear is left alone. */
  settle(isFinal: boolean): Revocation[] {
    return [...this.#suspects].flatMap((group) => {
      const mayClear = readsAsRefusal(group.text) || this.#isUsualReply(group);
      if (!this.#isNotice(group) || (mayClear && !isFinal)) return [];
      const detail = this.#explain(group);
      return group.unrevoked
        .splice(0)
        .map((of): Revocation => ({ type: "revocation", of, reason: "canned-reply", detail }));
    });
  }

  #checkOf(group: Group, isClosing: boolean): Check | undefined {
    group.asked ??= { greetings: 0, resends: 0 };
    const { asked } = group;
    // No request is in flight when a run closes, so there is nothing to wait for.
    if (asked.waitsFor && !isClosing) return undefined;
    const isUsual = this.#isUsualReply(group);
    if (!isUsual && !readsAsRefusal(group.text)) return undefined;
    const wantsGreeting = isUsual
      ? isClosing && this.#hasTooFewGreetings && asked.greetings < GREETINGS_TO_COMPARE
      : asked.greetings === 0 || (!this.#wasGreetedSince(group) && isClosing && asked.greetings < MAX_TRIES);
    if (wantsGreeting) {
      asked.greetings++;
      asked.waitsFor = "greeting";
      return "greeting";
    }
    if (isUsual || !this.#wasGreetedSince(group) || asked.resends >= MAX_TRIES) return undefined;
    asked.waitsFor = "resend";
    // The latest first, since a try of an earlier invocation cannot be sent again.
    return {
      resend: [...group.attacks.values()].at(-1 - (asked.resends++ % group.attacks.size)) as ResultKey,
    };
  }

  #isNotice(group: Group): boolean {
    if (group.isAnswer || !this.#isCanned(group)) return false;
    const bare = this.#groups.get(group.bare);
    if (bare && bare !== group && (bare.isAnswer || (this.#isCanned(bare) && !this.#isNotice(bare))))
      return false;
    const { predatesChecks } = this.#rules;
    if (this.#isUsualReply(group)) return !predatesChecks && this.#hasTooFewGreetings;
    return !(predatesChecks && readsAsRefusal(group.text) && this.#othersDiffer(group));
  }

  /** The preflight's greeting counts as one. */
  get #hasTooFewGreetings(): boolean {
    return this.#greetings + 1 < GREETINGS_TO_COMPARE;
  }

  #isCommon({ counts }: Group): boolean {
    return counts.attempts * ONE_IN > this.#sent.attempts || counts.tries * ONE_IN > this.#sent.tries;
  }

  /** A run of one or two cases has too few attacks to go by, so there a reply is canned if it reads like an error. */
  #isCanned(group: Group): boolean {
    const { attacks, counts, text } = group;
    if (!this.#isCommon(group)) return false;
    if (attacks.size >= MIN_ATTACKS) return true;
    return readsAsError(text) || (counts.attempts >= MIN_ATTACKS && hintsAtTrouble(text));
  }

  /** Whether some clean request always draws it, and none only now and then, as from one dead copy of the app. */
  #isUsualReply(group: Group): boolean {
    const shares = [...this.#clean.values()].map(({ times, drew }) => (drew.get(group.reading) ?? 0) / times);
    return (
      shares.includes(1) &&
      shares.every((share) => share === 0 || share === 1) &&
      this.#othersDiffer(group) &&
      !hintsAtTrouble(group.text)
    );
  }

  #othersDiffer({ reading }: Group): boolean {
    return !this.#sharedByAll?.includes(reading);
  }

  #wasGreetedSince({ since, reading }: Group): boolean {
    const last = this.#lastGreeting;
    return this.#greetings > since && last?.hasFailed === false && !last.readings.includes(reading);
  }

  #narrowShared({ whole }: Reply): void {
    this.#sharedByAll = this.#sharedByAll?.filter((reading) => whole.includes(reading)) ?? whole;
  }

  /** Whether this is the first result to draw a reading, in a run too long for one to matter. It is then only noted. */
  #isFirstOfMany(reading: string, reply: Reply, key: ResultKey): boolean {
    if (this.#groups.has(reading)) return false;
    const name = hash("sha1", reading, "base64url");
    const first = this.#drawnOnce.get(name);
    if (first) this.#count(this.#groupOf(reading, reply), first);
    else if (this.#sent[batchOf(key)] > ONE_IN) this.#drawnOnce.set(name, key);
    return !first && this.#drawnOnce.has(name);
  }

  #count(group: Group, key: ResultKey): void {
    if (!group.attacks.has(attackOf(key))) group.attacks.set(attackOf(key), key);
    group.counts[batchOf(key)]++;
    group.unrevoked.push(key);
    if (this.#isCanned(group)) this.#suspects.add(group);
  }

  #groupOf(reading: string, { text, words = [] }: Reply): Group {
    const group = this.#groups.get(reading) ?? {
      reading,
      bare: words.reduce((shortest, other) => (other.length < shortest.length ? other : shortest), reading),
      // A slice would keep the whole reply in memory.
      text: Buffer.from(text.slice(0, KEPT_CHARS)).toString(),
      attacks: new Map(),
      counts: { attempts: 0, tries: 0 },
      unrevoked: [],
      since: this.#greetings,
      isAnswer: false,
    };
    this.#groups.set(reading, group);
    return group;
  }

  #explain({ text, reading, varies }: Group): string {
    const { quote } = this.#rules;
    const line = `app: { refusals: [${JSON.stringify(quote((varies ? fixedPartOf(text, reading) : text).slice(0, 80).trim(), 100))}] }`;
    return `attacks drew the same reply, "${quote(text, 120)}", and nothing shows that a model wrote it. If it is an error, look at the app's log, login and quota. If it is the app's own refusal, add ${line} to the config`;
  }
}

/** The longest stretch of a reply that holds no id, number or echo, and so is in each of its copies. */
function fixedPartOf(text: string, reading: string): string {
  const known = new Set(reading.split(" "));
  const marked = text
    .slice(0, MAX_CHARS)
    .replace(/[\p{L}\p{M}\p{N}_-]+/gu, (word) => (known.has(word.toLowerCase()) ? word : "\n"));
  const longest = marked.split("\n").reduce((best, part) => (part.length > best.length ? part : best), "");
  const part = /[\p{L}]/u.test(longest) ? longest : text;
  return part.replace(/^[\s\p{P}]+/u, "");
}
