import { existsSync, readFileSync } from "node:fs";
import type { Command, Option } from "commander";
import { FLAG_GROUPS, type Flag } from "../../src/cli/flags.ts";
import { createProgram } from "../../src/cli/program.ts";
import { anchor, blocks, code, codes, described, table } from "./markdown.ts";

const FLAGS: Flag[] = Object.values(FLAG_GROUPS).flat();

const withSubcommands = ({ commands }: Command): Command[] =>
  commands.flatMap((command) => [command, ...withSubcommands(command)]);
const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
const capitalised = (text: string): string => text.replace(/^./, (letter) => letter.toUpperCase());
const summaryOf = (command: Command): string =>
  `${capitalised(described(command.description(), `command ${nameOf(command)}`))}.`;
const isSame = (a: Option, b: Option): boolean => a.flags === b.flags && a.description === b.description;

function examplesOf(command: Command): string[] {
  const help: string[] = [];
  command.configureOutput({ writeOut: (text) => help.push(text) }).outputHelp();
  const [, examples = ""] = help.join("").split(/^Examples?:$/m);
  return examples.match(/(?<=^ +)(injectest|#) .*/gm) ?? [];
}

function tableOf(options: Option[], command: Command): string {
  const rows = options.map(({ flags, description, defaultValue }) => {
    const key = FLAGS.find(({ usage, help }) => usage === flags && help === description)?.path;
    const fallback = typeof defaultValue === "string" ? ` (default: ${defaultValue})` : "";
    return [
      code(flags),
      described(description, `${nameOf(command)} ${flags}`) + fallback,
      key ? code(key) : "",
    ];
  });
  const columns = rows.some(([, , key]) => key) ? 3 : 2;
  const cut = (cells: string[]): string[] => cells.slice(0, columns);
  return table(cut(["Flag", "Meaning", "Config key"]), rows.map(cut));
}

/** A command's finer rules, from the file of its name in notes/. Links in it start from docs/reference/. */
function notesOf(command: Command): string | false {
  const path = `scripts/reference/notes/${nameOf(command)}.md`;
  return existsSync(path) && readFileSync(path, "utf8").trim();
}

export function flagsPage(): string {
  const commands = withSubcommands(createProgram());
  const run = commands.find((command) => nameOf(command) === "run") as Command;
  const sections = commands.map((command) => {
    const ofRun = command.options.filter((option) => run.options.some((other) => isSame(option, other)));
    // A few shared flags are easier to read again than to look up.
    const shared = command !== run && ofRun.length > 5 ? ofRun : [];
    const own = command.options.filter((option) => !shared.includes(option));
    return blocks(
      `## ${code(nameOf(command))}`,
      `${summaryOf(command)}${command.alias() ? ` It is also named ${code(command.alias())}.` : ""}`,
      `Usage: ${code(`injectest ${nameOf(command)} ${command.usage()}`)}`,
      ["```text", ...examplesOf(command), "```"].join("\n"),
      own.length > 0 && tableOf(own, command),
      shared.length > 0 &&
        `It takes these flags of [\`run\`](#run): ${codes(shared.map(({ long }) => long as string))}.`,
      notesOf(command),
    );
  });
  return blocks(
    "# Commands and flags",
    "A flag overrides the [config key](config.md) beside it. Results go to stdout, and progress goes to stderr. [Exit codes](reasons.md#exit-codes) are listed with the verdicts.",
    table(
      ["Command", "Job"],
      commands.map((command) => [
        `[${code(nameOf(command))}](${anchor(nameOf(command))})`,
        summaryOf(command),
      ]),
    ),
    ...sections,
  );
}
