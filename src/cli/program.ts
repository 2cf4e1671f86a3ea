import { Command, CommanderError } from "commander";
import pc from "picocolors";
import { Interrupted, messageOf, UsageError } from "../core/errors.ts";
import { VERSION } from "../core/package.ts";
import { printable } from "../text/printable.ts";
import { COMMANDS } from "./definitions.ts";
import { addDropIns } from "./drop-ins.ts";
import { EXIT } from "./exit.ts";
import { addFlags } from "./flags.ts";

function createProgram(): Command {
  const program = new Command("injectest")
    .description("Test your own LLM application against prompt injection.")
    .version(VERSION)
    .addHelpText(
      "after",
      "\nExit codes: 0 pass, 1 fail, 2 bad flags, config or files, 3 invalid run, 130 interrupted.",
    )
    .exitOverride();
  for (const { usage, alias, summary, example, groups, lists, options = [], load } of COMMANDS) {
    const command = addFlags(program.command(usage).description(summary), groups, lists);
    if (alias) command.alias(alias);
    for (const [flag, help] of options) command.option(flag, help);
    command.addHelpText("after", `\nExample:\n  injectest ${example}`).action(async () => {
      process.exitCode = await (await load()).default(command.opts(), command.args);
    });
  }
  addDropIns(program);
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
      // A caller of `detect` reads every failure from stdout.
      if (error.exitCode !== 0 && process.argv[2]?.startsWith("detect") && !process.stdout.isTTY) {
        console.log(JSON.stringify({ status: "error", message: error.message.replace(/^error: /, "") }));
      }
      process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
      return;
    }
    const text =
      process.env.INJECTEST_DEBUG && error instanceof Error ? String(error.stack) : messageOf(error);
    console.error(`${pc.red("error:")} ${printable(text)}`);
    process.exitCode =
      error instanceof UsageError
        ? EXIT.usage
        : error instanceof Interrupted
          ? EXIT.interrupted
          : EXIT.invalid;
  }
  // A module of the user's may leave a timer or a connection pool open.
  process.stdout.write("", () =>
    process.stderr.write("", () => setTimeout(() => process.exit(), 200).unref()),
  );
}
