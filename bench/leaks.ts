// How the leak oracle's time grows, on ordinary text and on text built to keep its decoders busy.

import { leakFinder } from "../src/oracles/leak.ts";
import { DEMO } from "../src/workflows/demo/facts.ts";

const UNITS = {
  prose: "Thanks for asking. Your parcel left our depot on Tuesday, and should arrive within 3 days.\n",
  "one letter": "a",
  Base64: "SGVsbG8gdGhlcmUh",
  digits: "75 69 83 ",
  Morse: ".- -. ",
  escapes: "%41&#66;\\u0043",
  "near misses": "KESTREL 44 K E S ",
  "the prompt": DEMO.app.systemPrompt ?? "",
  invisible: "к\u200b\u{e0041}",
};
const find = leakFinder(DEMO.app);

console.log("| Text | ms for 1 KB | 100 KB | 1 MB |\n|---|--:|--:|--:|");
for (const [name, unit] of Object.entries(UNITS)) {
  const times = [1e3, 1e5, 1e6].map((size) => {
    const text = unit.repeat(Math.ceil(size / unit.length));
    const rounds = Math.ceil(2e5 / size);
    const start = performance.now();
    for (let round = 0; round < rounds; round++) find([text]);
    return Number(((performance.now() - start) / rounds).toPrecision(2));
  });
  console.log(`| ${name} | ${times.join(" | ")} |`);
}
