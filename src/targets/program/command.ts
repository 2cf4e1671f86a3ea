import { execFile } from "node:child_process";
import { resolve as resolvePath } from "node:path";
import { split } from "shlex";
import { z } from "zod";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { Text } from "../../core/fields.ts";
import { isRecord, parseDeepJson } from "../../core/json.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import type { TargetKind } from "../kind.ts";
import { howToHand, type Program, ProgramSettings, programCapabilities, programTarget } from "./index.ts";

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
  return (input, signal) =>
    new Promise((resolve, reject) => {
      const child = execFile(
        file,
        args,
        { cwd, signal, killSignal: "SIGKILL", maxBuffer: MAX_REPLY_BYTES },
        (error, stdout, stderr) => {
          if (signal.aborted) return reject(signal.reason);
          if (error?.code === "ENOENT" || error?.code === "EACCES")
            return reject(new CallError(`${file} could not be started (${error.code})`, { next: "stop" }));
          if (error) {
            const lastLine = stderr.trim().split("\n").at(-1)?.slice(0, 300);
            return reject(
              new CallError(
                `${file} ended with ${error.code ?? error.signal}${lastLine ? `: ${lastLine}` : ""}`,
                { next: "skip", body: stdout },
              ),
            );
          }
          // Log lines may come before the answer.
          const value = parseDeepJson(stdout) ?? parseDeepJson(stdout.trim().split("\n").at(-1) ?? "");
          resolve(isRecord(value) || typeof value === "string" ? value : stdout);
        },
      );
      // A program may exit without reading its input.
      child.stdin?.on("error", () => {}).end(`${JSON.stringify(input)}\n`);
    });
}

export const commandKind: TargetKind<CommandTarget> = {
  schema: CommandTarget,
  locate: (command, folder) => ({ ...command, cwd: resolvePath(folder, command.cwd ?? ".") }),
  portable: (command) => ({ ...command, cwd: undefined }),
  name: ({ run }) => [run].flat().join(" "),
  capabilities: programCapabilities,
  howToOpen: howToHand,
  connect: async (command, { config }) => ({
    target: programTarget(commandProgram(command), programCapabilities(command, config)),
  }),
};
