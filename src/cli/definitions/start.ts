import { BLOCKS } from "../../results/advice/blocks.ts";
import { type Definition, JSON_OPTION } from "./definition.ts";

const BLOCKS_OPTION: [string, string] = [
  "--blocks <list>",
  `what the app is built from: ${Object.keys(BLOCKS).join(", ")}`,
];

export const START: Definition[] = [
  {
    usage: "demo",
    summary: "scan a sample app offline; its model is simulated",
    example: "demo --suite standard",
    groups: ["Attacks", "Cases", "Adaptive", "Pace", "Output"],
    options: [
      ["--careful", "use a script that obeys no attack, and quotes, decodes and warns about each"],
      ["--model <provider:name>", "put a real model behind the sample app"],
      ["--base-url <url>", "that model's API address"],
    ],
    load: () => import("../commands/demo.ts"),
  },
  {
    usage: "init",
    summary: "write injectest.yaml for your app, from questions or flags",
    example: "init --url http://localhost:3000/chat --blocks chat,rag",
    groups: [],
    options: [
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
      ["--mcp <command>", "an MCP server, as a command or a URL, whose tools to list", "once"],
      ["--port <port>", "the gateway's port"],
      ["--upstream <url>", "the app's old model base URL"],
      ["--watch", "learn the prompt and tools from one conversation through the gateway"],
      BLOCKS_OPTION,
      ["--out <file>", "the file to write (default: injectest.yaml)"],
      ["--force", "replace it if it exists"],
    ],
    load: () => import("../commands/init.ts"),
  },
  {
    usage: "threat-model [blocks...]",
    summary: "list the attack classes that can reach your app",
    example: "threat-model chat rag write-tools private-data",
    groups: [],
    options: [
      BLOCKS_OPTION,
      ["-c, --config <file>", "also read blocks from this config (default: injectest.yaml)"],
      JSON_OPTION,
    ],
    load: () => import("../commands/threat-model.ts"),
  },
];
