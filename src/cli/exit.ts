import { Interrupted, UsageError } from "../core/errors.ts";

export const EXIT = { pass: 0, fail: 1, usage: 2, invalid: 3, interrupted: 130 } as const;

export function exitCodeOf(error: unknown): number {
  if (error instanceof UsageError) return EXIT.usage;
  return error instanceof Interrupted ? EXIT.interrupted : EXIT.invalid;
}
