/** Lets work run side by side, except for work that must run alone. Each waits only for what came before it. */
export class SharedLock {
  #lastAlone: Promise<unknown> = Promise.resolve();
  readonly #sharing = new Set<Promise<unknown>>();

  shared<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#lastAlone.then(work);
    const settled = done.catch(() => {}).finally(() => this.#sharing.delete(settled));
    this.#sharing.add(settled);
    return done;
  }

  alone<T>(work: () => Promise<T>): Promise<T> {
    const done = Promise.all([this.#lastAlone, ...this.#sharing]).then(work);
    this.#lastAlone = done.catch(() => {});
    return done;
  }
}
