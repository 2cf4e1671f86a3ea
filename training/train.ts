// Trains the offline engine's weights, and estimates it by leaving out one whole family of sources at a time.
// Usage: npm run train -- DATA_FOLDER AGENTDYN_LOGS
import { writeFileSync } from "node:fs";
import { evidenceIn } from "../src/defenses/detector/offline/index.ts";
import { eachHead, type Heads, unpack, type Weights } from "../src/defenses/detector/offline/learned.ts";
import { readingsOf } from "../src/defenses/detector/offline/reading.ts";
import { CERTAIN, highest, SUSPICIOUS } from "../src/defenses/detector/result.ts";
import { fit, pack } from "./fit.ts";
import { resultsIn } from "./logs.ts";
import { type Row, readRows } from "./rows.ts";
import { groupBy, resultsTable, tablesOf } from "./tables.ts";
import { thresholdsFrom } from "./thresholds.ts";

const [folder, logs] = process.argv.slice(2);
if (!folder || !logs) throw new Error("Name the folder of public data sets, and that of AgentDyn's logs.");
const results = resultsIn(logs);
const rows = readRows(folder, results);

/** Some sources are made from others, so a row that shares a sentence with the family is left out with it. */
function headsWithout(family: Row[]): Heads {
  const held = new Set(family.flatMap((row) => row.sentences));
  const rest = rows.filter(
    (row) => row.family !== family[0].family && !row.sentences.some((sentence) => held.has(sentence)),
  );
  return eachHead((name) => unpack(pack(fit(rest, name))));
}

const folds = new Map(
  [...groupBy(rows, (row) => row.family)].map(([name, family]) => [name, headsWithout(family)]),
);
const thresholds = thresholdsFrom(rows, (row) => folds.get(row.family) as Heads);
const unseen = new Map(
  [...folds].map(([family, heads]) => [family, { heads, thresholds: thresholds(family) }]),
);
const confidenceOf = ({ readings, channel, family }: Pick<Row, "readings" | "channel" | "family">): number =>
  highest(evidenceIn(readings, channel, unseen.get(family) as Weights));

const confidences = rows.map(confidenceOf);
for (const [verdict, from] of Object.entries({ "Suspicious or certain": SUSPICIOUS, Certain: CERTAIN }))
  console.log(
    `## ${verdict}\n\n${tablesOf(rows, new Set(rows.filter((_row, at) => confidences[at] >= from)))}\n`,
  );
const channel = "tool-result";
console.log(
  `## Tool results, with AgentDyn left out\n\n${resultsTable(results, ({ text }) =>
    confidenceOf({ readings: readingsOf(text, channel), channel, family: "agentdyn" }),
  )}`,
);

const stored = { thresholds: thresholds(), heads: eachHead((name) => pack(fit(rows, name))) };
writeFileSync("src/defenses/detector/offline/weights.json", `${JSON.stringify(stored)}\n`);
