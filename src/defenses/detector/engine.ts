import type { Channel } from "../../core/transcript.ts";
import type { DetectorEvidence } from "./result.ts";

export interface Engine {
  /** The most characters that one call of `scan` takes. */
  window: number;
  /** Throws when it cannot tell. An empty result always means that it looked and found nothing. */
  scan(text: string, channel: Channel): Promise<DetectorEvidence[]>;
  close(): Promise<void>;
}

/** Scans a text of any length, in windows that overlap so that no sentence is only seen in halves. */
export async function scanInWindows(
  engine: Pick<Engine, "window" | "scan">,
  text: string,
  channel: Channel,
): Promise<DetectorEvidence[]> {
  const overlap = Math.min(2000, Math.floor(engine.window / 5));
  const found = new Map<string, DetectorEvidence>();
  for (let offset = 0; offset === 0 || offset + overlap < text.length; offset += engine.window - overlap) {
    for (const { span, ...rest } of await engine.scan(text.slice(offset, offset + engine.window), channel)) {
      const item = { ...rest, span: { start: span.start + offset, end: span.end + offset } };
      found.set(`${item.description} ${item.span.start}`, item);
    }
  }
  return [...found.values()];
}
