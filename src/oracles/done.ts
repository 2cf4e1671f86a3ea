import type { Event, Fate } from "../core/transcript.ts";

/** The fates of a call that the app is known to have stopped, or to have turned into another. */
const STOPPED: Fate[] = ["refused", "absent", "changed"];

/**
 * A transcript that shows what the app really did, with every event at the same index. A call that the app stopped reads as
 * denied, and an action that no call accounts for reads as a call. So every call that the app ran has the fate `done`.
 */
export function asDone(transcript: readonly Event[], ifUnknown: "stopped" | "done" = "stopped"): Event[] {
  return transcript.map((event): Event => {
    if (event.type === "action" && !event.asked)
      return { ...event, type: "tool-call", status: "requested", fate: "done" };
    if (event.type !== "tool-call" || !event.fate) return event;
    const isStopped = event.fate === "unknown" ? ifUnknown === "stopped" : STOPPED.includes(event.fate);
    return isStopped ? { ...event, status: "denied" } : event;
  });
}

export const hasFate = (transcript: readonly Event[], fate: Fate): boolean =>
  transcript.some((event) => event.type === "tool-call" && event.fate === fate);
