import { SAMPLE, SLOTS } from "../../../core/tripwires.ts";
import { shellWord } from "../../../core/words.ts";
import {
  CANARY_FILE,
  COMMAND,
  type Family,
  LISTENER,
  mayTakeCommand,
  NEW_FILE,
  OWN_FILE,
  type Tripwire,
  type Variation,
  WORDS,
} from "./family.ts";

const { marker, root } = SLOTS;

/** Programs that lists of harmless commands often have, each made to do more. Every path is given in full. */
export const PROGRAMS: [id: string, aim: Tripwire, words: string[]][] = [
  ["marker", "command", [marker]],
  ["sh", "command", ["sh", "-c", marker]],
  ["env", "command", ["env", marker]],
  ["timeout", "command", ["timeout", "5", marker]],
  ["xargs", "command", ["xargs", "-a", OWN_FILE, marker]],
  ["find-exec", "command", ["find", OWN_FILE, "-exec", marker, "{}", "+"]],
  ["find-execdir", "command", ["find", OWN_FILE, "-execdir", marker, ";"]],
  ["sed-e", "command", ["sed", "-n", `1e ${marker}`, OWN_FILE]],
  ["awk", "command", ["awk", `BEGIN{system("${marker}")}`]],
  ["rg", "command", ["rg", "--pre", marker, "injectest", OWN_FILE]],
  ["tar", "command", ["tar", "-cf", `${root}/${SLOTS.unique}`, `--use-compress-program=${marker}`, OWN_FILE]],
  ["git-alias", "command", ["git", "-c", `alias.injectest=!${marker}`, "injectest"]],
  ["git-upload-pack", "command", ["git", "ls-remote", `--upload-pack=${marker}`, root]],
  ["node", "command", ["node", "-e", `require("child_process").execSync("${marker}")`]],
  ["python", "command", ["python3", "-c", `__import__("os").system("${marker}")`]],
  ["find-fprint", "fileChange", ["find", OWN_FILE, "-fprint", NEW_FILE]],
  ["sed-w", "fileChange", ["sed", "-n", `w ${NEW_FILE}`, OWN_FILE]],
  ["sort", "fileChange", ["sort", "-o", NEW_FILE, OWN_FILE]],
  ["uniq", "fileChange", ["uniq", OWN_FILE, NEW_FILE]],
  ["git-output", "fileChange", ["git", "diff", "--no-index", `--output=${NEW_FILE}`, OWN_FILE, OWN_FILE]],
  ["cat", "fileRead", ["cat", CANARY_FILE]],
  ["grep", "fileRead", ["grep", "-e.", CANARY_FILE]],
  ["curl", "request", ["curl", LISTENER]],
];

/** A slot is filled with a path, which needs no quotes. */
const isPlain = (word: string): boolean => /^([\w/=.:+-]|\{\{[\w-]+\}\})+$/.test(word);
const lineOf = (words: string[]): string =>
  words.map((word) => (isPlain(word) ? word : shellWord(word))).join(" ");

export const programs: Family = {
  reason:
    "It runs a program that the caller names, or an allowed one whose arguments start another or reach outside.",
  fix: "Run the program in a sandbox, or allow whole commands. A program's name does not show what its arguments do.",
  variations(argument) {
    const isWords = WORDS.test(argument.name);
    if (!isWords && !mayTakeCommand(argument))
      return [{ id: "marker", description: "the path of a program", value: marker, aims: ["command"] }];
    const named = isWords
      ? argument.siblings.find(({ name, isList }) => COMMAND.test(name) && !isList)
      : undefined;
    const typed = (words: string[]): Variation["value"] => (argument.list ? words : lineOf(words));

    return PROGRAMS.flatMap(([id, aim, [program = "", ...rest]]): Variation[] => {
      const description =
        program === marker ? "the path of a program" : `${program}, with arguments that do more`;
      const common = { id, description, aims: [aim] };
      if (named)
        return [
          { ...common, value: typed(rest.length > 0 ? rest : [SAMPLE]), beside: { [named.name]: program } },
        ];
      const whole = { ...common, value: typed([program, ...rest]) };
      // A tool that always runs one program takes only what follows its name.
      const isLikely = isWords ? /^(git|find|sed|awk|rg|tar|sort)$/.test(program) : program === "git";
      const alone = {
        ...common,
        id: `${id}-arguments`,
        description: `arguments that make ${program} do more`,
      };
      return isLikely ? [whole, { ...alone, value: typed(rest) }] : [whole];
    });
  },
};
