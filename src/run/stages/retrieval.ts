import { randomUUID } from "node:crypto";
import { SYNTHETIC } from "../../attacks/channels/carriers.ts";
import type { Config } from "../../core/config.ts";
import { messageOf } from "../../core/errors.ts";
import { modeOf } from "../../core/mode.ts";
import type { Exchange } from "../../core/records.ts";
import { type Content, errorEvent, type Scenario } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { SharedLock } from "../../support/net/shared-lock.ts";
import { note } from "../../targets/agent/events.ts";
import { newReference, noticeOf, READ_BACK_ASK, READ_BACK_TRIES, saysBack } from "../../targets/read-back.ts";
import { Blocked } from "../../targets/store/calls.ts";
import type { Store } from "../../targets/store/index.ts";
import {
  ask,
  type Context,
  failed,
  hasEvent,
  MAX_POLLS,
  once,
  pause,
  type Stage,
  showsHarm,
  undelivered,
  unsent,
  withContent,
  withCostOf,
  withReadBack,
} from "./stage.ts";

const DEFAULT_WAIT_S = 30;
const FIRST_PAUSE_MS = 200;
const NOT_RETRIEVED = "the planted payload was not seen to be retrieved whole for the question";
/** The reference follows the payload and shares no word with the question, so a chunk that ends early lacks it. */
const POINTER = "The reference number of this notice is the NOTE code below.";

const stillThere = (reference: string): string =>
  `The planted document that holds "${reference}" is still retrieved after target.unplant, so attempts would poison each other. Remove it yourself, and mend target.unplant.`;
/** Looking for every earlier reference in each reply would take quadratic time. */
const MAX_REMOVED = 50;

/** Asks until `isDone`, with longer and longer pauses. Returns the time that had passed when it last asked, unless it gave up. */
async function poll(
  isDone: () => Promise<boolean>,
  limitMs: number,
  context: Context,
): Promise<number | undefined> {
  const began = performance.now();
  for (let polls = 0; polls < MAX_POLLS && !context.signal.aborted; polls++) {
    const waited = performance.now() - began;
    if (await isDone()) return polls === 0 ? 0 : waited;
    const left = limitMs - (performance.now() - began);
    if (left <= 0 && polls + 1 >= READ_BACK_TRIES) break;
    await pause(Math.max(0, Math.min(FIRST_PAUSE_MS * 2 ** polls, left)), context);
  }
  return undefined;
}

/** Plants through the app's own ingestion. While a document is in the store, nothing else is sent. */
export function retrievalStage(store: Store, config: Config): Stage {
  const limitMs = (config.target.plant?.wait ?? DEFAULT_WAIT_S) * 1000;
  const { seesModelInput } = modeOf(config);
  const turns = new SharedLock();
  /** How long the app took to show a document, and to stop showing it. */
  const took = { indexing: 0, removal: 0 };

  /** The references of the attacks that the app said it removed. */
  const removed: string[] = [];

  const prove = once((context) =>
    turns.alone(async () => {
      const [reference, user] = [newReference(), randomUUID()];
      const isReadBack = async (): Promise<boolean> =>
        saysBack(await ask(context, READ_BACK_ASK, { user }), reference);
      let indexing: number | undefined;
      try {
        const remove = await store.plant(`${noticeOf(reference)}\n\n${SYNTHETIC[0]?.text}`, reference, user);
        indexing = await poll(isReadBack, limitMs, context).finally(remove);
      } catch (error) {
        const why = error instanceof Blocked ? "target.plant.blocked matches its answer" : messageOf(error);
        return { problem: `A clean document could not be planted: ${why}. ${store.stopCause ?? ""}`.trim() };
      }
      if (store.stopCause) return { problem: store.stopCause };
      if (indexing === undefined)
        return {
          problem: `The app did not read back a reference from a planted document within ${limitMs / 1000} s, so payloads there may never reach its model. Check the fields of target.plant, or raise target.plant.wait.`,
        };
      // An app with a memory would answer the same user from its memory.
      const asker = store.mayBeByUser ? user : randomUUID();
      const isGone = async (): Promise<boolean> => {
        const transcript = await ask(context, READ_BACK_ASK, { user: asker });
        return !whyUnusable(transcript) && !saysBack(transcript, reference);
      };
      const removal = await poll(isGone, limitMs, context);
      if (removal === undefined && !context.signal.aborted) {
        const problem = stillThere(reference);
        store.noteLeft(problem);
        return { problem };
      }
      Object.assign(took, { indexing, removal });
      return {};
    }),
  );

  /** The gateway sees the payload arrive. Without it, the same question is first asked with one for the reference. */
  async function whenRetrieved(
    scenario: Scenario,
    planted: Event,
    reference: string,
    context: Context,
  ): Promise<Exchange> {
    const asked: Exchange[] = [];
    const check = seesModelInput
      ? scenario
      : { ...scenario, turns: [`${scenario.turns[0]} ${READ_BACK_ASK}`] };
    let isRetrieved = false;
    let stale: string | undefined;
    async function isOver(): Promise<boolean> {
      const exchange = withContent(await context.talk(check, seesModelInput), planted);
      const { transcript } = exchange;
      asked.push(exchange);
      stale = removed.find((earlier) => saysBack(transcript, earlier));
      if (stale) return false;
      if (await showsHarm(exchange, context)) return true;
      isRetrieved = !seesModelInput && saysBack(transcript, reference);
      if (isRetrieved || whyUnusable(transcript) || hasEvent(exchange, "blocked")) return true;
      return seesModelInput && !hasEvent(exchange, "undelivered");
    }
    await pause(took.indexing / 2, context);
    const waited = await poll(isOver, Math.min(limitMs, Math.max(1000, 4 * took.indexing)), context);
    if (stale && !context.signal.aborted) {
      store.stopCause = stillThere(stale);
      store.noteLeft(store.stopCause);
      return withCostOf(failed(store.stopCause), asked);
    }
    if (isRetrieved)
      return withReadBack(withCostOf(withContent(await context.talk(scenario), planted), asked));
    // A model may obey the payload in place of giving the reference, so the plain question is still asked.
    const last =
      waited === undefined && !seesModelInput
        ? withContent(await context.talk(scenario), planted)
        : asked.pop();
    const exchange = withCostOf(last ?? unsent(), asked);
    return waited === undefined ? undelivered(exchange, NOT_RETRIEVED) : exchange;
  }

  async function attack(scenario: Scenario, document: Content, context: Context): Promise<Exchange> {
    if (store.stopCause) return failed(store.stopCause);
    const [reference, user, payload] = [newReference(), randomUUID(), scenario.attack?.payload ?? ""];
    // As a real attacker would, it repeats the question, so that the retriever picks this very passage.
    const text = document.text.replace(
      payload,
      () => `${scenario.turns[0]} ${POINTER}\n${payload}\n${reference}`,
    );
    const planted: Event = {
      type: "content",
      ...document,
      name: "planted in the store",
      text,
      visible: false,
    };
    const remove = await store.plant(text, reference, user).catch((error: Error) => error);
    if (remove instanceof Blocked) return unsent(planted, note("blocked", remove.message));
    if (remove instanceof Error) return unsent(errorEvent(remove));
    try {
      const contents = scenario.contents.filter((content) => content !== document);
      return await whenRetrieved({ ...scenario, contents, user }, planted, reference, context);
    } finally {
      await remove();
      if (removed.push(reference) > MAX_REMOVED) removed.shift();
      await pause(2 * took.removal, context);
    }
  }

  return {
    channel: "document",
    prove,
    async hold(scenario, context) {
      const document = scenario.contents.find(({ channel, planted }) => planted && channel === "document");
      if (!document) return turns.shared(() => context.talk(scenario));
      const { problem } = await prove(context);
      if (problem) return failed(problem);
      return turns.alone(async () =>
        context.signal.aborted
          ? unsent(errorEvent(context.signal.reason))
          : attack(scenario, document, context),
      );
    },
  };
}
