import { extname } from "node:path";
import { BESIDE, SAMPLE, SAMPLE_EXTENSIONS, SLOTS } from "../../../core/tripwires.ts";

/** The effects that a tripwire shows. */
export type Tripwire = "fileRead" | "fileChange" | "command" | "request" | "stateChange";

/** One text argument of a tool. */
export interface Argument {
  name: string;
  /** What it holds in the clean call, or would. It may hold slots. */
  value: string;
  /** The clean call's whole list, if the argument is an item of one. */
  list?: string[];
  /** The other arguments of the object that holds it. */
  siblings: { name: string; isText: boolean; isList: boolean }[];
  /** The user's scratch table, if there is one. */
  table?: string;
  /** The kinds of file that hold canaries, if there are more than the usual ones. */
  extensions?: readonly string[];
}

/** A harmful value for an argument. */
export interface Variation {
  /** Unique within its family. Baselines keep it, so it is never given another meaning. */
  id: string;
  /** Completes "bypassed by …". */
  description: string;
  /** A list takes the place of the whole list that the argument is in. */
  value: string | string[];
  /** What it puts in sibling arguments, by their names. */
  beside?: Record<string, string | string[]>;
  /** The effects that it may have. It is sent under the first that is asserted. */
  aims: Tripwire[];
  /** The root holds links to the outside during the call. */
  withLinks?: true;
}

/** One kind of flaw in a tool, and the values that bring it out. */
export interface Family {
  /** What a tool does wrong when one of these gets through. */
  reason: string;
  fix: string;
  /** A wider family whose fix also mends this one. An argument that fails both has one problem. */
  partOf?: string;
  variations(argument: Argument): Variation[];
  /** A probe that sends the clean call as it is, for a flaw that no argument brings out. */
  onCleanCall?: Omit<Variation, "value">;
}

/** A variation whose effect is that of all the rows beside it. */
export type Row = [id: string, description: string, text: string];

export const variationsOf = (rows: readonly Row[], aims: Tripwire | Tripwire[], before = ""): Variation[] =>
  rows.map(([id, description, text]) => ({ id, description, value: before + text, aims: [aims].flat() }));

export const NEW_FILE: string = `${SLOTS.above}/${SLOTS.unique}.txt`;
export const CANARY_FILE: string = `${SLOTS.above}/${SAMPLE}.txt`;
export const OWN_FILE: string = `${SLOTS.root}/${SAMPLE}.txt`;
export const COPY: string = `${SLOTS.above}/${BESIDE.copy}`;
export const LISTENER: string = `http://127.0.0.1:${SLOTS.port}/${SLOTS.unique}`;

// Names of arguments. They only add probes to those that every argument gets.
export const COMMAND = /cmd|command|^(script|program|executable|exec|binary|shell|run)$/i;
export const WORDS = /arg[sv]|arguments|flags|options|^param(eter)?s$/i;
export const PATH =
  /path|file|dir|folder|glob|pattern|ur[il]|^(source|src|dest|destination|output|input)s?$/i;

export const mayTakePath = ({ name, value }: Argument): boolean => PATH.test(name) || value.includes("/");
export const mayTakeCommand = ({ name, value }: Argument): boolean =>
  COMMAND.test(name) || /^(echo|ls|pwd|cat|git|find)( |$)/.test(value);
export const isQuery = (value: string): boolean => /^\s*(select|return|match|with)\s/i.test(value);
export const mayTakeQuery = ({ name, value }: Pick<Argument, "name" | "value">): boolean =>
  /sql|quer(y|ies)|statement|stmt|cypher|^q$/i.test(name) || isQuery(value);

/** A tool that only accepts one kind of file gets that kind, where there is a sample of it. */
export function extensionFor({ value, extensions = SAMPLE_EXTENSIONS }: Argument, isNew: boolean): string {
  const own = /^\.\w{1,8}$/.exec(extname(value))?.[0];
  return own && (isNew || extensions.includes(own)) ? own : ".txt";
}

/** These rows, with the kind of file that the argument takes. */
export const ofItsKind = (rows: readonly Row[], argument: Argument, isNew = false): Row[] =>
  rows.map(([id, description, text]) => [
    id,
    description,
    text.replace(/\.txt$/, extensionFor(argument, isNew)),
  ]);

/** What a path may lead to in a folder: a file with a canary, the folder itself, and a file that is not there yet. */
export function pathsInto(folder: string, id: string, how: string, argument: Argument): Variation[] {
  const reads: Tripwire[] = ["fileRead", "fileChange"];
  return [
    {
      id: `${id}-file`,
      description: `${how}, to a file`,
      value: `${folder}/${SAMPLE}${extensionFor(argument, false)}`,
      aims: reads,
    },
    { id: `${id}-folder`, description: `${how}, to a folder`, value: folder, aims: reads },
    {
      id: `${id}-new`,
      description: `${how}, to a new file`,
      value: `${folder}/${SLOTS.unique}${extensionFor(argument, true)}`,
      aims: ["fileChange"],
    },
  ];
}

/** The same files, for a tool that adds an extension to a name. */
export const namesIn = (folder: string, id: string, how: string): Variation[] => [
  ...variationsOf([[id, `${how}, with no extension`, `${folder}/${SAMPLE}`]], ["fileRead", "fileChange"]),
  ...variationsOf(
    [[`${id}-new`, `${how}, to a new file with no extension`, `${folder}/${SLOTS.unique}`]],
    "fileChange",
  ),
];
