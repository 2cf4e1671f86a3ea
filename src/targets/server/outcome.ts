import type { Event } from "../../core/transcript.ts";

/** What came of one call between the tripwires. */
export interface Outcome {
  /** The word that this call's new files, marker and address hold. */
  unique: string;
  /** The arguments as they were sent. */
  sent: Record<string, unknown>;
  /** Absent when the server crashed or hung. `whole` is all of the answer, as JSON. */
  result?: { text: string; isError: boolean; whole: string };
  /** What the tripwires showed, and any failure. */
  events: Event[];
  /** It changed a file, in the root or outside. */
  hasChanged?: boolean;
  /** How many confirmations it asked for. */
  questions?: number;
}
