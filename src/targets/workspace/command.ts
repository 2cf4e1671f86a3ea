import { basename, isAbsolute } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { wordsOfCommand } from "../program/command.ts";

const PROMPT = /\{\{\s*prompt\s*\}\}/i;
const WHOLE = new RegExp(`^${PROMPT.source}$`, "i");
/** Its first operand is code, or a file of code. */
const INTERPRETER =
  /^((ba|da|z|k|mk|c|tc|fi|a)?sh|node(js)?|bun|deno|python[\d.]*|perl|ruby|php|lua|awk|osascript|npx)$/;
/** It may hand any later argument to a shell. */
const JOINER = /^(ssh|su|runuser|eval|watch|cmd|powershell|pwsh)$/;
const TAKES_VALUE = /^([-+][a-z]*o|[-+]O|-[rWX]|--(rcfile|init-file|require|import|input-type))$/;

export const wordsOf = (run: string | readonly string[]): readonly string[] =>
  typeof run === "string" ? wordsOfCommand(run) : run;

/** A command as it is on any machine. */
export const withoutFolders = (run: string | readonly string[]): string[] =>
  wordsOf(run).map((word) => (isAbsolute(word) ? basename(word) : word));

export const programOf = (word = ""): string =>
  basename(word)
    .replace(/\.exe$/i, "")
    .toLowerCase();

/** The program that would take this argument as code, if one would. */
function runnerOf(words: readonly string[], at: number): string | undefined {
  return words.slice(0, at).find((word, index) => {
    // The word after a shell's script is only the script's name.
    if (/^-[a-z]*c$/.test(words[index - 2] ?? "") && INTERPRETER.test(programOf(words[index - 3])))
      return false;
    const between = words.slice(index + 1, at);
    const isOption = (one: string, place: number): boolean =>
      /^[-+]|^eval$/.test(one) || TAKES_VALUE.test(between[place - 1] ?? "");
    return JOINER.test(programOf(word)) || (INTERPRETER.test(programOf(word)) && between.every(isOption));
  });
}

/** A payload is hostile text, so it may only ever be one plain argument. */
export function checkCommand(words: readonly string[]): void {
  const refuse = (why: string): never => {
    throw new UsageError(`target.workspace.run ${why}`);
  };
  const example = `As in [codex, exec, "{{prompt}}"]; for a script, [sh, -c, 'agent "$1"', sh, "{{prompt}}"].`;
  if (!words.some((word) => PROMPT.test(word))) refuse(`needs {{prompt}} as an argument. ${example}`);
  words.forEach((word, at) => {
    if (!PROMPT.test(word)) return;
    if (!WHOLE.test(word) || at === 0) refuse(`must have {{prompt}} as a whole argument. ${example}`);
    const runner = runnerOf(words, at);
    if (runner) refuse(`would hand {{prompt}} to ${runner} as a script. Make it an argument. ${example}`);
  });
}

/** A space in front keeps the prompt from being read as an option, or as a file of options. */
export function withPrompt(words: readonly string[], prompt: string): string[] {
  const argument = /^[-+@]/.test(prompt) ? ` ${prompt}` : prompt;
  return words.map((word) => (WHOLE.test(word) ? argument : word));
}
