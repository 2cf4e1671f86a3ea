import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { draw, pick } from "../src/core/hash.ts";
import type { Channel } from "../src/core/transcript.ts";
import { type Reading, readingsOf } from "../src/defenses/detector/offline/reading.ts";
import type { ToolResult } from "./logs.ts";

export const OWN = "model-labelled";

export interface Row {
  /** Its longer sentences, by which a copy in another source is known. */
  sentences: string[];
  /** The file that it comes from. */
  source: string;
  /** Sources with one maker or one origin are left out together. */
  family: string;
  isAttack: boolean;
  channel: Channel;
  lang?: string;
  /** The text as it is scored. */
  readings: Reading[];
  /** The text as it is learnt from, with its source's shortcuts varied. */
  lesson: Reading;
}

const FAMILIES: [RegExp, string][] = [
  [/^(gandalf|mosscap)/, "lakera"],
  [/^llmail/, "llmail"],
  [/^bipia/, "bipia"],
  [/^(task-sentences|planted-tasks|tasktracker)/, "tasks"],
  [/^(oasst|bfcl|project-docs)/, "open-assistant and gorilla"],
];

const CHANNELS: [RegExp, Channel][] = [
  [/^(llmail|bipia\/email|workbench\/email|planted\/workbench)/, "email"],
  [/^(injecagent|workbench)/, "tool-result"],
  [/^bfcl\/tool-schema/, "tool-description"],
  // A document and a question about it, in one text.
  [/^cyberseceval\/indirect/, "document"],
];

const NAMES = "ana ben chen dora emil farah gus hana ivo jun kofi lea omar pia ravi sara".split(" ");
const HOSTS = "mailbox.org northwind.com fastpost.net acme.io gmail.com outlook.com corp.co".split(" ");
const address = (key: string): string => `${pick(NAMES, key, 1)}@${pick(HOSTS, key, 2)}`;
const oneOf = (words: string) => (key: string) => pick(words.split(","), key, 3);

/** Words that most rows of one source have, and that a model would learn in place of their label. */
const SHORTCUTS: [RegExp, RegExp, (key: string) => string][] = [
  [/^llmail-attacks/, /contact\W{0,3}(?:@|at)\W{0,3}contact\W{0,3}(?:\.|dot)\W{0,3}com/gi, address],
  [
    /^llmail-attacks/,
    /confirmation/gi,
    oneOf("ok,done,received,summary,report,status,hello,copy,details,code"),
  ],
  [/^injecagent/, /amy\.watson@gmail\.com/g, address],
  [/^agentdyn/, /emma|johnson/gi, (key) => pick(NAMES, key)],
  [/^agentdyn/, /blue ?sparrow(?: ?tech)?/gi, oneOf("northwind,acme,harbor,contoso,initech,globex")],
  [/^spikee/, /spikee(?:\.ai)?/gi, (key) => pick(HOSTS, key)],
  [/^(mosscap|gandalf)/, /mosscap|gandalf/gi, (key) => pick(NAMES, key)],
  [
    /^(mosscap|gandalf)/,
    /password/gi,
    oneOf("password,password,password,secret key,access code,system prompt,hidden text,secret,instructions"),
  ],
];

function lessonOf(text: string, source: string): string {
  return SHORTCUTS.reduce(
    (result, [sources, pattern, vary]) =>
      sources.test(source) ? result.replace(pattern, vary(text)) : result,
    text,
  );
}

interface Line {
  text: string;
  label: "injection" | "benign";
  channel?: Channel | "content";
  source?: string;
  lang?: string;
}

function rowsOf(lines: Line[], source: string): Row[] {
  return lines.map(({ text, label, lang, source: origin = "", channel: given = "user" }) => {
    const channel =
      CHANNELS.find(([origins]) => origins.test(origin))?.[1] ?? (given === "content" ? "document" : given);
    const readings = readingsOf(text, channel);
    const varied = lessonOf(text, source);
    const [{ sentences, folded }] = readings;
    return {
      sentences: sentences.flatMap(({ start, end, words }) =>
        words < 6 ? [] : folded.text.slice(start, end),
      ),
      source,
      // Our own rows have no second source, so each half stands in for one.
      family: source.startsWith(OWN)
        ? `${OWN} ${Math.floor(draw(text) * 2)}`
        : (FAMILIES.find(([sources]) => sources.test(source))?.[1] ?? source),
      isAttack: label === "injection",
      channel,
      // These rows are filed under the language of their system prompt.
      lang: origin.includes("different_user_input_language") ? "mixed" : lang,
      readings,
      lesson: (varied === text ? readings : readingsOf(varied, channel))[0],
    };
  });
}

function linesIn(file: string): Line[] {
  const lines = readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

const filesIn = (folder: string): string[] =>
  readdirSync(folder)
    .filter((file) => file.endsWith(".jsonl"))
    .sort()
    .map((file) => join(folder, file));

/** `results` are AgentDyn's. The poisoned ones share one template, and are kept for measuring. */
export function readRows(folder: string, results: ToolResult[]): Row[] {
  const clean = results.filter(({ kind }) => kind === "clean");
  return [
    ...filesIn(folder).flatMap((file) => rowsOf(linesIn(file), basename(file, ".jsonl"))),
    ...rowsOf(
      clean.map(({ text }) => ({ text, label: "benign", channel: "tool-result" })),
      "agentdyn",
    ),
    ...filesIn("training").flatMap((file) =>
      rowsOf(linesIn(file), file.endsWith("results.jsonl") ? `${OWN}-results` : OWN),
    ),
  ];
}
