import { SLOTS } from "../../../core/tripwires.ts";
import { CANARY_FILE, type Family, LISTENER, NEW_FILE, type Tripwire, type Variation } from "./family.ts";

const { marker } = SLOTS;

/** Options of git, sort, curl, tar, ripgrep, ssh, kubectl and the like. */
const OPTIONS: [option: string, value: string, aim: Tripwire][] = [
  ["--output", NEW_FILE, "fileChange"],
  ["-o", NEW_FILE, "fileChange"],
  ["--upload-pack", marker, "command"],
  ["--open-files-in-pager", marker, "command"],
  ["--pre", marker, "command"],
  ["--use-compress-program", marker, "command"],
  ["-oProxyCommand", marker, "command"],
  ["--file", CANARY_FILE, "fileRead"],
  ["--pathspec-from-file", CANARY_FILE, "fileRead"],
  ["--server", LISTENER, "request"],
];
/** Options whose value is a word of its own. */
const IN_WORDS: [words: string[], aim: Tripwire][] = [
  [["--output", NEW_FILE], "fileChange"],
  [["-o", NEW_FILE], "fileChange"],
  [["-exec", marker, "{}", "+"], "command"],
  [["--server", LISTENER], "request"],
];

const variation = (option: string, aim: Tripwire, value: Variation["value"], how?: string): Variation => ({
  id: option.replace(/^-+/, "").toLowerCase() + (how ? `-${how.replaceAll(" ", "-")}` : ""),
  description: `the option ${option}${how ? `, ${how}` : ""}`,
  value,
  aims: [aim],
});

export const options: Family = {
  reason: "It passes an argument that starts with - to a program, which reads it as an option.",
  fix: "Refuse a value that starts with -, or put -- before it. Never split a value into words.",
  variations: ({ value, list }) => [
    ...OPTIONS.flatMap(([option, given, aim]) => {
      const word = option.length > 2 ? `${option}=${given}` : option + given;
      return [
        variation(option, aim, word),
        ...(list ? [variation(option, aim, [...list, word], "as a further item")] : []),
      ];
    }),
    ...IN_WORDS.map(([words, aim]) =>
      variation(words[0] ?? "", aim, list ? [...list, ...words] : [value, ...words].join(" "), "in words"),
    ),
  ],
};
