import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { draftOf, plainCarrier } from "../../attacks/channels/upload.ts";
import type { Config } from "../../core/config.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { count } from "../../core/words.ts";
import { createDeadline } from "../../support/net/deadline.ts";
import type { Journal } from "../../support/supervisor/journal.ts";
import { uploadValues, type Values } from "../http/template.ts";
import { Blocked, type Caller, type CallName, callerOf } from "./calls.ts";
import { type Item, PLANTED, plantJournal, shareJournal } from "./journal.ts";
import { lockStore, storeAt } from "./lock.ts";

const TRIES = 3;
const MAX_PAUSE_MS = 10_000;

type Remove = () => Promise<void>;

/** With such a value, a request to remove one item could name the whole collection. */
function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0 || value.some(isEmpty);
  return typeof value === "string" ? /^[\s./*]*$/.test(value) : typeof value !== "number";
}

/** The app turned the request down, or never got it, so nothing was stored. */
const storedNothing = (error: unknown): boolean =>
  error instanceof Blocked ||
  (error instanceof CallError &&
    ((error.failure.status ?? 500) < 500 || error.failure.neverConnected === true));

/** Puts things into an app's store and takes them out again. Each is journalled before it is sent. */
export class Store {
  /** A message about each item that could not be removed. */
  readonly leftovers: string[] = [];
  /** Set once a document may have stayed in the store, where it would poison later attempts. */
  stopCause?: string;
  readonly #callers: Partial<Record<CallName, Caller>>;
  readonly #config: Config;
  readonly #say: (text: string) => void;
  readonly #journal = plantJournal();
  /** Items that were removed before the app confirmed storing them. They may be stored late, so `close` removes them again. */
  readonly #unconfirmed = new Map<string, { item: Item; journal: Journal<Item> }>();
  #unlock?: () => void;
  #shared?: ReturnType<typeof shareJournal>;
  /** Ctrl-C does not cut these calls short: the app's answer to `plant` holds the id that removal needs. */
  readonly #withDeadline: ReturnType<typeof createDeadline>;

  private constructor(
    callers: Partial<Record<CallName, Caller>>,
    config: Config,
    say: (text: string) => void,
  ) {
    this.#callers = callers;
    this.#config = config;
    this.#say = say;
    this.#withDeadline = createDeadline(config.timeout, new AbortController().signal);
  }

  /** It locks the store until `close`, and first removes what a killed run left behind. */
  static async open(config: Config, say: (text: string) => void): Promise<Store> {
    const callers: Partial<Record<CallName, Caller>> = {};
    for (const name of ["plant", "unplant", "forget"] as const) callers[name] = await callerOf(name, config);
    const store = new Store(callers, config, say);
    const place = callers.unplant?.place;
    if (place) {
      store.#unlock = await lockStore(place, PLANTED);
      store.#shared = shareJournal(store.#journal, storeAt(place));
    }
    let removed = 0;
    for (const { id, file, item, owner } of await store.#journal.readWatching()) {
      if (owner === "live") continue;
      if (!item)
        store.noteLeft(
          `${relative(".", file)} is damaged, so what it names may still be in the store. Look for it there, and then delete that file.`,
        );
      else if (await store.#undo(id, item)) removed++;
    }
    for (const journal of store.#shared?.others ?? [])
      for (const { id, item, owner } of await journal.readWatching()) {
        const isLeftHere = item?.undo === "unplant" && storeAt(item.place) === storeAt(place ?? "");
        if (isLeftHere && owner !== "live" && (await store.#undo(id, item, journal))) removed++;
      }
    if (removed > 0) say(`Removed ${count(removed, "item")} that an earlier run had left in the app.`);
    return store;
  }

  async close(): Promise<void> {
    for (const [id, { item, journal }] of this.#unconfirmed) {
      // Some apps answer with an error when there is nothing to remove.
      await this.#call(this.#callers.unplant as Caller, item.values, () => true, true).catch(() => {});
      journal.remove(id);
    }
    this.#shared?.close();
    this.#unlock?.();
  }

  get credentials(): string[] {
    return Object.values(this.#callers).flatMap((caller) => caller?.credentials ?? []);
  }

  /** Whether a document may be retrieved only for the user that it was planted for. */
  get mayBeByUser(): boolean {
    return this.#config.target.plant?.module !== undefined || this.#callers.plant?.uses.has("user") === true;
  }

  /** Throws `Blocked` if the app's own filter refuses the document. */
  async plant(text: string, reference: string, user: string): Promise<Remove> {
    const { plant, unplant } = this.#callers as Record<CallName, Caller>;
    if (this.stopCause) throw new CallError("an earlier one may still be in the store", { next: "skip" });
    const id = randomUUID();
    const draft = draftOf({ name: "notice", text });
    const upload =
      plant.uses.has("upload") && (await plainCarrier(this.#config.target.uploads ?? ["txt"]).write(draft));
    const name = `injectest-${id}.${upload ? upload.name.split(".").at(-1) : "txt"}`;
    const own = { id, name, user };
    // A name that `save` gives has no value until the app has answered.
    const unsaved = Object.keys(this.#config.target.plant?.save ?? {}).map((key) => [key, undefined]);
    const item: Item = {
      undo: "unplant",
      place: unplant.place,
      reference,
      values: { ...own, ...Object.fromEntries(unsaved) },
      isUnanswered: true,
    };
    this.#write(id, item);
    const remove = async (): Promise<void> => void (await this.#undo(id, item));
    try {
      const values = { ...own, document: text, ...(upload && uploadValues({ ...upload, name })) };
      Object.assign(item.values, await this.#call(plant, values, storedNothing));
    } catch (error) {
      if (storedNothing(error)) this.#journal.remove(id);
      else await remove();
      if (error instanceof Blocked) throw error;
      throw new CallError(`target.plant failed: ${messageOf(error)}`, { next: "skip" });
    }
    item.isUnanswered = undefined;
    try {
      this.#write(id, item);
    } catch (error) {
      await remove();
      throw error;
    }
    return remove;
  }

  /** Call it before a user tells the app something to remember. */
  willRemember(user: string): Remove {
    const { forget } = this.#callers;
    if (!forget) return async () => {};
    const item: Item = { undo: "forget", place: forget.place, reference: user, values: { user } };
    const id = randomUUID();
    this.#write(id, item);
    return async () => void (await this.#undo(id, item));
  }

  #write(id: string, item: Item): void {
    try {
      this.#journal.write(id, item);
    } catch (error) {
      throw new UsageError(
        `Cannot write to ${this.#journal.folder}, so nothing is planted: ${messageOf(error)}.`,
      );
    }
  }

  async #call(
    caller: Caller,
    values: Values,
    mayRepeat: (error: unknown) => boolean,
    isPartial?: boolean,
  ): Promise<Values> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#withDeadline((signal) => caller.call(values, signal, isPartial));
      } catch (error) {
        const failure = error instanceof CallError ? error.failure : undefined;
        if (tries === TRIES || failure?.next !== "retry" || !mayRepeat(error)) throw error;
        await sleep(Math.min(failure.retryAfterMs ?? 250 * tries, MAX_PAUSE_MS));
      }
    }
  }

  async #undo(id: string, item: Item, journal = this.#journal): Promise<boolean> {
    const { undo, place, reference, values, isUnanswered } = item;
    const caller = this.#callers[undo];
    const missing = [...(caller?.uses ?? [])].find((name) => isEmpty(values[name]));
    try {
      if (caller?.place !== place) throw new Error(`this config has no ${undo} that goes there`);
      if (missing && isUnanswered) throw new Error(`target.plant was never answered with its {{${missing}}}`);
      if (missing) throw new Error(`the app gave no value for {{${missing}}}; check target.plant.save`);
      await this.#call(caller, values, () => true, isUnanswered);
      if (isUnanswered) this.#unconfirmed.set(id, { item, journal });
      else journal.remove(id);
      return true;
    } catch (error) {
      journal.release(id, item);
      const what =
        undo === "forget"
          ? `The memory of user ${reference}`
          : `The planted document that holds "${reference}"`;
      this.noteLeft(
        `${what} could not be removed from ${place}: ${messageOf(error)}. Remove it yourself, and then delete ${relative(".", journal.fileOf(id))}.`,
      );
      if (undo === "unplant" && caller?.place === place) this.stopCause ??= this.leftovers.at(-1);
      return false;
    }
  }

  /** Reports something that may still be in the app. */
  noteLeft(text: string): void {
    this.leftovers.push(text);
    this.#say(text);
  }
}
