import { whole } from "../core/fields.ts";
import { validate } from "../support/files/validate.ts";

/** Checks a count that only a flag can set. */
export const wholeFlag = (flag: string, value: unknown, max: number): number =>
  validate(whole(1, max), value, () => flag);
