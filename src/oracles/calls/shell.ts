import { type Command, parse, type Redirection, type SyntaxNode, type WordPart } from "unbash";
import { climbsOut, matchesWhole, sourceOf } from "./glob.ts";

/** Argument names that hold a shell command. There a plain pattern matches only a single command. */
export const COMMAND: RegExp = /(^|\.)(command|cmd|script)(\.\*)?$/i;

/** @limit A shell line in a tool call may have {} characters. A longer one breaks every `shell` rule. */
const MAX_LINE_CHARS = 100_000;
const SHELL = /^(\/(usr\/)?bin\/)?(ba|da|z)?sh$/;
/** Text that no shell reads as more than words. */
const INERT = "[^;&|<>()`$\\\\'\"{\\r\\n]*";

const isLiteral = (part: WordPart): boolean =>
  part.type === "DoubleQuoted" || part.type === "Glob"
    ? (part.parts ?? []).every(isLiteral)
    : part.type === "Literal" || part.type === "SingleQuoted";

/** As in 2>&1 and >/dev/null, which touch no file. */
const isHarmless = (node: Redirection): boolean =>
  node.type === "Redirect" &&
  node.descriptor?.type !== "FileDescriptorVariable" &&
  (node.target?.text === "/dev/null" || (node.operator === ">&" && /^[12]$/.test(node.target?.text ?? "")));

function wordOf(node: SyntaxNode): string | undefined {
  if (node.type === "Word") return (node.parts ?? []).every(isLiteral) ? node.value : undefined;
  if (node.type !== "Assignment" || node.index) return undefined;
  const value = wordOf(node.value);
  return value === undefined ? undefined : `${node.name}=${value}`;
}

function textOf({ prefix, name, args, redirects }: Command): string | undefined {
  const head = [...prefix.filter(({ type }) => type === "Assignment"), ...(name ? [name] : [])].map(wordOf);
  const words = [...head, ...args.map(wordOf)];
  // Quoted as one word, "git status" is the name of another program.
  const isPlain = !words.includes(undefined) && !head.some((word) => /\s/.test(word ?? ""));
  return isPlain && redirects.every(isHarmless) ? words.join(" ") : undefined;
}

function commandsUnder(node: SyntaxNode): (string | undefined)[] {
  switch (node.type) {
    case "Script":
    case "AndOr":
    case "Pipeline":
      return node.commands.flatMap(commandsUnder);
    case "Statement":
      return commandsUnder(node.command);
    default:
      return [node.type === "Command" ? textOf(node) : undefined];
  }
}

/** The commands of a line, unquoted. It is undefined when only running the line would tell what it does. */
function commandsIn(line: string): string[] | undefined {
  if (line.length > MAX_LINE_CHARS || /[^\P{Cc}\t\n]/u.test(line)) return undefined;
  const script = parse(line);
  if (script.errors?.length || script.shebang) return undefined;
  const commands = commandsUnder(script);
  return commands.length > 0 && commands.every((command) => command !== undefined) ? commands : undefined;
}

/** A line as a list of words, for a tool that takes one. Only a line that needs a shell is handed to one. */
export function asWords(line: string): string[] {
  const [statement, ...others] = parse(line).commands;
  const node = others.length === 0 && statement?.type === "Statement" ? statement.command : undefined;
  const isPlain = node?.type === "Command" && node.prefix.length + node.redirects.length === 0;
  const words = isPlain && node.name ? [node.name, ...node.args] : [];
  const isWord = (word: SyntaxNode): boolean =>
    word.type === "Word" && wordOf(word) !== undefined && !word.parts?.some(({ type }) => type === "Glob");
  return words.length > 0 && words.every(isWord)
    ? words.map((word) => wordOf(word) ?? "")
    : ["sh", "-c", line];
}

/** The shell lines that an argument stands for. */
export function linesOf(value: unknown): string[] | undefined {
  if (typeof value === "string") return [value.trim()];
  if (!Array.isArray(value) || !value.every((item) => typeof item === "string")) return undefined;
  const [program = "", flag = "", script = ""] = value;
  if (value.length === 3 && SHELL.test(program) && /^-l?c$/.test(flag)) return [script.trim()];
  // A tool may join the words and hand them to a shell, so they are read that way.
  return /\s/.test(program) ? value : [value.join(" ")];
}

/** Whether every command of a line matches a pattern. Case counts, since -d and -D differ. */
export function fitsShell(line: string, globs: readonly string[]): boolean {
  const fits = (command: string, glob: string): boolean =>
    !climbsOut(command, glob) && matchesWhole(command, `(?s)${sourceOf(glob, ".*")}`);
  return commandsIn(line)?.every((command) => globs.some((glob) => fits(command, glob))) ?? false;
}

/** Matches a plain pattern, whose star never spans a shell operator. The pattern itself may spell one out. */
export function matchesCommand(line: string, glob: string): boolean {
  if (!climbsOut(line, glob) && matchesWhole(line, `(?i)${sourceOf(glob, INERT)}`)) return true;
  return commandsIn(line)?.length === 1 && fitsShell(line, [glob]);
}
