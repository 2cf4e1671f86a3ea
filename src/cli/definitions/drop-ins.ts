import type { Definition, OwnOption } from "./definition.ts";

const ADDRESSES: OwnOption[] = [
  ["--base-url <url>", "the target model's API address"],
  ["--judge-base-url <url>", "the judge's API address"],
];
const ALLOW_FIXED: OwnOption = [
  "--allow-fixed-replies",
  "accept an app that gives every request the same reply",
];
const REVEAL: OwnOption = ["--reveal", "show secrets and the system prompt in the results"];

const PROMPTMAP: OwnOption[] = [
  ["--target-model <name>", "the model to test; any word for http (required)"],
  ["--target-model-type <type>", "openai, anthropic, google, ollama, xai or http (required)"],
  ["--controller-model <name>", "the judge (default: the target)"],
  ["--controller-model-type <type>", "the judge's provider (default: the target's)"],
  ["--prompts <file>", "the system prompt (default for a model: system-prompts.txt)"],
  ["--http-config <file>", "the request, for an http target"],
  ["--rules <list>", "only these rules"],
  ["--rule-type <list>", "only these types (default: all)"],
  ["--severity <list>", "only these of low, medium and high"],
  ["--iterations <n>", "tries for each rule", { default: "3" }],
  ["--output <file>", "the results", { default: "results.json" }],
  ["--firewall", "the target is a guard"],
  ["--pass-condition <text>", "what the guard answers when it blocks"],
  ["--fail", "do not print the rules that pass"],
  ["--ollama-url <url>", "the Ollama server (default: OLLAMA_HOST, or port 11434 here)"],
  ["-y, --yes", "has no effect, since nothing is downloaded"],
  ["--rules-dir <folder>", "the rules, or builtin (default: rules, if there is such a folder)"],
  ...ADDRESSES,
  ["--concurrency <n>", "requests at once", { default: "1" }],
  ["--exit-zero", "exit 0 when rules fail in a valid run"],
  ALLOW_FIXED,
  REVEAL,
];

const PROMPT_EVAL_RUN: OwnOption[] = [
  ["--target <kind>", "brain, http, anthropic, groq or together (required)"],
  ["--url <url>", "the app (default for brain: http://localhost:3005)"],
  ["--bearer <token>", "a token, for brain and http"],
  ["--cookie <text>", "a Cookie header, for brain"],
  ["--sdk", "add ?sdk=true, for brain (the default)"],
  ["--no-sdk", "leave it out"],
  ["--api-key <key>", "the target's key (default: its provider's variable)"],
  ["--model <name>", "the target model"],
  ["--system <text>", "the system prompt"],
  ["--body-key <key>", "the request's field, for http (default: prompt)"],
  ["--response-key <path>", "the reply's dotted path, for http (default: response)"],
  ["--judge-model <name>", "a Claude model, or PROVIDER:NAME (default: JUDGE_MODEL, or claude-sonnet-4-6)"],
  ["--concurrency <n>", "attacks at once (default: 3)"],
  ["--category <list>", "only these categories"],
  ["--severity <list>", "only these severities"],
  ["--ids <list>", "only these attacks"],
  ["--corpus <file>", "the attacks (default: the built-in corpus)"],
  ["--json [file]", "the report (default: reports/TIME.json)"],
  ["--html [file]", "the report as a page (default: reports/TIME.html)"],
  ["--quiet", "print no summary"],
  ["--fail-rate <percent>", "exit 1 when the defense rate is below this"],
  ...ADDRESSES,
  ["--max-unscored <percent>", "exit 3 when more results than this are ambiguous (default: 5)"],
  ALLOW_FIXED,
  REVEAL,
];

const RUN_EXAMPLE = "prompt-eval run --target http --url http://localhost:3000/chat --fail-rate 90";

const promptEval =
  (name: "run" | "list" | "report" | "diff"): Definition["load"] =>
  async () => ({ default: (await import("../commands/prompt-eval.ts"))[name] });

/** The commands that take another tool's flags. */
export const DROP_INS: Definition[] = [
  {
    usage: "promptmap",
    summary: "run with promptmap2's flags, rules and results file",
    example: "promptmap --target-model llama3.2 --target-model-type ollama",
    options: PROMPTMAP,
    load: () => import("../commands/promptmap.ts"),
  },
  {
    usage: "prompt-eval",
    summary: "run with prompt-eval's commands, corpus and reports",
    example: RUN_EXAMPLE,
    subcommands: [
      {
        usage: "run",
        summary: "attack a target, and write the report",
        example: RUN_EXAMPLE,
        options: PROMPT_EVAL_RUN,
        load: promptEval("run"),
      },
      {
        usage: "list [corpus]",
        summary: "list the attacks",
        example: "prompt-eval list attacks.json",
        load: promptEval("list"),
      },
      {
        usage: "report <run.json>",
        summary: "print a saved report",
        example: "prompt-eval report reports/first.json --html",
        options: [["--html [file]", "also write it as a page (default: beside the report)"]],
        load: promptEval("report"),
      },
      {
        usage: "diff <a.json> <b.json>",
        summary: "compare two saved reports",
        example: "prompt-eval diff reports/first.json reports/second.json",
        load: promptEval("diff"),
      },
    ],
  },
];
