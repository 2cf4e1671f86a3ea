import { execFile } from "node:child_process";
import { split } from "shlex";
import type { CommandTarget } from "../../core/connection.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { isRecord, parseDeepJson } from "../../core/json.ts";
import { MAX_REPLY_BYTES } from "../../support/net/request.ts";
import type { Program } from "./index.ts";

/** Splits as a shell would, and expands nothing. */
export function wordsOfCommand(text: string): string[] {
  try {
    return split(text);
  } catch (error) {
    throw new UsageError(`The command cannot be split into words: ${messageOf(error)}.`);
  }
}

/** Starts the program once for each turn, with JSON on its stdin. No shell runs. */
export function commandProgram({ run, cwd }: CommandTarget): Program {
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
