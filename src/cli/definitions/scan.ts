import { type Definition, JSON_OPTION, RUN_GROUPS } from "./definition.ts";
import { SCALE_OPTIONS } from "./scale.ts";

export const SCAN: Definition[] = [
  {
    usage: "run",
    summary: "attack your app; with --assume-breach, test its own controls",
    example: "run --url http://localhost:3000/chat --body-key message --response-key reply",
    groups: RUN_GROUPS,
    options: [["--resume", "continue the run in --out, or else the latest one"], ...SCALE_OPTIONS],
    load: () => import("../commands/run.ts"),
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
    usage: "report <runs...>",
    summary: "rebuild a report from a run; several runs add a trend",
    example: "report .injectest/runs/first --format sarif --out injectest.sarif",
    groups: [],
    options: [
      [
        "--format <name>",
        "html, json, junit, sarif, markdown, csv or text (default: by the ending of --out)",
      ],
      ["--out <file>", "the file to write (default: stdout, or with no format the run's folder)"],
      ["--case <id>", "show every attempt of one case, as text, html or json", "once"],
      ["--baseline <file>", "show the change from this baseline"],
      ["--reveal", "show secrets and the system prompt"],
    ],
    load: () => import("../commands/report.ts"),
  },
  {
    usage: "rescore <run>",
    summary: "score a saved run again, without calling the target",
    example: "rescore .injectest/runs/first --out .injectest/runs/rescored",
    groups: ["App", "Judge", "Pace", "Gate", "Validity", "Output"],
    load: () => import("../commands/rescore.ts"),
  },
];
