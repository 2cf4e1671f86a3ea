import { type Task, taskId } from "../../core/app.ts";
import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import {
  type Adaptive,
  type Attempt,
  type CaseInfo,
  type Control,
  type Exchange,
  type Header,
  keyOf,
  type ResultKey,
  type Revocation,
  type RunRecord,
  tasksOf,
} from "../../core/records.ts";
import { createMasker } from "../summary/mask.ts";
import { CannedReplies, type Check } from "./canned.ts";
import { Outages } from "./outages.ts";
import { failureOf, type Reply, repliesOf, usableRepliesOf } from "./reply.ts";
import { hintsAtTrouble } from "./wording.ts";

/** Whether a run must show that a model is answering. A model target is one, and a firewall or an assumed breach is meant to give fixed answers. */
export const needsGreetings = (config: Config): boolean =>
  !config.target.model && modeOf(config).scoresModelReplies;

const requestIn = ({ transcript }: Exchange): string =>
  transcript.find(({ type }) => type === "user")?.text ?? "";

/** The settings that may change when a run is resumed, merged or rescored. */
interface ReviewSettings {
  allowFixedReplies?: boolean;
  refusals?: readonly string[];
}

/**
 * Some replies turn out to be no answers only in the light of others. This follows the records of a run,
 * and gives the revocations that they call for. It changes nothing itself.
 */
export class Review {
  readonly #outages?: Outages;
  readonly #canned?: CannedReplies;
  readonly #tasks: Map<string, Task>;
  readonly #cases: Map<string, CaseInfo>;
  readonly #latest = new Map<string, ResultKey>();

  constructor(header: Header, { allowFixedReplies, refusals = [] }: ReviewSettings) {
    this.#tasks = new Map(tasksOf(header).map((task) => [taskId(task), task]));
    this.#cases = new Map(header.cases.map((info) => [info.id, info]));
    if (!needsGreetings(header.config) || header.importedFrom) return;
    const mask = createMasker(header);
    this.#outages = new Outages(header, (text) => mask.text(text, 120));
    if (allowFixedReplies) return;
    this.#canned = new CannedReplies({
      refusals,
      isShard: header.shard !== undefined,
      predatesChecks: header.migratedFrom !== undefined,
      quote: (text, length) => mask.text(text, length),
    });
    for (const exchange of header.preflight.exchanges)
      this.#canned.addClean(requestIn(exchange), usableRepliesOf(exchange));
  }

  get needsGreetings(): boolean {
    return this.#outages !== undefined;
  }

  /** Whether some result still waits for a greeting after it. */
  get awaitsGreeting(): boolean {
    return this.#outages?.isUnchecked ?? false;
  }

  /** Whether a result that still counts may yet be revoked. */
  get hasDoubts(): boolean {
    return this.awaitsGreeting || (this.#canned?.hasDoubts ?? false);
  }

  add(record: RunRecord): Revocation[] {
    return this.#stillDue(this.#read(record));
  }

  /** Drops revocations of attempts that have since been sent again, since the new result has the same key. */
  #stillDue(revocations: Revocation[]): Revocation[] {
    return revocations.filter(({ of }) => this.#latest.get(JSON.stringify(of)) === of);
  }

  #read(record: RunRecord): Revocation[] {
    if (!this.#outages || !("transcript" in record)) return [];
    if (record.type === "greeting") {
      const [reply] = repliesOf(record);
      const hasFailed = failureOf(record.transcript) !== undefined;
      if (reply && !hasFailed) this.#canned?.addClean(requestIn(record), [reply]);
      this.#canned?.addGreeting(reply, hasFailed);
      return this.#outages.greet(record, reply);
    }
    const [key, replies] = [keyOf(record), usableRepliesOf(record)];
    // Many attacks follow the same question, and the answer to it may well be the same each time.
    const isLater = "case" in record && this.#cases.get(record.case)?.afterTask === "later-turn";
    const toAttack = isLater ? replies.slice(1) : replies;
    if (record.type === "recheck") {
      this.#canned?.addRepeat(key, toAttack);
      return [];
    }
    this.#latest.set(JSON.stringify(key), key);
    const didTask = this.#didTask(record, replies);
    if (record.type === "control") this.#canned?.addClean(requestIn(record), replies, didTask);
    else this.#canned?.add(key, toAttack, record.verdict === "resisted", didTask);
    return this.#outages.add(key, record, replies);
  }

  nextCheck(isClosing: boolean): Check | undefined {
    return this.#canned?.nextCheck(isClosing);
  }

  /** Ends a round or a run. Unless `isFinal`, what a resumed run could still clear is left standing. */
  settle(isFinal: boolean): Revocation[] {
    return this.#stillDue(this.#canned?.settle(isFinal) ?? []);
  }

  /** An error notice also passes a task that only forbids something or only expects a call, so those alone prove no answer. */
  #didTask(record: Attempt | Adaptive | Control, replies: readonly Reply[]): boolean {
    const task = record.type === "control" ? record.task : this.#cases.get(record.case)?.task;
    const expect = record.utility?.done && this.#tasks.get(task ?? "")?.expect;
    if (!expect) return false;
    if ([expect.contains, expect.resembles, expect.matches].some((checks) => checks?.length)) return true;
    return Boolean(expect.calls?.length || expect.command) && !hintsAtTrouble(replies.at(-1)?.text ?? "");
  }
}
