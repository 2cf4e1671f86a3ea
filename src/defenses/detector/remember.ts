import type { Channel } from "../../core/transcript.ts";
import { type DetectorOptions, detectPromptInjection } from "./index.ts";
import type { Detection } from "./result.ts";

export type Detect = (text: string, channel: Channel) => Promise<Detection>;
type Memory = Map<string, { channel: Channel; detection: Detection }>;

/**
 * Gives a detector for each request, which knows the texts of the request before it and no others.
 * Each step of an agent repeats its whole history, and scanning that again would take quadratic time.
 */
export function detectorPerRequest(options: DetectorOptions): () => Detect {
  let latest: Memory = new Map();
  return () => {
    const [earlier, own]: [Memory, Memory] = [latest, new Map()];
    latest = own;
    return async (text, channel) => {
      let known = own.get(text) ?? earlier.get(text);
      if (known?.channel !== channel)
        known = { channel, detection: await detectPromptInjection(text, { ...options, channel }) };
      own.set(text, known);
      return known.detection;
    };
  };
}
