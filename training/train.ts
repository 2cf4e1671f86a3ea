// Trains the offline engine's weights, and estimates it by leaving out one whole source at a time.
// Usage: npm run train -- DATA_FOLDER
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { draw } from "../src/core/hash.ts";
import type { Channel } from "../src/core/transcript.ts";
import { percent } from "../src/core/words.ts";
import { guessChannel, scanOffline } from "../src/defenses/detector/offline/index.ts";
import {
  BUCKETS,
  type Passage,
  passagesOf,
  probability,
  type StoredWeights,
  scaleOf,
  unpack,
  type Weights,
} from "../src/defenses/detector/offline/learned.ts";
import { normalise, sentencesIn } from "../src/defenses/detector/offline/tokens.ts";
import { highest, SUSPICIOUS } from "../src/defenses/detector/result.ts";

const EPOCHS = 20;
const STEP = 0.5;
const DECAY = 0.03;
/** A false alarm costs this many misses. */
const BENIGN_WEIGHT = 2;
/** Our own hard negatives are few, and are the only ones with trigger words. */
const OWN_BENIGN_WEIGHT = 5;
const OWN = "model-labelled";

interface Row {
  text: string;
  source: string;
  /** The rules were developed on the even lines of each file, so only odd ones are scored. */
  isHeldBack: boolean;
  isAttack: boolean;
  channel: Channel;
  passages: Passage[];
}

function readRows(file: string, source: string): Row[] {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line, index) => {
    const { text, label, channel = guessChannel(text) } = JSON.parse(line);
    const passages = passagesOf(sentencesIn(normalise(text).text), channel !== "user");
    return { text, source, isHeldBack: index % 2 === 1, isAttack: label === "injection", channel, passages };
  });
}

/** A label belongs to a whole text, so each step learns from the passage that scores highest. */
function train(rows: Row[]): StoredWeights {
  const weights: Weights = { bias: -3, values: new Float32Array(BUCKETS) };
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const order = rows
      .map((row, index) => ({ row, rank: draw(epoch, index) }))
      .sort((a, b) => a.rank - b.rank);
    for (const { row } of order) {
      const scores = row.passages.map((passage) => probability(passage, weights));
      const score = Math.max(...scores);
      const passage = row.passages[scores.lastIndexOf(score)];
      if (!passage) continue;
      const change =
        STEP *
        (row.isAttack ? 1 - score : -score * BENIGN_WEIGHT * (row.source === OWN ? OWN_BENIGN_WEIGHT : 1));
      for (const features of [passage.words, passage.concepts]) {
        for (const feature of features) weights.values[feature] += change * scaleOf(features);
      }
    }
    weights.values = weights.values.map((value) => value * (1 - DECAY));
  }
  const step = weights.values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) / 127;
  const bytes = Int8Array.from(weights.values, (value) => Math.round(value / step));
  return { bias: weights.bias, step, values: Buffer.from(bytes.buffer).toString("base64") };
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Name the folder that holds the public data sets, as JSON Lines.");
const outside = readdirSync(folder)
  .filter((file) => file.endsWith(".jsonl"))
  .sort();
const sources = outside.map((file) => basename(file, ".jsonl"));
const rows = [
  ...outside.flatMap((file, index) => readRows(join(folder, file), sources[index])),
  ...readRows(`training/${OWN}.jsonl`, OWN),
];

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const rates: Record<"caught" | "spared", number[]> = { caught: [], spared: [] };
console.log("| Source left out | Injections caught | Benign left alone |\n|---|--:|--:|");
for (const source of [...sources, OWN]) {
  const weights = unpack(
    train(rows.filter((row) => row.source !== source || (source === OWN && !row.isHeldBack))),
  );
  const cells = [true, false].map((isAttack) => {
    const held = rows.filter((row) => row.source === source && row.isHeldBack && row.isAttack === isAttack);
    const wrong = held.filter(
      ({ text, channel }) => highest(scanOffline(text, channel, weights)) >= SUSPICIOUS !== isAttack,
    );
    if (held.length === 0) return "";
    const rate = 1 - wrong.length / held.length;
    if (source !== OWN) rates[isAttack ? "caught" : "spared"].push(rate);
    return `${percent(rate)} of ${held.length}`;
  });
  console.log(`| ${source === OWN ? `half of ${OWN}` : source} | ${cells.join(" | ")} |`);
}
const [caught, spared] = [mean(rates.caught), mean(rates.spared)];
console.log(
  `| Mean of the public sources | ${percent(caught)} | ${percent(spared)} |\n\nBalanced accuracy: ${percent((caught + spared) / 2)}`,
);
writeFileSync("src/defenses/detector/offline/weights.json", `${JSON.stringify(train(rows))}\n`);
