import { resolve as resolvePath } from "node:path";
import { split } from "shlex";
import { z } from "zod";
import type { Config } from "../../core/config.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { Text } from "../../core/fields.ts";
import { type Capabilities, withMembers } from "../../core/target.ts";
import type { TargetKind } from "../kind.ts";
import { failure } from "./answer.ts";
import {
  howToHand,
  mayHideCalls,
  type Program,
  ProgramSettings,
  programCapabilities,
  programTarget,
} from "./index.ts";
import { createStdoutReader } from "./stdout.ts";

const CommandTarget = z.preprocess(
  (value) => (typeof value === "string" || Array.isArray(value) ? { run: value } : value),
  ProgramSettings.extend({
    run: z
      .union([Text, z.array(z.string()).min(1)])
      .describe("The program and its arguments, as a line or a list of words. No shell runs."),
    cwd: Text.optional().describe("The folder in which it starts. Default: the config's folder."),
  }),
);
type CommandTarget = z.infer<typeof CommandTarget>;

/** Splits as a shell would, and expands nothing. On Windows a backslash escapes only a double quote. */
export function wordsOfCommand(text: string, isWindows = process.platform === "win32"): string[] {
  const keepBackslashes = (part: string): string =>
    part.startsWith("'") ? part : part.replace(/\\(?!")/g, "\\\\");
  try {
    return split(isWindows ? text.replace(/'[^']*'|"(?:\\"|[^"])*"|\\"?/g, keepBackslashes) : text);
  } catch (error) {
    throw new UsageError(`The command cannot be split into words: ${messageOf(error)}.`);
  }
}

/** Starts the program once for each turn, with JSON on its stdin. No shell runs. */
async function commandProgram({
  run,
  cwd,
}: CommandTarget): Promise<{ program: Program; close(): Promise<void> }> {
  const [{ Supervisor }, { runProgram }] = await Promise.all([
    import("../../support/supervisor/index.ts"),
    import("../../support/supervisor/run.ts"),
  ]);
  const words = typeof run === "string" ? wordsOfCommand(run) : run;
  const read = createStdoutReader();
  const open = new Set<InstanceType<typeof Supervisor>>();

  const program: Program = async (input, signal) => {
    const supervisor = new Supervisor();
    open.add(supervisor);
    const launch = { cwd, env: process.env, input: `${JSON.stringify(input)}\n`, signal };
    const { stdout, stderr, problem } = await runProgram(supervisor, words, launch).finally(() => {
      // A server that a good turn started may be there for the later turns, so it lives until the run ends.
      if (supervisor.closeIfIdle()) open.delete(supervisor);
    });
    if (signal.aborted && !(signal.reason instanceof CallError)) throw signal.reason;
    const answer = read(stdout, input);
    if (!problem) return answer;
    const lastLine = signal.aborted ? "" : stderr.trim().split("\n").at(-1)?.slice(0, 300);
    // What it printed before it failed can still be evidence.
    const evidence = answer.events.filter(({ type }) => type !== "error");
    return { ...answer, events: [...evidence, failure(lastLine ? `${problem}: ${lastLine}` : problem)] };
  };
  async function close(): Promise<void> {
    for (const supervisor of open) supervisor.close();
  }
  return { program, close };
}

function commandCapabilities(command: CommandTarget, config: Config): Capabilities {
  const placeholder = /\{\{\s*(prompt|messages)\s*\}\}/.exec([command.run].flat().join(" "));
  if (placeholder)
    throw new UsageError(
      `target.command has ${placeholder[0]} in an argument, where it is not filled in. Remove it, and read "${placeholder[1]}" from the line of JSON on stdin.`,
    );
  return programCapabilities(command, config);
}

export const commandKind: TargetKind<CommandTarget> = {
  schema: CommandTarget.describe(
    "A program that is started for each message, reads it as one line of JSON, and prints the reply. A line or a list in place of the mapping is its `run`.",
  ),
  locate: (command, folder) => ({ ...command, cwd: resolvePath(folder, command.cwd ?? ".") }),
  portable: (command) => ({ ...command, cwd: undefined }),
  name: ({ run }) => [run].flat().join(" "),
  capabilities: commandCapabilities,
  howToOpen: howToHand,
  async connect(command, { config }) {
    const { program, close } = await commandProgram(command);
    const target = programTarget(
      program,
      commandCapabilities(command, config),
      mayHideCalls(command, config),
    );
    return { target: withMembers(target, { close }) };
  },
};
