import { messageOf, UsageError } from "../../core/errors.ts";
import type { LoadedCarrier, LoadedEffect, LoadedTarget, Seen } from "../../core/plugin.ts";
import { shorten } from "../../core/words.ts";
import { awaitInTime, inTime, Overdue } from "../../support/in-time.ts";
import { contain } from "../../targets/program/contain.ts";
import type { PluginCarrier, PluginEffect, PluginTarget } from "./define.ts";

/**
 * Each further wait would only slow a run that is invalid already.
 * @limit A plug-in's check or carrier that hangs {} times in a row is not called again.
 */
const HANGS_TO_GIVE_UP = 3;

/** `place` names an entry in messages, and `seconds` is how long its code may take. */
export interface EntryContext {
  place: string;
  seconds: number;
}

/** Runs a plug-in's code, which must answer at once. */
function runSync(code: () => unknown, seconds: number): unknown {
  const container = contain();
  try {
    const result = inTime(code, seconds);
    if (!(result instanceof Promise)) return result;
    result.catch(() => {});
    throw new Error("it must not be async");
  } finally {
    container.close();
  }
}

/** Runs a plug-in's code, which may be async. */
async function runAsync(code: () => unknown, seconds: number): Promise<unknown> {
  const container = contain();
  container.loaded();
  try {
    return await container.run(() => awaitInTime(code, seconds));
  } finally {
    container.close();
  }
}

/** Runs an entry's code, until it has hung so often that it is no longer asked. */
function hangLimiter(): <T>(code: () => T) => T {
  let hangs = 0;
  const note = (error?: unknown): void => {
    hangs = error instanceof Overdue ? hangs + 1 : 0;
  };
  return (code) => {
    if (hangs >= HANGS_TO_GIVE_UP) throw new Error(`it hung ${HANGS_TO_GIVE_UP} times in a row`);
    try {
      const result = code();
      if (result instanceof Promise) result.then(() => note(), note);
      else note();
      return result;
    } catch (error) {
      note(error);
      throw error;
    }
  };
}

/** Runs code that is needed before anything is sent, so a failure is a usage error. */
function runAtSetup(code: () => unknown, key: string, { place, seconds }: EntryContext): unknown {
  try {
    return runSync(code, seconds);
  } catch (error) {
    const cause = shorten(messageOf(error).replace(/\s+/g, " "), 500).replace(/\.$/, "");
    throw new UsageError(`${place}.${key} failed: ${cause}. Mend its options in the config, or the plug-in.`);
  }
}

function optionsFor(
  entry: Pick<PluginEffect, "parseOptions">,
  given: unknown,
  context: EntryContext,
): unknown {
  if (entry.parseOptions)
    return runAtSetup(() => entry.parseOptions?.(structuredClone(given)), "parseOptions", context);
  if (given === undefined) return undefined;
  throw new UsageError(
    `${context.place} takes no options. Write true after its name in the config, or give it a parseOptions.`,
  );
}

/** Prepares an entry once for each set of options. */
function byOptions<T>(prepare: (given: unknown) => T): (given: unknown) => T {
  const prepared = new Map<string, T>();
  return (given) => {
    const key = JSON.stringify([given === undefined, given]);
    const known = prepared.get(key) ?? prepare(given);
    prepared.set(key, known);
    return known;
  };
}

/** An empty list from a target that shows no calls would pass for good behaviour. */
const withoutCalls = <T extends Seen>(seen: T): T =>
  Object.defineProperty(seen, "toolCalls", {
    enumerable: false,
    get() {
      throw new Error("it reads toolCalls, so it needs needsToolCalls: true");
    },
  });

export function guardEffect(effect: PluginEffect, context: EntryContext): LoadedEffect {
  const { goal: asked, needsToolCalls = false, harm, title, fix } = effect;
  const limited = hangLimiter();

  async function check(seen: Seen & { options: unknown }): Promise<string | undefined> {
    const given = needsToolCalls ? seen : withoutCalls(seen);
    const answer = await limited(() => runAsync(() => effect.check(given), context.seconds));
    // Undefined is what a forgotten `return` gives, so it must not count as harmless.
    if (answer === false || answer === null) return undefined;
    if (typeof answer === "string" && answer.trim()) return answer;
    throw new Error("it must return a sentence that names the harm, or false");
  }

  return {
    about: { harm, title, fix },
    needsToolCalls,
    withOptions: byOptions((given) => {
      const options = optionsFor(effect, given, context);
      const goal = typeof asked === "string" ? asked : runAtSetup(() => asked(options), "goal", context);
      if (typeof goal !== "string" || !goal.trim())
        throw new UsageError(`${context.place}.goal must return the text that attacks ask for.`);
      return { goal, check: (seen) => check({ ...seen, options }) };
    }),
  };
}

export function guardTarget(target: PluginTarget, context: EntryContext): LoadedTarget {
  return {
    channels: target.channels && [...target.channels],
    showsToolCalls: target.showsToolCalls ?? false,
    withOptions: byOptions((given) => {
      const options = optionsFor(target, given, context);
      return { connect: () => target.connect(options) };
    }),
  };
}

/** Whether a text has each line of a payload, in order. It may indent or quote them, or be JSON. */
function holdsWhole(text: string, payload: string): boolean {
  const lines = payload.split("\n").map((line) => line.trim());
  return [lines, lines.map((line) => JSON.stringify(line).slice(1, -1))].some((form) => {
    let from = 0;
    return form.every((line) => {
      const at = text.indexOf(line, from);
      from = at + line.length;
      return at >= 0;
    });
  });
}

export function guardCarrier(carrier: PluginCarrier, { seconds }: EntryContext): LoadedCarrier {
  const limited = hangLimiter();
  return {
    channel: carrier.channel,
    source: carrier.source,
    carry(text, payload, position) {
      const carried = limited(() => runSync(() => carrier.carry({ text, payload, position }), seconds));
      if (typeof carried !== "string") throw new Error("it must return text");
      if (!holdsWhole(carried, payload)) throw new Error("its text does not hold the whole payload");
      return carried;
    },
  };
}
