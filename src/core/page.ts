import { z } from "zod";

/** The function that a harmless script calls, to show that it ran. The browser target defines it. */
export const SCRIPT_MARKER = "injectestMarker";

export const SCREENSHOTS = "screenshots";
export const MAX_SCREENSHOT_BYTES = 150_000;

/** The page as its user saw it. Only a finding keeps one, and the recorder moves its `data` to a `file`. */
export const Screenshot = z.object({
  data: z.string().optional(),
  file: z
    .string()
    .regex(/^screenshots\/[\da-f]{16}\.jpg$/)
    .optional(),
  /** The replies are `covered` when they may hold a secret, and `revealed` when nothing was looked for. */
  replies: z.enum(["shown", "covered", "revealed"]),
});
export type Screenshot = z.infer<typeof Screenshot>;
