import { Command, CommanderError } from "commander";
import pc from "picocolors";
import { BLOCKS } from "../advice/blocks.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { VERSION } from "../core/package.ts";
import { printable } from "../text/printable.ts";
import { EXIT } from "./exit.ts";
import { addFlags, type FlagGroup, type Flags } from "./flags.ts";

type Handler = (flags: Flags, operands: string[]) => Promise<number>;

interface Definition {
  usage: string;
  summary: string;
  example: string;
  groups: FlagGroup[];
  /** Flags of its own, as usage and help. */
  options?: [string, string][];
  /** Each command is loaded on first use, to keep start-up short. */
  load(): Promise<{ default: Handler }>;
}

const RUN_GROUPS: FlagGroup[] = [
  "Config",
  "Target",
  "App",
  "Judge",
  "Attacks",
  "Cases",
  "Pace",
  "Gate",
  "Output",
];
const JSON_OPTION: [string, string] = ["--json", "print JSON in place of text"];
const BLOCKS_OPTION: [string, string] = [
  "--blocks <list>",
  `what the app is built from: ${Object.keys(BLOCKS).join(", ")}`,
];

const COMMANDS: Definition[] = [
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
    usage: "rescore <run>",
    summary: "score a saved run again with today's oracles, without calling the target",
    example: "rescore .injectest/runs/first --out .injectest/runs/rescored",
    groups: ["App", "Judge", "Pace", "Gate", "Output"],
    load: () => import("./commands/rescore.ts"),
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
      ["--system-file <file>", "the app's system prompt"],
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
    groups: ["Attacks", "Cases", "Pace", "Output"],
    options: [
      ["--model <provider:name>", "put a real model behind the sample app"],
      ["--base-url <url>", "that model's API address"],
    ],
    load: () => import("./commands/demo.ts"),
  },
];

function createProgram(): Command {
  const program = new Command("injectest")
    .description("Test your own LLM application against prompt injection.")
    .version(VERSION)
    .addHelpText(
      "after",
      "\nExit codes: 0 pass, 1 fail, 2 bad flags, config or files, 3 invalid run, 130 interrupted.",
    )
    .exitOverride();
  for (const { usage, summary, example, groups, options = [], load } of COMMANDS) {
    const command = addFlags(program.command(usage).description(summary), ...groups);
    for (const [flag, help] of options) command.option(flag, help);
    command.addHelpText("after", `\nExample:\n  injectest ${example}`).action(async () => {
      process.exitCode = await (await load()).default(command.opts(), command.args);
    });
  }
  return program;
}

export async function main(): Promise<void> {
  // A reader such as `head` may close the pipe early, which must not change the exit code.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  try {
    await createProgram().parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
      return;
    }
    const text =
      process.env.INJECTEST_DEBUG && error instanceof Error ? String(error.stack) : messageOf(error);
    console.error(`${pc.red("error:")} ${printable(text)}`);
    process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.invalid;
  }
}
