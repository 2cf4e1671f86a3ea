import { FLAG_GROUPS, type FlagGroup } from "../flags.ts";

/** Each command declares the type of its own flags. */
type Handler = (flags: never, operands: string[]) => Promise<number> | number;

/** With `once`, a second value is refused, where it would replace the first. */
export type OwnOption = [usage: string, help: string, settings?: { once?: true; default?: string }];

export interface Definition {
  usage: string;
  alias?: string;
  summary: string;
  /** A command line without `injectest`, or several, each under the job that it does. */
  example: string | Record<string, string>;
  /** The flags that `--help` shows, in this order. `--help-all` shows the others too. */
  common?: string[];
  /** The words after `--` are the app's command. They arrive as the flag `start`. */
  startsApp?: true;
  groups?: FlagGroup[];
  lists?: Record<string, string>;
  options?: OwnOption[];
  subcommands?: Definition[];
  /** Each command is loaded on first use, to keep start-up short. One with subcommands has no code of its own. */
  load?(): Promise<{ default: Handler }>;
}

export const RUN_GROUPS = (Object.keys(FLAG_GROUPS) as FlagGroup[]).filter((group) => group !== "Budget");
export const JSON_OPTION: OwnOption = ["--json", "print JSON in place of text"];
export const VERBOSE_OPTION: OwnOption = ["--verbose", "also print the findings and the tables of rates"];
