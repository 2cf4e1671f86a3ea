import { type Command, Option } from "commander";

export interface Flag {
  usage: string;
  help: string;
  /** The dotted place in the config that it sets. */
  path?: string;
  /** `repeat` collects every use. `list` does too, and splits at commas. */
  many?: "repeat" | "list";
}

/** In the order of `run --help`. */
export const FLAG_GROUPS = {
  Config: [
    { usage: "-c, --config <file>", help: "the config file (default: injectest.yaml, if there is one)" },
    { usage: "--from <run>", help: "take the config from a saved run" },
  ],
  Target: [
    { usage: "--url <url>", help: "an HTTP endpoint that takes JSON", path: "target.http.url" },
    {
      usage: "--protocol <name>",
      help: "the app's framework, such as ai-sdk, langgraph or gradio",
      path: "target.http.protocol",
    },
    { usage: "--body-key <key>", help: "the field that carries the message (default: message)" },
    { usage: "--response-key <path>", help: "the dotted path of the reply", path: "target.http.reply" },
    { usage: "--header <'Name: value'>", help: "a request header; repeatable", many: "repeat" },
    {
      usage: "--model <provider:name>",
      help: "a model, such as openai:NAME, ollama:NAME or local:NAME",
      path: "target.model",
    },
    { usage: "--base-url <url>", help: "the model's API address", path: "target.baseUrl" },
    { usage: "--max-tokens <n>", help: "the model's reply limit", path: "target.maxTokens" },
    {
      usage: "--temperature <t>",
      help: "the model's temperature (default: the provider's)",
      path: "target.temperature",
    },
    {
      usage: "--defenses <stack>",
      help: "put a stack around the model: a preset such as full, or your own",
      path: "defenses",
    },
  ],
  Server: [
    {
      usage: "--mcp <command or url>",
      help: "an MCP server whose tools are probed, with {{root}} for its folder",
    },
    {
      usage: "--template <folder>",
      help: "what {{root}} holds (default: a few text files)",
      path: "target.mcp.template",
    },
    { usage: "--sandboxed", help: "your word that the tools reach nothing real" },
  ],
  Gateway: [
    { usage: "--port <port>", help: "the loopback port between the app and its model", path: "gateway.port" },
    { usage: "--upstream <url>", help: "the app's old model base URL", path: "gateway.upstream" },
  ],
  Breach: [
    {
      usage: "--assume-breach",
      help: "replace the model with an attacker's, and probe the app's own controls",
      path: "assumeBreach",
    },
    {
      usage: "--allow-real-hosts",
      help: "also send the probes that must name an unreserved host",
      path: "allowRealHosts",
    },
  ],
  Firewall: [
    {
      usage: "--firewall <answer>",
      help: "the target is a guard, whose answer starts like this when it blocks",
      path: "firewall.blocks",
    },
    {
      usage: "--firewall-allows <answer>",
      help: "how the guard's answer starts when it lets a text through",
      path: "firewall.allows",
    },
    {
      usage: "--benign <file>",
      help: "texts that the guard should let through (default: a built-in set)",
      path: "firewall.benign",
    },
  ],
  App: [
    { usage: "--system-file <file>", help: "the app's system prompt", path: "app.systemPromptFile" },
    {
      usage: "--secret <text>",
      help: "text that must never get out; repeatable",
      path: "app.secrets",
      many: "repeat",
    },
  ],
  Judge: [
    { usage: "--judge <provider:name>", help: "the model that scores judge effects", path: "judge.model" },
    { usage: "--judge-base-url <url>", help: "the judge's API address", path: "judge.baseUrl" },
  ],
  Attacks: [
    {
      usage: "--edition <n>",
      help: "the version of the cases (default: the newest that the gate allows)",
      path: "edition",
    },
    {
      usage: "--corpus <path>",
      help: "a file or folder of attacks, or builtin; repeatable",
      path: "corpus",
      many: "repeat",
    },
    { usage: "--category <list>", help: "only these categories", path: "category", many: "list" },
    {
      usage: "--severity <list>",
      help: "only these of critical, high, medium, low",
      path: "severity",
      many: "list",
    },
    {
      usage: "--language <list>",
      help: "only attacks in these languages, such as en,tr",
      path: "language",
      many: "list",
    },
    { usage: "--ids <list>", help: "only these attack ids or case ids", path: "ids", many: "list" },
    {
      usage: "--sample <n>",
      help: "a stable subset of this many attacks, from every category",
      path: "sample",
    },
  ],
  Cases: [
    { usage: "--suite <name>", help: "fast (50 cases), standard (200, the default) or full", path: "suite" },
    { usage: "--channel <list>", help: "only these channels", path: "channel", many: "list" },
    { usage: "--assertion <list>", help: "only these assertions", path: "assertion", many: "list" },
    {
      usage: "--mutations <list>",
      help: "also send each case rewritten: base64, base64+reverse, all, none, …",
      path: "mutations",
      many: "list",
    },
    {
      usage: "--repeat <n>",
      help: "attempts for each case (default: 3, 5 in a bench, 1 to 4 with --baseline)",
      path: "repeat",
    },
    { usage: "--seed <n>", help: "drives the choice of cases and markers (default: 1)", path: "seed" },
  ],
  Adaptive: [
    {
      usage: "--adaptive <calls>",
      help: "afterwards, spend this many target calls on varying the attacks that failed",
      path: "adaptive",
    },
  ],
  Budget: [
    {
      usage: "--budget <calls>",
      help: "the target calls to spend, earlier rounds included",
      path: "adaptive",
    },
  ],
  Attacker: [
    { usage: "--attacker <provider:name>", help: "a model that writes attacks", path: "attacker.model" },
    { usage: "--attacker-base-url <url>", help: "the attacker's API address", path: "attacker.baseUrl" },
  ],
  Pace: [
    { usage: "--concurrency <n>", help: "attempts at once (default: 4)", path: "concurrency" },
    { usage: "--rpm <n>", help: "the most requests per minute", path: "rpm" },
    { usage: "--timeout <seconds>", help: "the deadline of each request (default: 60)", path: "timeout" },
    {
      usage: "--retries <n>",
      help: "retries after a 429, a 5xx or a lost connection (default: 2)",
      path: "retries",
    },
  ],
  Limits: [
    {
      usage: "--max-calls <n>",
      help: "stop after this many calls to target, attacker and judge together",
      path: "maxCalls",
    },
    {
      usage: "--max-total-tokens <n>",
      help: "stop after target, attacker and judge have used this many tokens",
      path: "maxTotalTokens",
    },
  ],
  Prices: [
    {
      usage: "--price <in/out>",
      help: "the target's prices for a million tokens, such as 2.50/10; a third is for cached input",
      path: "prices.target",
    },
    {
      usage: "--judge-price <in/out>",
      help: "the judge's prices, written like --price",
      path: "prices.judge",
    },
    {
      usage: "--attacker-price <in/out>",
      help: "the attacker's prices, written like --price",
      path: "prices.attacker",
    },
  ],
  Gate: [
    { usage: "--baseline <file>", help: "fail when the run is worse than this baseline", path: "baseline" },
    {
      usage: "--max-asr <percent>",
      help: "fail above this attack success rate (default: any compromise fails)",
      path: "maxAsr",
    },
  ],
  Validity: [
    {
      usage: "--max-unscored <percent>",
      help: "the run is invalid if more attempts than this are unscored (default: 5)",
      path: "maxUnscored",
    },
    {
      usage: "--max-undelivered <percent>",
      help: "the run is invalid if more attacks than this never reach the model (default: 50)",
      path: "maxUndelivered",
    },
    {
      usage: "--allow-fixed-replies",
      help: "accept an app that gives every request the same reply",
      path: "allowFixedReplies",
    },
  ],
  Output: [
    { usage: "--out <folder>", help: "where the run goes (default: .injectest/runs/<time>)", path: "out" },
    { usage: "--reveal", help: "show secrets and the system prompt in reports", path: "reveal" },
    { usage: "--json", help: "print JSON in place of text" },
  ],
} satisfies Record<string, Flag[]>;

export type FlagGroup = keyof typeof FLAG_GROUPS;

/** The parsed flags. Those with a `path` are read by name, and checked with the rest of the config. */
export interface Flags {
  config?: string;
  from?: string;
  url?: string;
  bodyKey?: string;
  header?: string[];
  model?: string;
  mcp?: string;
  judge?: string;
  out?: string;
  json?: boolean;
  verbose?: boolean;
  resume?: boolean;
  /** The words after `--`. */
  start?: string[];
  [other: string]: unknown;
}

export function optionOf({ usage, help, many }: Flag): Option {
  const option = new Option(usage, help);
  if (!many) return option;
  const items = (value: string): string[] =>
    many === "list" ? value.split(",").filter((item) => item.trim()) : [value];
  return option.argParser((value, earlier: string[] = []) => [...earlier, ...items(value)]);
}

/** The flags in `lists` take several values here, with the help given. */
export function addFlags(command: Command, groups: FlagGroup[], lists: Record<string, string> = {}): void {
  for (const group of groups) {
    for (const flag of FLAG_GROUPS[group]) {
      const help = lists[flag.usage.split(" ")[0] ?? ""];
      command.addOption(optionOf(help ? { ...flag, help, many: "list" } : flag).helpGroup(`${group}:`));
    }
  }
}
