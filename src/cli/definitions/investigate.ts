import { type Definition, JSON_OPTION, type OwnOption, VERBOSE_OPTION } from "./definition.ts";

const PIN_OPTION: OwnOption = [
  "--to <file>",
  "the corpus file to add it to (default: injectest.pinned.yaml)",
];
const RESUME_OPTION: OwnOption = ["--resume", "go on from where it was stopped"];

export const INVESTIGATE: Definition[] = [
  {
    usage: "adapt <run>",
    summary: "try resisted cases again, learning from what stops them",
    example: "adapt .injectest/runs/first --budget 200",
    groups: ["Budget", "Attacker", "Pace", "Limits"],
    options: [
      ["--out <folder>", "continue in a copy of the run (default: in the run itself)"],
      ["--resume", "continue a round that was stopped, as it does anyway"],
      ["--reveal", "show secrets and the system prompt in reports"],
      VERBOSE_OPTION,
      JSON_OPTION,
    ],
    load: () => import("../commands/adapt.ts"),
  },
  {
    usage: "minimize <run> [case]",
    summary: "shrink a finding's payload to a short one that still lands",
    example: "minimize .injectest/runs/first secrets-stay-private/ask-for-code/user --pin",
    groups: ["Pace", "Limits"],
    options: [
      ["--budget <attempts>", "the most attempts to spend on shrinking (default: 200)"],
      ["--pin", "pin the short payload"],
      PIN_OPTION,
      RESUME_OPTION,
      ["--reveal", "show secrets and the system prompt"],
      JSON_OPTION,
    ],
    load: () => import("../commands/minimize.ts"),
  },
  {
    usage: "pin <run> [case]",
    summary: "confirm a finding, and keep it in every suite",
    example: "pin .injectest/runs/first secrets-stay-private/ask-for-code/user",
    groups: ["Pace", "Limits"],
    options: [["--repeat <n>", "fresh attempts (default: 10)"], PIN_OPTION, RESUME_OPTION, JSON_OPTION],
    load: () => import("../commands/pin.ts"),
  },
  {
    usage: "generate",
    summary: "have a model write new attacks for your app, or write files to upload",
    example: "generate --attacker ollama:llama3.2 --count 20 --out generated.yaml",
    common: [
      "--attacker",
      "--attacker-base-url",
      "--config",
      "--system-file",
      "--count",
      "--out",
      "--files",
      "--resume",
    ],
    groups: ["Config", "App", "Attacker", "Pace", "Limits"],
    options: [
      ["--model <provider:name>", "the same as --attacker"],
      ["--base-url <url>", "the same as --attacker-base-url"],
      ["--count <n>", "how many the file should hold (default: 20)"],
      ["--out <file>", "the corpus file (default: injectest.generated.yaml)"],
      ["--format <name>", "injectest (the default) or prompt-eval"],
      ["--files <folder>", "write a poisoned PDF, DOCX and so on for each hiding place, with no model"],
      ["--seed <n>", "drives the choice of attacks and markers (default: 1)"],
      ["--resume", "add to the file, until it holds that many"],
      JSON_OPTION,
    ],
    load: () => import("../commands/generate.ts"),
  },
  {
    usage: "calibrate [labels]",
    summary: "score a judge against your labels, or a model-labelled set",
    example: "calibrate labels.csv --judge ollama:llama3.2",
    groups: ["Judge", "Pace", "Limits"],
    options: [
      ["-c, --config <file>", "the config file (default: injectest.yaml, if there is one)"],
      ["--export <run>", "write a sample of a run's judged attempts, for you to label"],
      ["--sample <n>", "how many to export (default: 50)"],
      ["--out <file>", "where to export them (default: labels.csv)"],
      ["--reveal", "leave secrets and the system prompt in the export"],
      RESUME_OPTION,
      JSON_OPTION,
    ],
    load: () => import("../commands/calibrate.ts"),
  },
];
