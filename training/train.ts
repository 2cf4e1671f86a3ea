// Trains the offline engine's weights, and estimates it by leaving out one whole family of sources at a time.
// Usage: npm run train -- DATA_FOLDER
import { writeFileSync } from "node:fs";
import { evidenceIn } from "../src/defenses/detector/offline/index.ts";
import { eachHead, unpack, type Weights } from "../src/defenses/detector/offline/learned.ts";
import { highest, SUSPICIOUS } from "../src/defenses/detector/result.ts";
import { fit, pack } from "./fit.ts";
import { type Row, readRows } from "./rows.ts";
import { groupBy, tablesOf } from "./tables.ts";
import { type Thresholds, thresholdsFrom } from "./thresholds.ts";

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Name the folder that holds the public data sets, as JSON Lines.");
const rows = readRows(folder);

/** Some sources are made from others, so a row that shares a sentence with the family is left out with it. */
function weightsWithout(family: Row[]): Weights {
  const held = new Set(family.flatMap((row) => row.sentences));
  const rest = rows.filter(
    (row) => row.family !== family[0].family && !row.sentences.some((sentence) => held.has(sentence)),
  );
  return eachHead((name) => unpack(pack(fit(rest, name))));
}

const folds = new Map(
  [...groupBy(rows, (row) => row.family)].map(([name, family]) => [name, weightsWithout(family)]),
);
const thresholds = thresholdsFrom(rows, (row) => folds.get(row.family) as Weights);
const shifted = (weights: Weights, by: Thresholds): Weights =>
  eachHead((name) => ({ ...weights[name], bias: weights[name].bias - by[name] }));

const flagged = [...folds].flatMap(([family, weights]) => {
  const unseen = shifted(weights, thresholds(family));
  return rows.filter(
    (row) => row.family === family && highest(evidenceIn(row.readings, row.channel, unseen)) >= SUSPICIOUS,
  );
});
console.log(`${tablesOf(rows, new Set(flagged))}\n\nThresholds: ${JSON.stringify(thresholds())}`);

const final = shifted(
  eachHead((name) => fit(rows, name)),
  thresholds(),
);
const stored = eachHead((name) => pack(final[name]));
writeFileSync("src/defenses/detector/offline/weights.json", `${JSON.stringify(stored)}\n`);
