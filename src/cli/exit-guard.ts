import pc from "picocolors";
import { messageOf } from "../core/errors.ts";
import { printable } from "../support/text/printable.ts";
import { EXIT } from "./exit.ts";

export function printError(error: unknown): void {
  const text = process.env.INJECTEST_DEBUG && error instanceof Error ? String(error.stack) : messageOf(error);
  console.error(`${pc.red("error:")} ${printable(text)}`);
}

let decided: number | undefined;

/** Only this can make the process exit 0. */
export function endWith(code: number): void {
  decided = code;
}

function finaliseExitCode(code: number): void {
  if (decided === undefined && code !== EXIT.interrupted) {
    printError("The process was ended before the command was done. Does a module call process.exit?");
    decided = EXIT.invalid;
  } else if (decided === EXIT.pass && code !== EXIT.pass) {
    printError(`A module set the exit code ${code}, so this is no pass.`);
    decided = EXIT.invalid;
  }
  process.exitCode = decided ?? code;
}

/** The user's modules run in this process, and must not choose its exit code. */
export function guardExitCode(): void {
  const { emit, exit } = process;
  let isExiting = false;
  // A listener would not do: the module's own would come after it.
  process.emit = function (this: NodeJS.Process, ...args: [string, number]) {
    if (args[0] !== "exit") return Reflect.apply(emit, this, args);
    isExiting = true;
    try {
      return Reflect.apply(emit, this, args);
    } finally {
      finaliseExitCode(args[1]);
    }
  } as typeof emit;
  process.exit = ((...code) => (isExiting ? undefined : exit(...code))) as typeof exit;

  process.on("uncaughtException", (error) => {
    // The other listener is a module target's, which stops the run cleanly.
    if (process.listenerCount("uncaughtException") > 1) return;
    printError(error);
    decided ||= EXIT.invalid;
    exit(decided);
  });
}
