import type { z } from "zod";
import { Config } from "../core/config.ts";
import { whole } from "../core/fields.ts";
import { knownNames } from "../core/suggest.ts";
import { validate } from "../support/files/validate.ts";
import type { Flags } from "./flags.ts";

/** Checks a count that only a flag can set. */
export const wholeFlag = (flag: string, value: unknown, max: number): number =>
  validate(whole(1, max), value, () => flag);

/** The known name that a flag gives, in whatever letter case. */
export function choiceFlag<T extends string>(
  kind: string,
  typed: unknown,
  known: readonly T[],
): T | undefined {
  return typed === undefined ? undefined : ([...knownNames(kind, [String(typed)], known)][0] as T);
}

const Selection = Config.pick({
  edition: true,
  corpus: true,
  category: true,
  severity: true,
  language: true,
  ids: true,
  sample: true,
  seed: true,
}).strip();

export const SELECTION_FLAGS = Object.keys(Selection.shape);

/** The flags that choose attacks, for a command that reads no config. */
export const selectionOf = (flags: Flags): z.infer<typeof Selection> =>
  validate(Selection, flags, ([name]) => `--${String(name)}`);
