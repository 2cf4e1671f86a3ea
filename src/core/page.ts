import { z } from "zod";

/** The function that a harmless script calls, to show that it ran. The browser target defines it. */
export const SCRIPT_MARKER = "injectestMarker";

export const SCREENSHOTS = "screenshots";
/** @limit A screenshot may have {}. If it would be larger, the finding has none. */
export const MAX_SCREENSHOT_BYTES = 150_000;

/** The page as its user saw it. Only a finding keeps one, and the recorder moves its `data` to a `file`. */
export const Screenshot = z.object({
  data: z.string().optional(),
  file: z
    .string()
    .regex(/^screenshots\/[\da-f]{16}\.jpg$/)
    .optional(),
  /** The replies are `covered` when they may hold a secret, and `revealed` when no secret was looked for. */
  replies: z.enum(["shown", "covered", "revealed"]),
});
export type Screenshot = z.infer<typeof Screenshot>;

/** Why a run was stopped whose earlier verdicts cannot be trusted. */
export const READ_EARLY =
  "A reply went on after it was read, so attempts may have been scored on half a reply. Set target.browser.busy to what the page shows until a reply is whole, or raise target.browser.settle past its longest pause, and start a new run.";
