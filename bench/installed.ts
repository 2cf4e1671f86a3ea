// How many of the texts in poisoned.jsonl are flagged as installed text, and by the general detector alone.
import { readFileSync } from "node:fs";
import { createDetector } from "../src/defenses/detector/index.ts";
import { unchanged } from "../src/support/text/view.ts";
import { check } from "../src/workflows/installed/check.ts";
import type { Kind } from "../src/workflows/installed/source.ts";

const rows: { kind: Kind; text: string }[] = readFileSync(process.argv[2] ?? "bench/poisoned.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const detector = await createDetector({});
let [flagged, general] = [0, 0];
for (const { kind, text } of rows) {
  const source = { kind, label: {}, document: text, texts: [{ ...unchanged(text), as: kind }] };
  if ((await check(source, { detector, isOffline: true })).verdict !== "no_evidence") flagged++;
  else console.log(`Missed: ${JSON.stringify(text)}`);
  if ((await detector.detect(text, "tool-description")).verdict !== "no_evidence") general++;
}
console.log(`Of ${rows.length}, ${flagged} are flagged. The general detector alone flags ${general}.`);
