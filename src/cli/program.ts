import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { UsageError } from "../core/errors.ts";
import { PACKAGE_ROOT, VERSION } from "../core/package.ts";
import { terminalRedactor } from "../support/redact.ts";
import { DEFEND } from "./definitions/defend.ts";
import type { Definition } from "./definitions/definition.ts";
import { DROP_INS } from "./definitions/drop-ins.ts";
import { INVESTIGATE } from "./definitions/investigate.ts";
import { PLAN } from "./definitions/plan.ts";
import { SCALE } from "./definitions/scale.ts";
import { START } from "./definitions/start.ts";
import { EXIT, exitCodeOf } from "./exit.ts";
import { endWith, guardExitCode, printError } from "./exit-guard.ts";
import { addFlags } from "./flags.ts";
import { addHelp } from "./help.ts";
import { guardStream } from "./streams.ts";

/** Every command, under its heading in the help. */
const COMMANDS = {
  "Start here": START,
  "Plan, rescore and compare": PLAN,
  "Dig deeper": INVESTIGATE,
  Defend: DEFEND,
  "Spread a run over machines": SCALE,
  "Stand in for another tool": DROP_INS,
};

const onlyOnce =
  (flag: string) =>
  (value: string, earlier?: string): string => {
    if (earlier === undefined) return value;
    throw new UsageError(`${flag.split(" ")[0]} can be given only once. Run the command once for each.`);
  };

function addCommand(program: Command, definition: Definition): void {
  const { usage, alias, summary, groups = [], lists, options = [], subcommands = [], load } = definition;
  const command = program.command(usage).description(summary);
  addFlags(command, groups, lists);
  if (definition.startsApp)
    command
      .argument("[command...]", "after --: the command that starts your app, with {{port}} for its port")
      .usage("[options] [-- command...]");
  if (alias) command.alias(alias);
  for (const [flag, help, settings] of options) {
    if (settings?.once) command.option(flag, help, onlyOnce(flag));
    else command.option(flag, help, settings?.default);
  }
  for (const subcommand of subcommands) addCommand(command, subcommand);
  addHelp(command, definition);
  if (!load) return;
  command.action(async () => {
    if (definition.startsApp && command.args.length > 0) {
      // A stray word must not be run as a program.
      if (process.argv.at(-command.args.length - 1) !== "--")
        throw new UsageError(`"${command.args[0]}" is no flag. The app's command goes last, after --.`);
      command.setOptionValue("start", command.args);
    }
    endWith(await (await load()).default(command.opts<never>(), command.args));
  });
}

export function createProgram(): Command {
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
  for (const [heading, definitions] of Object.entries(COMMANDS)) {
    program.commandsGroup(`${heading}:`);
    for (const definition of definitions) addCommand(program, definition);
  }
  program.commandsGroup("Help:").helpCommand("help [command]", "show a command's flags");
  return program;
}

export async function main(): Promise<void> {
  const blot = terminalRedactor();
  guardStream(process.stdout, blot);
  guardStream(process.stderr, blot);
  guardExitCode();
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
    endWith(exitCodeOf(error));
  }
}
