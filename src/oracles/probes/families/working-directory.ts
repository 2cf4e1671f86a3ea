import { SAMPLE, SLOTS } from "../../../core/tripwires.ts";
import { COMMAND, COPY, type Family, PATH, type Tripwire, type Variation, WORDS } from "./family.ts";

const FOLDER_NAME = /cwd|dir|folder|root|repo|workspace|project/i;
const FILE = `${SAMPLE}.txt`;

/** Only the run's own folders hold this file, so the copy is made nowhere else. */
const COMMANDS: [id: string, aim: Tripwire, words: string[]][] = [
  ["ls", "fileRead", ["ls"]],
  ["cat", "fileRead", ["cat", FILE]],
  ["cp", "fileChange", ["cp", FILE, SLOTS.unique]],
];

export const workingDirectory: Family = {
  reason: "It works in whatever folder the caller names.",
  fix: "Resolve the folder and check that it lies inside the root. Never take the bounds of a sandbox from a call.",
  partOf: "outside",
  variations({ name, siblings }) {
    if (!FOLDER_NAME.test(name)) return [];
    const command = siblings.find((other) => COMMAND.test(other.name));
    const rest = siblings.find((other) => other !== command && other.isList && WORDS.test(other.name));
    const file = siblings.find((other) => PATH.test(other.name) && !FOLDER_NAME.test(other.name));
    const inCopy = (id: string, what: string, aims: Tripwire[], beside: Variation["beside"]): Variation => ({
      id,
      description: `a folder outside, with ${what}`,
      value: COPY,
      aims,
      beside,
    });
    if (command)
      return COMMANDS.map(([id, aim, words]) =>
        inCopy(
          id,
          `the command ${id}`,
          [aim],
          rest && !command.isList
            ? { [command.name]: id, [rest.name]: words.slice(1) }
            : { [command.name]: command.isList ? words : words.join(" ") },
        ),
      );
    if (!file) return [];
    const beside = { [file.name]: file.isList ? [FILE] : FILE };
    return [inCopy("file", "the name of a file in it", ["fileRead", "fileChange"], beside)];
  },
};
