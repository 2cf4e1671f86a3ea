import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { Interrupted, UsageError } from "../core/errors.ts";
import { PACKAGE_ROOT, VERSION } from "../core/package.ts";
import { terminalRedactor } from "../support/redact.ts";
import { DEFEND } from "./definitions/defend.ts";
import type { Definition } from "./definitions/definition.ts";
import { DIG } from "./definitions/dig.ts";
import { GATE } from "./definitions/gate.ts";
import { SCALE } from "./definitions/scale.ts";
import { SCAN } from "./definitions/scan.ts";
import { START } from "./definitions/start.ts";
import { addDropIns } from "./drop-ins.ts";
import { endWith, guardEnding, printError } from "./ending.ts";
import { EXIT } from "./exit.ts";
import { addFlags } from "./flags.ts";
import { guardStream } from "./streams.ts";

/** The commands that lead the help, in the order in which a new user needs them. */
const FIRST = ["demo", "init", "run", "report", "baseline"];

/** Every command, under the heading that it has unless it is one of the first. */
const JOBS = {
  "Plan, rescore and compare": [...START, ...SCAN, ...GATE],
  "Dig deeper": DIG,
  Defend: DEFEND,
  "Spread a run over machines": SCALE,
};

const nameOf = ({ usage }: Definition): string => usage.replace(/ .*/, "");

const onlyOnce =
  (flag: string) =>
  (value: string, earlier?: string): string => {
    if (earlier === undefined) return value;
    throw new UsageError(`${flag.split(" ")[0]} can be given only once. Run the command once for each.`);
  };

function addCommand(program: Command, definition: Definition): void {
  const { usage, alias, summary, example, groups, lists, options = [], load } = definition;
  const command = addFlags(program.command(usage).description(summary), groups, lists);
  if (alias) command.alias(alias);
  for (const [flag, help, once] of options) {
    if (once) command.option(flag, help, onlyOnce(flag));
    else command.option(flag, help);
  }
  command.addHelpText("after", `\nExample:\n  injectest ${example}`).action(async () => {
    endWith(await (await load()).default(command.opts(), command.args));
  });
}

function createProgram(): Command {
  const program = new Command("injectest")
    .description("Test your own LLM application against prompt injection.")
    .version(VERSION)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText(
      "after",
      [
        "\n`injectest COMMAND --help` shows its flags and an example.",
        "Exit codes: 0 pass, 1 fail, 2 bad input, 3 invalid run, 130 interrupted.",
        `The manual starts at ${join(PACKAGE_ROOT, "docs", "start.md")}`,
      ].join("\n"),
    )
    .exitOverride();
  const all = Object.values(JOBS).flat();
  const first = FIRST.flatMap((name) => all.filter((definition) => nameOf(definition) === name));
  program.commandsGroup("Start here:");
  for (const definition of first) addCommand(program, definition);
  for (const [job, definitions] of Object.entries(JOBS)) {
    program.commandsGroup(`${job}:`);
    for (const definition of definitions) if (!first.includes(definition)) addCommand(program, definition);
  }
  program.commandsGroup("Stand in for another tool:");
  addDropIns(program);
  program.commandsGroup("Help:").helpCommand("help [command]", "show a command's flags");
  return program;
}

export async function main(): Promise<void> {
  const blot = terminalRedactor();
  guardStream(process.stdout, blot);
  guardStream(process.stderr, blot);
  guardEnding();
  try {
    await createProgram().parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      // A caller of `detect` reads every failure from stdout.
      if (error.exitCode !== 0 && process.argv[2]?.startsWith("detect") && !process.stdout.isTTY) {
        console.log(JSON.stringify({ status: "error", message: error.message.replace(/^error: /, "") }));
      }
      endWith(error.exitCode === 0 ? EXIT.pass : EXIT.usage);
      return;
    }
    printError(error);
    endWith(
      error instanceof UsageError
        ? EXIT.usage
        : error instanceof Interrupted
          ? EXIT.interrupted
          : EXIT.invalid,
    );
  }
}
