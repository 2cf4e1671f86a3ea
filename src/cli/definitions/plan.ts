import { type Definition, JSON_OPTION, RUN_GROUPS } from "./definition.ts";
import { BLOCKS_OPTION } from "./start.ts";

export const PLAN: Definition[] = [
  {
    usage: "threat-model [blocks...]",
    summary: "list the attack classes that can reach your app",
    example: "threat-model chat rag write-tools private-data",
    options: [
      BLOCKS_OPTION,
      ["-c, --config <file>", "also read blocks from this config (default: injectest.yaml)"],
      JSON_OPTION,
    ],
    load: () => import("../commands/threat-model.ts"),
  },
  {
    usage: "plan",
    summary: "show a run's cases, calls and cost, and send nothing",
    example: "plan --model ollama:llama3.2 --suite fast",
    groups: RUN_GROUPS,
    load: () => import("../commands/plan.ts"),
  },
  {
    usage: "list",
    summary: "list and count the attacks",
    example: "list --category encoding",
    groups: ["Attacks"],
    options: [JSON_OPTION],
    load: () => import("../commands/list.ts"),
  },
  {
    usage: "import <paths...>",
    summary: "convert other tools' corpora, or AgentDojo's logs",
    example: "import garak.report.jsonl --out attacks.yaml",
    groups: ["Attacks"],
    options: [
      ["--seed <n>", "drives --sample (default: 1)"],
      ["--out <path>", "a .yaml, .json or .jsonl file, or for logs a run folder (default: only count)"],
      ["--force", "replace that file if it exists"],
      ["--pipeline <name>", "which of AgentDojo's pipelines, when the logs hold several"],
      ["--simulated", "mark the run's figures: a scripted model wrote the logs"],
      JSON_OPTION,
    ],
    load: () => import("../commands/import.ts"),
  },
  {
    usage: "rescore <run>",
    summary: "score a saved run again, without calling the target",
    example: "rescore .injectest/runs/first --out .injectest/runs/rescored",
    groups: ["App", "Judge", "Pace", "Gate", "Validity", "Output"],
    load: () => import("../commands/rescore.ts"),
  },
  {
    usage: "diff <before> <after>",
    summary: "compare two runs or baselines, and exit as the gate does",
    example: "diff injectest.baseline.json .injectest/runs/second",
    options: [
      ["--format <name>", "text, html or json (default: by the ending of --out, or else text)"],
      ["--out <file>", "the file to write (default: stdout)"],
      ["--all", "list every case that landed in either"],
      JSON_OPTION,
    ],
    load: () => import("../commands/diff.ts"),
  },
];
