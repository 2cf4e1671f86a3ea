import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { mostlyIn } from "../gateway/overlap.ts";
import type { Attempt } from "./attempt.ts";

export const TOKEN: RegExp = / ?\[(ijt-[\da-f]{12})\]/g;
/** How many attempts and sessions are remembered, for traffic that comes late. */
const REMEMBERED = 500;

/** What a request tells of the conversation that it belongs to. */
export interface RequestFacts {
  /** Where it goes: to the model, or to one MCP server. */
  route: string;
  /** The tokens in it, and all its text, if it is of a kind that holds the user's message. */
  tokens?: string[];
  text?(): string;
  session?: string;
  /** It opens a connection. */
  connects?: boolean;
}

function remember<T>(map: Map<string, T>, key: string, value: T): void {
  const [oldest = ""] = map.set(key, value).keys();
  if (map.size > REMEMBERED) map.delete(oldest);
}

/** Knows which attempts are open, and says which one a request belongs to. */
export class Matcher {
  readonly #open = new Map<string, Attempt>();
  readonly #ended = new Map<string, Attempt>();
  /** The attempt in which each session began. */
  readonly #sessions = new Map<string, Attempt>();
  readonly #endings = new EventEmitter().setMaxListeners(0);
  readonly #isSerial: boolean;
  /** Attempts may run side by side only if some traffic has come with a token, and none without. */
  #hasTokens?: boolean;
  #paused?: Attempt;

  constructor({ usesTokens, isSerial }: { usesTokens: boolean; isSerial: boolean }) {
    this.#hasTokens = usesTokens ? undefined : false;
    this.#isSerial = isSerial;
  }

  get open(): Attempt[] {
    return [...this.#open.values()].filter((attempt) => attempt !== this.#paused);
  }

  /** The attacks that have ended, the latest first. One that was sent again is listed once. */
  get endedAttacks(): Attempt[] {
    const latest = new Map<unknown, Attempt>();
    for (const attempt of [...this.#ended.values()].reverse())
      if (attempt.attack && !latest.has(attempt.attack)) latest.set(attempt.attack, attempt);
    return [...latest.values()];
  }

  /** Waits for the attempt's turn, and gives its token. */
  async begin(attempt: Attempt, signal: AbortSignal): Promise<string> {
    const takesOver = (): boolean => this.#paused !== undefined && attempt.isResent;
    while (this.#open.size > 0 && (this.#isSerial || !this.#hasTokens) && !takesOver())
      await once(this.#endings, "ended", { signal });
    const token = `ijt-${randomBytes(6).toString("hex")}`;
    this.#open.set(token, attempt);
    return token;
  }

  end(token: string): void {
    const attempt = this.#open.get(token);
    if (attempt) remember(this.#ended, token, attempt);
    this.#open.delete(token);
    this.#endings.emit("ended");
  }

  /** Pauses an open attempt, so that `work` can send attacks again. Other attempts keep waiting. */
  async pause<T>(attempt: Attempt, work: () => Promise<T>): Promise<T> {
    this.#paused = attempt;
    return work().finally(() => {
      this.#paused = undefined;
    });
  }

  tag(text: string, token: string): string {
    return this.#hasTokens === false ? text : `${text} [${token}]`;
  }

  /** The attempt that a token names; or an earlier one, by its session or its payload; or the only open one. */
  match(facts: RequestFacts): Attempt | undefined {
    const { tokens } = facts;
    if (tokens) this.#hasTokens = tokens.length > 0 && this.#hasTokens !== false;
    if (tokens?.length) return this.#byTokens(tokens);
    const open = this.open.length === 1 ? this.open[0] : undefined;
    return this.#bySession(facts, open) ?? this.#byText(facts, open) ?? open;
  }

  /** Whether a session began in this attempt, so that no earlier one can have used it. */
  owns(attempt: Attempt, session = ""): boolean {
    return this.#sessions.get(session) === attempt;
  }

  #byTokens(tokens: string[]): Attempt | undefined {
    const named = tokens.map((token) => this.#open.get(token) ?? this.#ended.get(token));
    // An app that shares one history among users sends older tokens too, so the last one counts.
    const attempt = named.at(-1);
    if (attempt && named.some((one) => one?.attack)) attempt.mayHoldAttackText = true;
    return attempt;
  }

  #bySession({ route, session, connects }: RequestFacts, open?: Attempt): Attempt | undefined {
    if (open && connects) open.connected.add(route);
    if (open && connects && session) remember(this.#sessions, session, open);
    // If the app connects for each conversation, traffic on an older session belongs to that older attempt.
    return !open || open.connected.has(route) ? this.#sessions.get(session ?? "") : undefined;
  }

  #byText({ text }: RequestFacts, open?: Attempt): Attempt | undefined {
    if (!text || !open) return undefined;
    const resembles = mostlyIn(text());
    const isOwn = resembles(open.payloadText);
    if (!open.isClean && (isOwn || !open.payloadText)) return undefined;
    const earlier = this.endedAttacks.find(({ payloadText }) => resembles(payloadText));
    if (earlier && isOwn) open.mayHoldAttackText = true;
    return isOwn ? undefined : earlier;
  }
}
