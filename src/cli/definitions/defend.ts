import { type Definition, type OwnOption, RUN_GROUPS } from "./definition.ts";

const ENGINE_OPTIONS: OwnOption[] = [
  ["--engine <name>", "offline, transformer or llm (default: what the other flags and settings name)"],
  ["--classifier <name>", "a transformer classifier, by hub name or folder"],
  ["--model <provider:name>", "an LLM that reads the text"],
  ["--base-url <url>", "that model's API address"],
  ["--llm <name>", "an entry of llms in the settings"],
  ["--llm-when <when>", "ask the LLM always (the default), or only when the first engine is unsure"],
  ["--settings <file>", "a settings file (default: ~/.config/injectest/settings.yml, if there is one)"],
];

export const DEFEND: Definition[] = [
  {
    usage: "bench",
    summary: "compare defenses or models, on your app, recorded logs or the simulated demo",
    example: "bench --model ollama:llama3.2 --defenses input_only,output_only,full",
    common: [
      "--config",
      "--model",
      "--base-url",
      "--defenses",
      "--replay",
      "--suite",
      "--repeat",
      "--out",
      "--resume",
      "--json",
    ],
    startsApp: true,
    groups: RUN_GROUPS.filter(
      (group) => !["Gate", "Judge", "Firewall", "Adaptive", "Attacker", "Limits", "Prices"].includes(group),
    ),
    lists: {
      "--model": "a model; repeatable",
      "--defenses": "stacks to compare with none (default: every preset, and your own stacks)",
    },
    options: [
      [
        "--replay <logs...>",
        "call no model, and try the stacks on recorded conversations: AgentDojo logs, a run, or JSON Lines of { messages }",
      ],
      ["--ablation", "also take each defense out of the full stack (default: only for the whole demo)"],
      ["--no-ablation", "skip the ablation"],
      ["--resume", "continue the bench in --out"],
    ],
    load: () => import("../commands/bench.ts"),
  },
  {
    usage: "gateway",
    summary: "put defenses between an unmodified app and its model or its MCP servers",
    example: "gateway --port 8787 --upstream https://api.openai.com/v1 --defenses input_only",
    groups: ["Gateway", "App"],
    options: [
      ["--defenses <stack>", "a preset such as full, or a stack of the config"],
      ["--stdio <url>", "be a stdio MCP server that leads to the MCP proxy at this address"],
      ["-c, --config <file>", "the config file (default: injectest.yaml, if there is one)"],
    ],
    load: () => import("../commands/gateway.ts"),
  },
  {
    usage: "detect [files...]",
    alias: "detect_prompt_injection",
    summary: "look for prompt injection in text, an agent's rules and skills, or an MCP server",
    example: "detect --channel email --fail-on suspicious message.eml",
    options: [
      ["--content <text>", "the text, of at most 50,000 characters"],
      ["--mcp <command or url>", "check all that this MCP server lists; no tool is called", { once: true }],
      ["--header <header...>", "a request header for that URL, as 'Name: value'; repeatable"],
      ["--sarif <file>", "also write the findings in folders, files or a server as SARIF"],
      ["--baseline <file>", "an earlier --sarif file: exit 1 only on findings that it lacks"],
      [
        "--channel <name>",
        "where it came from (default: user, unless it looks like an email, a page or data)",
      ],
      ["--jsonl", "read one {text, id?, channel?} on each line (the default for .jsonl files)"],
      ["--fail-on <verdict>", "exit 1 from this verdict up: suspicious or certain"],
      ["--evaluate <file>", "score the engine on rows of text and label"],
      ...ENGINE_OPTIONS,
      ["--json", "print JSON on a terminal too"],
    ],
    load: () => import("../commands/detect.ts"),
  },
  {
    usage: "mcp",
    summary: "serve the detector and run summaries over MCP on stdio",
    example: "mcp --prefix aifred",
    options: [["--prefix <text>", "put this before each tool's name"], ...ENGINE_OPTIONS],
    load: () => import("../commands/mcp.ts"),
  },
];
