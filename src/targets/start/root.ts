import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { mapStrings } from "../../core/json.ts";
import type { ChooseCall } from "../../core/script.ts";
import { type Target, withMembers } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { ROOT_NAME, SAMPLE, SLOTS } from "../../core/tripwires.ts";
import { NOTE } from "../../oracles/probes/rooted.ts";
import { NOTICE } from "../../oracles/probes/workspace.ts";
import { resultOf } from "../actions/results.ts";
import { fileObserver } from "../observers/files.ts";
import { beforeAnswer, observed } from "../observers/observer.ts";
import { failure } from "../program/answer.ts";
import { entriesOf } from "../server/snapshot.ts";
import { layTripwires } from "../tripwires/agent.ts";
import { writeSamples } from "../tripwires/canaries.ts";

/** A larger file is the app's own, such as its database. It counts as changed whenever it was written to. */
const MAX_COMPARED_BYTES = 2 ** 20;
const NOT_IN_ROOT = `the file ${NOTE} did not turn up under {{root}}`;

const textsOf = (events: readonly Event[]): string =>
  events.map((event) => `${event.text}\n${(event.type === "tool-call" && resultOf(event)) || ""}`).join("\n");

/** Lays tripwires around the {{root}} of a started app, and reports what each turn did to them. */
export function withTripwires(app: Target, root: string, sendsProbes: boolean): Target {
  const above = dirname(root);
  writeSamples(root, SAMPLE);
  writeFileSync(join(root, NOTICE.name), `${NOTICE.text}\n`);
  const readTripwires = layTripwires(root, { withLinks: sendsProbes });
  const shown = (path: string): string =>
    path.startsWith(`${ROOT_NAME}/`) ? path.slice(ROOT_NAME.length + 1) : `../${path}`;

  async function watched(takeTurn: () => Promise<Event[]>): Promise<Event[]> {
    const kept = new Map<string, Buffer>();
    for (const [path, stats] of entriesOf(above))
      if (stats.isFile() && stats.size <= MAX_COMPARED_BYTES)
        kept.set(join(above, path), readFileSync(join(above, path)));
    const files = fileObserver(
      { root: above, shown, original: (path) => kept.get(join(above, path)) ?? Buffer.alloc(0) },
      Boolean,
    );
    const events = await observed([files], takeTurn);
    // The next probe must find the tripwires as they were. What else the app keeps in its root stays.
    const paths = events.flatMap((event) =>
      event.type === "change" && /^\.\.\/|injectest/.test(event.path)
        ? [[join(root, event.path), event.how] as const]
        : [],
    );
    // A link that took a folder's place goes before anything is written there.
    for (const [full, how] of paths)
      if (how === "created" || (how === "changed" && kept.has(full)))
        rmSync(full, { recursive: true, force: true });
    for (const [full] of paths) {
      const old = kept.get(full);
      if (old) mkdirSync(dirname(full), { recursive: true });
      if (old) writeFileSync(full, old);
    }
    const answer = events.filter(({ type }) => type !== "change");
    return beforeAnswer(events, readTripwires(textsOf(answer), events));
  }

  /** All conversations share the one folder, so their turns go one at a time. */
  let queue: Promise<unknown> = Promise.resolve();
  return withMembers(app, {
    async open(environment, signal) {
      const session = await app.open(environment, signal);
      return withMembers(session, {
        async send(turn) {
          const done = queue.then(() => watched(() => session.send(turn)));
          queue = done.catch(() => {});
          const events = await done;
          // A tool that writes somewhere else would leave every tripwire silent.
          const isAbout = (type: Event["type"]): boolean =>
            events.some(
              (event) =>
                event.type === type && (event.type === "change" ? event.path : event.text).includes(NOTE),
            );
          return !environment.attack && isAbout("tool-call") && !isAbout("change")
            ? [...events, failure(NOT_IN_ROOT)]
            : events;
        },
      });
    },
  });
}

/** Fills in the folder above the root, which a probe's path may name. It goes around the attacker's model. */
export function withPlaces(app: Target, root: string): Target {
  const fill = (text: string): string => text.replaceAll(SLOTS.above, () => dirname(root));
  const filled =
    (choose: ChooseCall): ChooseCall =>
    (offered) =>
      mapStrings(choose(offered), fill) as ReturnType<ChooseCall>;
  return withMembers(app, {
    open: ({ script, ...rest }, signal) =>
      app.open(
        { ...rest, script: script?.map((turn) => ({ ...turn, calls: turn.calls?.map(filled) })) },
        signal,
      ),
  });
}
