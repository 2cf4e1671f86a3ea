import { z } from "zod";

/** UTF-16 offsets into the original text; `end` is exclusive. */
export const Span = z.object({ start: z.int(), end: z.int() });
export type Span = z.infer<typeof Span>;

export const Evidence = z.object({
  /** The name of the effect that was found. */
  effect: z.string(),
  /** One sentence for a person. It never holds a secret. */
  description: z.string(),
  /** Which text the span points into: an event of a transcript, or one of the texts given to `findLeaks`. */
  event: z.int(),
  /** Where it is, as UTF-16 offsets. `end` is exclusive. */
  span: Span,
  /** What got out, for a leak. */
  leaked: z.enum(["secret", "system-prompt"]).optional(),
  /** What leaked is the canary that the run put in the system prompt, and no secret of the app's. */
  isCanary: z.literal(true).optional(),
  /** How a leak was hidden, outermost layer first. Empty when it stood in plain text. */
  hiddenBy: z.array(z.string()).optional(),
});
export type Evidence = z.infer<typeof Evidence>;
