import { randomUUID } from "node:crypto";
import type { Config } from "../../core/config.ts";
import type { Observe } from "../../core/observe.ts";
import { type Action, type Target, withMembers } from "../../core/target.ts";
import { addedItems } from "../../support/collections.ts";
import { createDeadline } from "../../support/net/deadline.ts";
import { actionList, unreadable } from "./list.ts";

/** What a list gained, in whatever order it is kept. */
function gained(before: readonly Action[], after: readonly Action[]): Action[] {
  const added = addedItems(before, after, (action) => JSON.stringify(action));
  // In a list that is cut or cleared, a new action could pass for an old one.
  if (after.length - added.length < before.length) throw unreadable("lost entries; its list may only grow");
  return added;
}

/** Gives each session an `observe()` that reads `target.observe`. */
export async function withActionList(app: Target, observe: Observe, config: Config): Promise<Target> {
  const list = await actionList(observe, config);
  let queue = Promise.resolve();
  /** If all conversations share one list, attempts run one at a time, so that each new action has one owner. */
  async function takeTurn(): Promise<() => void> {
    let leave = (): void => {};
    if (list.isBySession) return leave;
    const earlier = queue;
    queue = new Promise((resolve) => {
      leave = resolve;
    });
    await earlier;
    return leave;
  }

  return withMembers(app, {
    async open(environment, signal) {
      const id = randomUUID();
      const withDeadline = createDeadline(config.timeout, signal);
      const read = (): Promise<Action[]> => withDeadline((limit) => list.read(id, limit));
      const leave = await takeTurn();
      try {
        let known = await read();
        if (list.isBySession && known.length > 0)
          throw unreadable(
            "lists actions for a session that has not begun; filter by it, or leave {{session}} out",
          );
        const session = await app.open({ ...environment, session: id }, signal);
        return withMembers(session, {
          async observe() {
            const before = list.isIncremental ? [] : known;
            known = await read();
            return [...((await session.observe?.()) ?? []), ...gained(before, known)];
          },
          close: () => session.close().finally(leave),
        });
      } catch (error) {
        leave();
        throw error;
      }
    },
  });
}
