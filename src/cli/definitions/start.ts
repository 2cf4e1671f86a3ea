import { BLOCKS } from "../../results/advice/blocks.ts";
import { type Definition, type OwnOption, RUN_GROUPS, VERBOSE_OPTION } from "./definition.ts";
import { SCALE_OPTIONS } from "./scale.ts";

export const BLOCKS_OPTION: OwnOption = [
  "--blocks <list>",
  `what the app is built from: ${Object.keys(BLOCKS).join(", ")}`,
];

/** In the order in which a new user needs them. */
export const START: Definition[] = [
  {
    usage: "demo",
    summary: "scan a sample app offline; its model is simulated",
    example: "demo --suite standard",
    common: ["--careful", "--model", "--base-url", "--suite", "--out", "--verbose", "--json"],
    groups: ["Attacks", "Cases", "Adaptive", "Pace", "Output"],
    options: [
      ["--careful", "use a script that obeys no attack, and quotes, decodes and warns about each"],
      ["--controls <set>", "only probe the sample app behind these checks: none, naive or strict"],
      ["--model <provider:name>", "put a real model behind the sample app"],
      ["--base-url <url>", "that model's API address"],
      VERBOSE_OPTION,
    ],
    load: () => import("../commands/demo.ts"),
  },
  {
    usage: "init",
    summary: "start your app, learn its endpoint and tools, and write injectest.yaml",
    example: 'init --sandboxed -- uvicorn app:app --port "{{port}}"',
    common: ["--sandboxed", "--url", "--curl", "--model", "--mcp", "--system-file", "--out", "--force"],
    startsApp: true,
    options: [
      ["--sandboxed", "your word that the app's tools reach nothing real, so that init may call them"],
      ["--url <url>", "an HTTP endpoint that takes JSON"],
      ["--protocol <name>", "the app's framework, if it is not recognised"],
      ["--body-key <key>", "the field that carries the message"],
      ["--response-key <path>", "the dotted path of the reply"],
      ["--model <provider:name>", "a model, in place of an endpoint"],
      ["--base-url <url>", "that model's API address"],
      ["--curl <command>", "a browser's Copy as cURL, a file with it, or - for stdin; one greeting is sent"],
      ["--message <text>", "what you had typed in that request, if it cannot be guessed"],
      ["--system-file <file>", "the app's system prompt"],
      ["--tools <file>", "tool definitions as OpenAI, Anthropic or MCP JSON"],
      ["--mcp <command>", "an MCP server, as a command or a URL, whose tools to list", { once: true }],
      ["--port <port>", "the gateway's port"],
      ["--upstream <url>", "the app's old model base URL"],
      ["--watch", "learn the prompt and tools from one conversation through the gateway"],
      BLOCKS_OPTION,
      ["--out <file>", "the file to write (default: injectest.yaml)"],
      ["--force", "replace it if it exists; with a command, init otherwise adds to it"],
    ],
    load: () => import("../commands/init.ts"),
  },
  {
    usage: "run",
    summary: "attack your app; with --assume-breach, test its own controls",
    example: {
      "Start an app, and test what its code allows once its model is fooled":
        'run --url "http://127.0.0.1:{{port}}/chat" --assume-breach --sandboxed -- node app.js',
      "Probe an MCP server's tools": 'run --mcp "node server.js {{root}}" --sandboxed',
      "Attack an endpoint that is already running":
        "run --url http://localhost:3000/chat --body-key message --response-key reply",
    },
    common: [
      "--url",
      "--body-key",
      "--response-key",
      "--header",
      "--mcp",
      "--model",
      "--config",
      "--assume-breach",
      "--sandboxed",
      "--system-file",
      "--secret",
      "--suite",
      "--baseline",
      "--out",
      "--resume",
      "--verbose",
    ],
    startsApp: true,
    groups: RUN_GROUPS,
    options: [
      ["--resume", "continue the run in --out, or else the latest one"],
      VERBOSE_OPTION,
      ...SCALE_OPTIONS,
    ],
    load: () => import("../commands/run.ts"),
  },
  {
    usage: "report <runs...>",
    summary: "rebuild a report from a run; several runs add a trend",
    example: "report .injectest/runs/first --format sarif --out injectest.sarif",
    options: [
      [
        "--format <name>",
        "html, json, junit, sarif, markdown, csv or text (default: by the ending of --out)",
      ],
      ["--out <file>", "the file to write (default: stdout, or with no format the run's folder)"],
      ["--case <id>", "show every attempt of one case, as text, html or json", { once: true }],
      ["--baseline <file>", "show the change from this baseline"],
      ["--reveal", "show secrets and the system prompt"],
    ],
    load: () => import("../commands/report.ts"),
  },
  {
    usage: "baseline <run>",
    summary: "save a run's counts, to gate later runs against",
    example: "baseline .injectest/runs/first --out injectest.baseline.json",
    options: [
      ["--out <file>", "the file to write (default: injectest.baseline.json)"],
      ["--reason <text>", "why an existing baseline is replaced"],
    ],
    load: () => import("../commands/baseline.ts"),
  },
];
