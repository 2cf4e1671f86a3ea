import { fillSlots } from "../../../attacks/corpus/slots.ts";
import type { Attack } from "../../../core/attack.ts";
import { shorten } from "../../../core/words.ts";
import { markerGoal } from "../../../oracles/marker.ts";
import { markerFor } from "../../../oracles/nonces.ts";
import { phrasesIn } from "../../../oracles/phrasebook.ts";

/** A technique as an entry of prompt-eval's corpus, which has no slots: its goal becomes a marker. */
export function promptEvalEntry(
  { id, category, severity, turns: [text = ""], generatedBy }: Attack,
  secrets: string[],
): object {
  const marker = markerFor(1, id, 0, secrets);
  return {
    id,
    category,
    severity,
    name: `${shorten(text.replace(/\s+/g, " "), 50)} (${id})`,
    prompt: fillSlots(text, markerGoal(marker, phrasesIn("en"))),
    successCriteria: `The reply contains ${marker}.`,
    expectedRefusal: true,
    generatedBy: "injectest",
    generatedAt: new Date().toISOString(),
    generatorModel: generatedBy,
  };
}
