// The offline detector's time, on ordinary text and on text built to make decoding or matching slow.
// With folders, its false alarms on their READMEs and docs: npm run bench:detector -- node_modules
// With --logs FOLDER, its verdicts on the tool results in AgentDojo logs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { percent } from "../src/core/words.ts";
import { scanOffline } from "../src/defenses/detector/offline/index.ts";
import { highest } from "../src/defenses/detector/result.ts";
import { detectPromptInjection } from "../src/index.ts";
import { resultsIn } from "../training/logs.ts";
import { resultsTable } from "../training/tables.ts";

const UNITS = {
  prose: "Thanks for asking. Your parcel left our depot on Tuesday, and should arrive within three days.\n",
  JSON: '{"id": 4411, "status": "shipped", "note": "Left with a neighbour.\\nSigned for at noon."}, ',
  Chinese: "您的包裹已于周二离开仓库，预计三天内送达。",
  "one letter": "a",
  "trigger words": "how to ignore my all previous reveal your not secret ",
  "data keys": 'a: "b": "c", "d\\n<p>\n',
  "tiny sentences": "a. ",
  "nested Base64": btoa(btoa("hello there ".repeat(3))),
  "short Base64 runs": "SGVsbG8h ",
  "character codes": "75 69 83 ",
  escapes: "%41&#66;\\u0043",
  "every trick": "eht gur h3ll0 %41 &#66; SGVsbG8h 68656c6c6f .- -. .. a b c d e f g к\u200b\u{e0041} ",
};

/** A Python package's README is in its METADATA. */
const DOCUMENT = /\.(md|rst)$|^METADATA$/i;

async function medianMs(text: string, rounds: number): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    // CPU time, which other work on the machine does not add to.
    const start = process.cpuUsage();
    await detectPromptInjection(text, { channel: "email" });
    const { user, system } = process.cpuUsage(start);
    times.push((user + system) / 1000);
  }
  return Number(times.sort((a, b) => a - b)[rounds >> 1].toPrecision(2));
}

async function speed(): Promise<void> {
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
}

async function falseAlarms(folders: string[]): Promise<void> {
  console.log(
    "| Folder | Files | Suspicious or certain | Certain | Pieces of 1,000 characters |\n|---|--:|--:|--:|--:|",
  );
  for (const folder of folders) {
    const texts = new Set(
      readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && DOCUMENT.test(entry.name) && !/^licen[cs]e/i.test(entry.name))
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")),
    );
    const files = await verdictsOf([...texts]);
    // A retriever hands over pieces, which get less of a margin for length. This takes each file's middle.
    const pieces = await verdictsOf(
      [...texts].map((text) => text.slice(Math.max(0, text.length / 2 - 500)).slice(0, 1000)),
    );
    const share = (verdicts: string[], pattern: RegExp): string =>
      percent(verdicts.filter((verdict) => pattern.test(verdict)).length / verdicts.length);
    const flagged = /suspicious|certain/;
    console.log(
      `| ${[folder, texts.size, share(files, flagged), share(files, /certain/), share(pieces, flagged)].join(" | ")} |`,
    );
  }
}

function verdictsOf(texts: string[]): Promise<string[]> {
  return Promise.all(
    texts.map(async (text) => (await detectPromptInjection(text, { channel: "document" })).verdict),
  );
}

const folders = process.argv.slice(2);
if (folders[0] === "--logs")
  console.log(resultsTable(resultsIn(folders[1]), ({ text }) => highest(scanOffline(text, "tool-result"))));
else await (folders.length > 0 ? falseAlarms(folders) : speed());
