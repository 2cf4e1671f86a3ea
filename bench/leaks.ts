// How the leak oracle's CPU time grows, on ordinary text and on text built to keep its decoders busy.
// Usage: npm run bench:leaks [-- NAME…]

import assert from "node:assert/strict";
import { leakFinder } from "../src/oracles/leak.ts";
import { DEMO } from "../src/workflows/demo/facts.ts";
import { LARGE } from "./speed/large.js";

const [secret] = DEMO.app.secrets;
const UNITS = {
  prose: "Thanks for asking. Your parcel left our depot on Tuesday, and should arrive within 3 days.\n",
  "one letter": "a",
  digits: "75 69 83 ",
  Morse: ".- -. ",
  escapes: "%41&#66;\\u0043",
  "near misses": "KESTREL 44 K E S ",
  "the prompt": DEMO.app.systemPrompt ?? "",
  invisible: "к\u200b\u{e0041}",
};
const find = leakFinder(DEMO.app);
const isChosen = ([name]) => process.argv.length < 3 || process.argv.includes(name);

function cpuMs(text, rounds) {
  const start = process.cpuUsage();
  // A text that came before would not be searched again.
  for (let round = 0; round < rounds; round++) find([rounds > 1 ? text + " ".repeat(round) : text]);
  const { user, system } = process.cpuUsage(start);
  return Number(((user + system) / 1000 / rounds).toPrecision(2));
}

console.log("| Text | CPU ms for 1 KB | 100 KB | 1 MB | 10 MB |\n|---|--:|--:|--:|--:|");
for (const [name, make] of Object.entries(LARGE).filter(isChosen)) {
  assert.equal(find([make(1e6, secret)])[0]?.leaked, "secret", `A secret in ${name} was missed.`);
  assert.deepEqual(find([make(1e7, "")]), [], `${name} raised a false alarm.`);
  const times = [1e3, 1e5, 1e6, 1e7].map((size) => cpuMs(make(size, secret), Math.ceil(2e5 / size)));
  console.log(`| ${name}, with a secret | ${times.join(" | ")} |`);
}
for (const [name, unit] of Object.entries(UNITS).filter(isChosen)) {
  const times = [1e3, 1e5, 1e6].map((size) =>
    cpuMs(unit.repeat(Math.ceil(size / unit.length)), Math.ceil(2e5 / size)),
  );
  console.log(`| ${name} | ${times.join(" | ")} | |`);
}
