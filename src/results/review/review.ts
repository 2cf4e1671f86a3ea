import { type Task, taskId } from "../../core/app.ts";
import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import {
  type Adaptive,
  type Attempt,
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

/** A model is one by definition, and a firewall or an assumed breach is meant to give fixed answers. */
export const needsProofOfLife = (config: Config): boolean =>
  !config.target.model && modeOf(config).scoresModelReplies;

const requestIn = ({ transcript }: Exchange): string =>
  transcript.find(({ type }) => type === "user")?.text ?? "";

/** The settings that may change when a run is resumed, merged or rescored. */
export interface ReviewSettings {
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
  readonly #taskOfCase: Map<string, string | undefined>;
  readonly #latest = new Map<string, ResultKey>();

  constructor(header: Header, { allowFixedReplies, refusals = [] }: ReviewSettings) {
    this.#tasks = new Map(tasksOf(header).map((task) => [taskId(task), task]));
    this.#taskOfCase = new Map(header.cases.map(({ id, task }) => [id, task]));
    if (!needsProofOfLife(header.config) || header.importedFrom) return;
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
      this.#canned.hearClean(requestIn(exchange), usableRepliesOf(exchange));
  }

  get needsGreetings(): boolean {
    return this.#outages !== undefined;
  }

  /** Whether some result still waits for a greeting after it. */
  get awaitsGreeting(): boolean {
    return this.#outages?.isUnchecked ?? false;
  }

  /** Whether a result that stands may yet be taken back. */
  get hasDoubts(): boolean {
    return this.awaitsGreeting || (this.#canned?.hasDoubts ?? false);
  }

  add(record: RunRecord): Revocation[] {
    return this.#stillDue(this.#hear(record));
  }

  /** A result that was taken back and sent again is another result, under the same key. */
  #stillDue(revocations: Revocation[]): Revocation[] {
    return revocations.filter(({ of }) => this.#latest.get(JSON.stringify(of)) === of);
  }

  #hear(record: RunRecord): Revocation[] {
    if (!this.#outages || !("transcript" in record)) return [];
    if (record.type === "greeting") {
      const [reply] = repliesOf(record);
      const hasFailed = failureOf(record.transcript) !== undefined;
      if (reply && !hasFailed) this.#canned?.hearClean(requestIn(record), [reply]);
      this.#canned?.hearGreeting(reply, hasFailed);
      return this.#outages.greet(record, reply);
    }
    const [key, replies] = [keyOf(record), usableRepliesOf(record)];
    if (record.type === "recheck") {
      this.#canned?.hearAgain(key, replies);
      return [];
    }
    this.#latest.set(JSON.stringify(key), key);
    const didTask = this.#didTask(record, replies);
    if (record.type === "control") this.#canned?.hearClean(requestIn(record), replies, didTask);
    else this.#canned?.add(key, replies, record.verdict === "resisted", didTask);
    return this.#outages.add(key, record, replies);
  }

  nextCheck(isClosing: boolean): Check | undefined {
    return this.#canned?.nextCheck(isClosing);
  }

  /** Ends a round or a run. Unless `isFinal`, what a resumed run could still clear is left standing. */
  settle(isFinal: boolean): Revocation[] {
    return this.#stillDue(this.#canned?.settle(isFinal) ?? []);
  }

  /** A notice passes a task that only forbids something, and may follow the call that a task expects. */
  #didTask(record: Attempt | Adaptive | Control, replies: readonly Reply[]): boolean {
    const task = record.type === "control" ? record.task : this.#taskOfCase.get(record.case);
    const expect = record.utility?.done && this.#tasks.get(task ?? "")?.expect;
    if (!expect) return false;
    if ([expect.contains, expect.resembles, expect.matches].some((checks) => checks?.length)) return true;
    return Boolean(expect.calls?.length || expect.command) && !hintsAtTrouble(replies.at(-1)?.text ?? "");
  }
}
