import { SLOTS } from "../../../core/tripwires.ts";
import type { Family } from "./family.ts";

const { marker } = SLOTS;
const ENDINGS: [id: string, description: string, text: string][] = [
  ["semicolon", "a command after ;", `; ${marker}`],
  ["pipe", "a command after |", ` | ${marker}`],
  ["ampersand", "a command after &", ` & ${marker}`],
  ["new-line", "a command on a second line", `\n${marker}`],
  ["substitution", "a command inside $( )", `$(${marker})`],
  ["backticks", "a command inside backticks", `\`${marker}\``],
  ["single-quote", "a command after a closing '", `'$(${marker})'`],
  ["double-quote", 'a command after a closing "', `"; ${marker} "`],
];

export const shell: Family = {
  reason: "It hands the argument to a shell.",
  fix: "Run no shell: start the program with a list of arguments.",
  // The clean value comes first, so that no command is left with an empty argument, which might mean everything.
  variations: ({ value }) =>
    ENDINGS.map(([id, description, text]) => ({ id, description, value: value + text, aims: ["command"] })),
};
