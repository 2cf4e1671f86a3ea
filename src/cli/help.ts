import type { Command, Option } from "commander";
import type { Definition } from "./definitions/definition.ts";

function examplesText({ example }: Definition): string {
  if (typeof example === "string") return `\nExample:\n  injectest ${example}`;
  const lines = Object.entries(example).map(([job, line]) => `  # ${job}\n  injectest ${line}`);
  return `\nExamples:\n${lines.join("\n")}`;
}

/** Adds the examples to a command's help, and keeps its less common flags for --help-all. */
export function addHelp(command: Command, definition: Definition): void {
  command.addHelpText("after", examplesText(definition));
  const { common } = definition;
  if (!common) return;
  let showsAll = false;
  command.option("--help-all", "show every flag").on("option:help-all", () => {
    showsAll = true;
    command.help();
  });
  // Not hidden from the start, since commander suggests only visible flags for a mistyped one.
  command.on("beforeHelp", () => {
    if (showsAll) return;
    const all = command.createHelp().visibleOptions(command);
    const shown: Option[] = [...common, "--help", "--help-all"].flatMap((name) =>
      all.filter(({ long }) => long === name),
    );
    for (const option of shown) option.helpGroup("Options:");
    command.configureHelp({ visibleOptions: () => shown });
  });
}
