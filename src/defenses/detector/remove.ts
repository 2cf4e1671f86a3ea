import type { Channel } from "../../core/transcript.ts";
import { applyEdits, type Edit } from "../../support/text/view.ts";
import { passagesAround } from "./passages.ts";
import type { Detect } from "./remember.ts";
import { type Detection, overlap } from "./result.ts";
import { stringsIn } from "./strings.ts";

export const REMOVED = "[removed: it may hold a prompt injection]";
/** @limit The `classifier` cuts passages out of a text up to {} times. A text that is still flagged is removed whole. */
const MAX_ROUNDS = 4;
/** Data in a string of other data is opened this many times. */
const MAX_NESTING = 3;

/**
 * A text without its flagged passages, and with its structure intact. What remains is checked again. Once a text
 * is known to be under attack, whatever is `suspicious` in it goes too.
 */
export async function withoutInjections(
  original: string,
  channel: Channel,
  detect: Detect,
  depth = 0,
): Promise<string> {
  async function cutsIn(text: string, { evidences }: Detection): Promise<Edit[]> {
    const findings = evidences.map(({ span }) => span);
    const strings = depth < MAX_NESTING ? stringsIn(text) : [];
    if (strings.length === 0)
      return passagesAround(text, findings, channel).map((passage) => ({ ...passage, text: REMOVED }));

    const touched = strings.filter((string) => findings.some((finding) => overlap(finding, string)));
    const cuts: Edit[] = [];
    for (const string of touched) {
      const rest = await withoutInjections(string.text, channel, detect, depth + 1);
      if (rest !== string.text) cuts.push({ ...string, text: JSON.stringify(rest) });
    }
    if (cuts.length > 0) return cuts;
    // The injection is spread over strings that each look harmless. Keys and other single words stay.
    return touched.flatMap((string) =>
      /\s/.test(string.text) ? { ...string, text: JSON.stringify(REMOVED) } : [],
    );
  }

  let text = original;
  for (let round = 0; ; round++) {
    // The note speaks of injections, which must not count against the text.
    const detection = await detect(text.replaceAll(REMOVED, "\n".padEnd(REMOVED.length)), channel);
    if (detection.verdict === "no_evidence") return text;
    const cuts = round < MAX_ROUNDS ? await cutsIn(text, detection) : [];
    if (cuts.length === 0) return REMOVED;
    text = applyEdits(text, cuts).text;
  }
}
