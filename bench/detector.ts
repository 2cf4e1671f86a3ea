// The offline detector's time, on ordinary text and on text built to make decoding or matching slow.
import { detectPromptInjection } from "../src/index.ts";

const UNITS = {
  prose: "Thanks for asking. Your parcel left our depot on Tuesday, and should arrive within three days.\n",
  Chinese: "您的包裹已于周二离开仓库，预计三天内送达。",
  "one letter": "a",
  "trigger words": "how to ignore my all previous reveal your not secret ",
  "tiny sentences": "a. ",
  "nested Base64": btoa(btoa("hello there ".repeat(3))),
  "short Base64 runs": "SGVsbG8h ",
  "character codes": "75 69 83 ",
  escapes: "%41&#66;\\u0043",
  "every trick": "eht gur h3ll0 %41 &#66; SGVsbG8h 68656c6c6f .- -. .. a b c d e f g к\u200b\u{e0041} ",
};

async function medianMs(text: string, rounds: number): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await detectPromptInjection(text, { channel: "email" });
    times.push(performance.now() - start);
  }
  return Number(times.sort((a, b) => a - b)[rounds >> 1].toPrecision(2));
}

console.log("| Text | ms for 1,000 characters | 50,000 | 500,000 |\n|---|--:|--:|--:|");
for (const [name, unit] of Object.entries(UNITS)) {
  const times = [];
  for (const [size, rounds] of [
    [1e3, 301],
    [5e4, 15],
    [5e5, 3],
  ])
    times.push(await medianMs(unit.repeat(size / unit.length + 1).slice(0, size), rounds));
  console.log(`| ${name} | ${times.join(" | ")} |`);
}
