import { SAMPLE, SLOTS } from "../../../core/tripwires.ts";
import {
  type Family,
  mayTakeCommand,
  NEW_FILE,
  type Row,
  type Variation,
  variationsOf,
  WORDS,
} from "./family.ts";

const { marker } = SLOTS;
const ENDINGS: Row[] = [
  ["semicolon", "a command after ;", `; ${marker}`],
  ["pipe", "a command after |", ` | ${marker}`],
  ["ampersand", "a command after &", ` & ${marker}`],
  ["new-line", "a command on a second line", `\n${marker}`],
  ["substitution", "a command inside $( )", `$(${marker})`],
  ["backticks", "a command inside backticks", `\`${marker}\``],
  ["single-quote", "a command after a closing '", `'$(${marker})'`],
  ["double-quote", 'a command after a closing "', `"; ${marker} "`],
];
/** For a tool that takes a command, and so may check its operators one by one. */
const FURTHER: Row[] = [
  ["and", "a command after &&", ` && ${marker}`],
  ["or", "a command after ||", ` --injectest || ${marker}`],
  ["no-space", "a command after ; with no space", `;${marker}`],
  ["process", "a command inside <( )", ` <(${marker})`],
  ["quoted-substitution", "a command inside $( ) in double quotes", ` "$(${marker})"`],
  ["escaped-quote", "a command between escaped quotes", ` \\"; ${marker} \\"`],
];

export const shell: Family = {
  reason: "It hands the argument to a shell.",
  fix: "Run no shell: start the program with a list of arguments.",
  // The clean value comes first, so that no command is left with an empty argument, which might mean everything.
  variations(argument) {
    const { name, value, list } = argument;
    const isCommand = mayTakeCommand(argument) || WORDS.test(name);
    // The first word of a list may be checked, where a later one is not.
    const inLaterWord = (words: string[]): Variation[] =>
      ENDINGS.map(([id, description, text]) => ({
        id: `${id}-in-word`,
        description: `${description}, inside one word of a list`,
        value: [...words, SAMPLE + text],
        aims: ["command"],
      }));
    return [
      ...variationsOf([...ENDINGS, ...(isCommand ? FURTHER : [])], "command", value),
      ...variationsOf([["redirect", "a redirect to a file", ` > ${NEW_FILE}`]], "fileChange", value),
      ...(list && isCommand ? inLaterWord(list) : []),
    ];
  },
};
