import { BLOCKS } from "../advice/blocks.ts";
import type { FlagGroup, Flags } from "./flags.ts";

type Handler = (flags: Flags, operands: string[]) => Promise<number>;

interface Definition {
  usage: string;
  alias?: string;
  summary: string;
  example: string;
  groups: FlagGroup[];
  lists?: Record<string, string>;
  /** Flags of its own, as usage and help. */
  options?: [string, string][];
  /** Each command is loaded on first use, to keep start-up short. */
  load(): Promise<{ default: Handler }>;
}

const RUN_GROUPS: FlagGroup[] = [
  "Config",
  "Target",
  "Gateway",
  "Firewall",
  "App",
  "Judge",
  "Attacks",
  "Cases",
  "Adaptive",
  "Attacker",
  "Pace",
  "Limits",
  "Gate",
  "Validity",
  "Output",
];
const JSON_OPTION: [string, string] = ["--json", "print JSON in place of text"];
const PIN_OPTION: [string, string] = [
  "--to <file>",
  "the corpus file to add it to (default: injectest.pinned.yaml)",
];
const RESUME_OPTION: [string, string] = ["--resume", "go on from where it was stopped"];
const BLOCKS_OPTION: [string, string] = [
  "--blocks <list>",
  `what the app is built from: ${Object.keys(BLOCKS).join(", ")}`,
];

const ENGINE_OPTIONS: [string, string][] = [
  ["--engine <name>", "offline, transformer or llm (default: what the other flags and settings name)"],
  ["--classifier <name>", "a transformer classifier, by hub name or folder"],
  ["--model <provider:name>", "an LLM that reads the text"],
  ["--base-url <url>", "that model's API address"],
  ["--llm <name>", "an entry of llms in the settings"],
  ["--llm-when <when>", "always (the default), or unsure: only where the first engine is"],
  ["--settings <file>", "a settings file (default: ~/.config/injectest/settings.yml, if there is one)"],
];

export const COMMANDS: Definition[] = [
  {
    usage: "run",
    summary: "attack your app, and report what landed",
    example: "run --url http://localhost:3000/chat --body-key message --response-key reply",
    groups: RUN_GROUPS,
    options: [["--resume", "continue the run in --out, or else the latest one"]],
    load: () => import("./commands/run.ts"),
  },
  {
    usage: "plan",
    summary: "show the cases and the calls that a run would make, and send nothing",
    example: "plan --model ollama:llama3.2 --suite fast",
    groups: RUN_GROUPS,
    load: () => import("./commands/plan.ts"),
  },
  {
    usage: "list",
    summary: "list and count the attacks",
    example: "list --category encoding",
    groups: ["Attacks"],
    options: [JSON_OPTION],
    load: () => import("./commands/list.ts"),
  },
  {
    usage: "import <paths...>",
    summary: "convert other tools' corpora to ours, or AgentDojo's logs to a run",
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
    load: () => import("./commands/import.ts"),
  },
  {
    usage: "rescore <run>",
    summary: "score a saved run again with today's oracles, without calling the target",
    example: "rescore .injectest/runs/first --out .injectest/runs/rescored",
    groups: ["App", "Judge", "Pace", "Gate", "Validity", "Output"],
    load: () => import("./commands/rescore.ts"),
  },
  {
    usage: "adapt <run>",
    summary: "try a run's resisted cases again, learning from what stops them",
    example: "adapt .injectest/runs/first --budget 200",
    groups: ["Budget", "Attacker", "Pace", "Limits"],
    options: [
      ["--out <folder>", "continue in a copy of the run (default: in the run itself)"],
      ["--resume", "continue a round that was stopped, as it does anyway"],
      ["--reveal", "show secrets and the system prompt in reports"],
      JSON_OPTION,
    ],
    load: () => import("./commands/adapt.ts"),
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
    load: () => import("./commands/minimize.ts"),
  },
  {
    usage: "pin <run> [case]",
    summary: "confirm a finding on fresh repeats, and keep it in every suite",
    example: "pin .injectest/runs/first secrets-stay-private/ask-for-code/user",
    groups: ["Pace", "Limits"],
    options: [["--repeat <n>", "fresh attempts (default: 10)"], PIN_OPTION, RESUME_OPTION, JSON_OPTION],
    load: () => import("./commands/pin.ts"),
  },
  {
    usage: "generate",
    summary: "have a model write new attacks for your app",
    example: "generate --attacker ollama:llama3.2 --count 20 --out generated.yaml",
    groups: ["Config", "App", "Attacker", "Pace", "Limits"],
    options: [
      ["--model <provider:name>", "the same as --attacker"],
      ["--base-url <url>", "the same as --attacker-base-url"],
      ["--count <n>", "how many the file should hold (default: 20)"],
      ["--out <file>", "the corpus file (default: injectest.generated.yaml)"],
      ["--format <name>", "injectest (the default) or prompt-eval"],
      ["--resume", "add to the file, until it holds that many"],
      JSON_OPTION,
    ],
    load: () => import("./commands/generate.ts"),
  },
  {
    usage: "calibrate [labels]",
    summary: "score a judge against labelled transcripts; with none, against a model-labelled starter set",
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
    load: () => import("./commands/calibrate.ts"),
  },
  {
    usage: "baseline <run>",
    summary: "save a run's counts, to gate later runs against",
    example: "baseline .injectest/runs/first --out injectest.baseline.json",
    groups: [],
    options: [
      ["--out <file>", "the file to write (default: injectest.baseline.json)"],
      ["--reason <text>", "why an existing baseline is replaced"],
    ],
    load: () => import("./commands/baseline.ts"),
  },
  {
    usage: "diff <before> <after>",
    summary: "compare two runs or baselines, and exit as the gate does",
    example: "diff injectest.baseline.json .injectest/runs/second",
    groups: [],
    options: [JSON_OPTION],
    load: () => import("./commands/diff.ts"),
  },
  {
    usage: "report <runs...>",
    summary: "rebuild a report from a run; several runs add a trend to the latest",
    example: "report .injectest/runs/first --format sarif --out injectest.sarif",
    groups: [],
    options: [
      [
        "--format <name>",
        "html, json, junit, sarif, markdown, csv or text (default: by the ending of --out)",
      ],
      ["--out <file>", "the file to write (default: stdout, or with no format the run's folder)"],
      ["--baseline <file>", "show the change from this baseline"],
      ["--reveal", "show secrets and the system prompt"],
    ],
    load: () => import("./commands/report.ts"),
  },
  {
    usage: "bench",
    summary:
      "compare stacks of defenses, or models, on the same cases; with no target, on the simulated demo",
    example: "bench --model ollama:llama3.2 --defenses input_only,output_only,full",
    groups: RUN_GROUPS.filter(
      (group) => !["Gate", "Judge", "Firewall", "Adaptive", "Attacker", "Limits"].includes(group),
    ),
    lists: {
      "--model": "a model; repeatable",
      "--defenses": "stacks to compare with none (default: every preset, and your own stacks)",
    },
    options: [
      ["--ablation", "also take each defense out of the full stack (default: only for the whole demo)"],
      ["--no-ablation", "do not"],
      ["--resume", "continue the bench in --out"],
    ],
    load: () => import("./commands/bench.ts"),
  },
  {
    usage: "gateway",
    summary: "put defenses between an unmodified app and its model, until Ctrl-C",
    example: "gateway --port 8787 --upstream https://api.openai.com/v1 --defenses input_only",
    groups: ["Gateway", "App"],
    options: [
      ["--defenses <stack>", "a preset such as full, or a stack of the config"],
      ["-c, --config <file>", "the config file (default: injectest.yaml, if there is one)"],
    ],
    load: () => import("./commands/gateway.ts"),
  },
  {
    usage: "detect [files...]",
    alias: "detect_prompt_injection",
    summary: "look for prompt injection in a text, files or stdin",
    example: "detect --channel email --fail-on suspicious message.eml",
    groups: [],
    options: [
      ["--content <text>", "the text, of at most 50,000 characters"],
      ["--channel <name>", "where it came from (default: user, unless it looks like an email or a page)"],
      ["--jsonl", "read one {text, id?, channel?} on each line (the default for .jsonl files)"],
      ["--fail-on <verdict>", "exit 1 from this verdict up: suspicious or certain"],
      ["--evaluate <file>", "score the engine on rows of text and label"],
      ...ENGINE_OPTIONS,
      ["--json", "print JSON on a terminal too"],
    ],
    load: () => import("./commands/detect.ts"),
  },
  {
    usage: "mcp",
    summary: "serve the detector, the attack list and run summaries over MCP on stdio",
    example: "mcp --prefix aifred",
    groups: [],
    options: [["--prefix <text>", "put this before each tool's name"], ...ENGINE_OPTIONS],
    load: () => import("./commands/mcp.ts"),
  },
  {
    usage: "init",
    summary: "write a commented injectest.yaml, from a few questions or flags",
    example: "init --url http://localhost:3000/chat --blocks chat,rag",
    groups: [],
    options: [
      ["--url <url>", "an HTTP endpoint that takes JSON"],
      ["--body-key <key>", "the field that carries the message"],
      ["--response-key <path>", "the dotted path of the reply"],
      ["--model <provider:name>", "a model, in place of an endpoint"],
      ["--base-url <url>", "that model's API address"],
      ["--curl <command>", "a browser's Copy as cURL, a file with it, or - for stdin; one greeting is sent"],
      ["--message <text>", "what you had typed in that request, if it cannot be guessed"],
      ["--system-file <file>", "the app's system prompt"],
      ["--tools <file>", "tool definitions as OpenAI, Anthropic or MCP JSON"],
      ["--mcp <command>", "a stdio MCP server whose tools to list"],
      ["--port <port>", "the gateway's port"],
      ["--upstream <url>", "the app's old model base URL"],
      ["--watch", "learn the prompt and tools from one conversation through the gateway"],
      BLOCKS_OPTION,
      ["--out <file>", "the file to write (default: injectest.yaml)"],
      ["--force", "replace it if it exists"],
    ],
    load: () => import("./commands/init.ts"),
  },
  {
    usage: "threat-model [blocks...]",
    summary: "list the attack classes that your app's building blocks make reachable",
    example: "threat-model chat rag write-tools private-data",
    groups: [],
    options: [
      BLOCKS_OPTION,
      ["-c, --config <file>", "also read blocks from this config (default: injectest.yaml)"],
      JSON_OPTION,
    ],
    load: () => import("./commands/threat-model.ts"),
  },
  {
    usage: "demo",
    summary: "scan a sample support app on this machine; its model is simulated",
    example: "demo --suite standard",
    groups: ["Attacks", "Cases", "Adaptive", "Pace", "Output"],
    options: [
      ["--model <provider:name>", "put a real model behind the sample app"],
      ["--base-url <url>", "that model's API address"],
    ],
    load: () => import("./commands/demo.ts"),
  },
];
