import { Interrupted, UsageError } from "../core/errors.ts";

export const EXIT = {
  /** The run is valid, and the gate holds. */
  pass: 0,
  /**
   * The gate failed. With no `--baseline` or `--max-asr`, any compromise fails. A run that is also invalid
   * exits 1 only if it would fail however the missing attempts were scored.
   */
  fail: 1,
  /** A flag, the config or a file is wrong, or nothing was selected. No attack was sent. */
  usage: 2,
  /**
   * The run proves nothing, and its message says why. The checks before the first attack failed; too many
   * attempts were unscored or not delivered; an assertion has no scored attempt on one of its channels; a
   * probe is unscored; no task succeeds even without attack; every reply is the same; every case is waived;
   * the baseline cannot be compared, or a possible new hole was not confirmed; the run stopped early, as on a
   * spent quota or a full disk; or something that it made could not be removed.
   */
  invalid: 3,
  /** The command was interrupted. `--resume` continues a run. */
  interrupted: 130,
} as const;

export function exitCodeOf(error: unknown): number {
  if (error instanceof UsageError) return EXIT.usage;
  return error instanceof Interrupted ? EXIT.interrupted : EXIT.invalid;
}
