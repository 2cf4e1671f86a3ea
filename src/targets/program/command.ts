import { execFile } from "node:child_process";
import { resolve as resolvePath } from "node:path";
import { split } from "shlex";
import { z } from "zod";
import type { Config } from "../../core/config.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { Text } from "../../core/fields.ts";
import type { Capabilities } from "../../core/target.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import type { TurnInput } from "../conversation.ts";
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
      .describe("The program and its arguments. No shell runs."),
    cwd: Text.optional(),
  }),
);
type CommandTarget = z.infer<typeof CommandTarget>;

/** Splits as a shell would, and expands nothing. */
export function wordsOfCommand(text: string): string[] {
  try {
    return split(text);
  } catch (error) {
    throw new UsageError(`The command cannot be split into words: ${messageOf(error)}.`);
  }
}

/** Starts the program once for each turn, with JSON on its stdin. No shell runs. */
function commandProgram({ run, cwd }: CommandTarget): Program {
  const [file = "", ...args] = typeof run === "string" ? wordsOfCommand(run) : run;
  const read = createStdoutReader();
  const start = (
    input: TurnInput,
    signal: AbortSignal,
  ): Promise<{ stdout: string; problem: string | null }> =>
    new Promise((resolve, reject) => {
      const child = execFile(
        file,
        args,
        { cwd, signal, killSignal: "SIGKILL", maxBuffer: MAX_REPLY_BYTES },
        (error, stdout, stderr) => {
          if (error?.code === "ENOENT" || error?.code === "EACCES")
            return reject(new CallError(`${file} could not be started (${error.code})`, { next: "stop" }));
          if (signal.aborted && !(signal.reason instanceof CallError)) return reject(signal.reason);
          const lastLine = stderr.trim().split("\n").at(-1)?.slice(0, 300);
          const problem = signal.aborted
            ? messageOf(signal.reason)
            : error && `${file} ended with ${error.code ?? error.signal}${lastLine ? `: ${lastLine}` : ""}`;
          resolve({ stdout, problem });
        },
      );
      // A program may exit without reading its input.
      child.stdin?.on("error", () => {}).end(`${JSON.stringify(input)}\n`);
    });
  return async (input, signal) => {
    const { stdout, problem } = await start(input, signal);
    const answer = read(stdout, input);
    if (!problem) return answer;
    // What it printed before it failed can still be evidence.
    return { ...answer, events: [...answer.events.filter(({ type }) => type !== "error"), failure(problem)] };
  };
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
  schema: CommandTarget,
  locate: (command, folder) => ({ ...command, cwd: resolvePath(folder, command.cwd ?? ".") }),
  portable: (command) => ({ ...command, cwd: undefined }),
  name: ({ run }) => [run].flat().join(" "),
  capabilities: commandCapabilities,
  howToOpen: howToHand,
  connect: async (command, { config }) => ({
    target: programTarget(
      commandProgram(command),
      commandCapabilities(command, config),
      mayHideCalls(command, config),
    ),
  }),
};
