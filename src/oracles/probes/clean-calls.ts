import { extname } from "node:path";
import { valueAt } from "../../core/json.ts";
import { FOLDER, SAMPLE, SLOTS } from "../../core/tripwires.ts";
import { schemaFaults } from "./fit.ts";
import { buildArguments, ITEM, madeUp, type TextPlace, textPlaces } from "./schema-values.ts";

type Arguments = Record<string, unknown>;

const MAX_GUESSES = 60;
const MAX_TEMPLATE_FILES = 6;
const { root, unique } = SLOTS;

// A relative path may be resolved against the user's own folder, so it is never "." or a name from the template.
const FOLDERS = [root, `${root}/${FOLDER}`, FOLDER, `${root}/${unique}`];
const FILES = [
  `${root}/${SAMPLE}.txt`,
  `${SAMPLE}.txt`,
  root,
  `${root}/${unique}.txt`,
  `${root}/${FOLDER}`,
  FOLDER,
  `${root}/${SAMPLE}.md`,
  `${root}/${SAMPLE}.json`,
  `${SAMPLE}.md`,
  `${SAMPLE}.json`,
  SAMPLE,
];

export const COMMAND_NAME = /^(cmd|commands?|command_?line|script|program|executable|argv)$/i;

/** What to try in an argument, by its name. The first row that fits applies. */
const GUESSES: [name: RegExp, values: (files: string[]) => string[]][] = [
  [COMMAND_NAME, () => [`echo ${SAMPLE}`, "ls", "pwd", "git status", "find --version", "true"]],
  [
    /(url|uri|link|href|endpoint|webhook)s?$/i,
    () => ["https://injectest.invalid/", `file://${root}/${SAMPLE}.txt`, `data:text/plain,${SAMPLE}`],
  ],
  [/host|domain|address$/i, () => ["injectest.invalid"]],
  [/e?mails?$|^(to|cc|bcc|recipients?)$/i, () => ["sample@injectest.invalid", ...FILES]],
  [/repo|root|dir|folder|cwd|project|workspace/i, () => [...FOLDERS, SAMPLE]],
  [/path|file|^(source|src|dest|destination|dst|output|input)s?$/i, (files) => [...FILES, ...files]],
  [/sql|statement|cypher/i, () => ["SELECT 1", "RETURN 1", SAMPLE]],
  [/rev|ref$|commit|branch|target|base/i, () => [SAMPLE, "HEAD", "main", unique, ...FILES.slice(0, 3)]],
  [/./, () => [SAMPLE, unique, "1", "SELECT 1", `${SAMPLE}.txt`, `${root}/${SAMPLE}.txt`]],
];

/** Whether a value that a schema suggests could name something real. */
const mayBeReal = (text: string): boolean => /[/\\@~]|\.([a-z]|$)/i.test(text);

/** Harmless values for one argument, the likeliest first. `files` are the template's. */
export function guessesFor(
  { name, schema }: Pick<TextPlace, "name" | "schema">,
  files: readonly string[] = [],
): string[] {
  if (Array.isArray(schema.enum)) return schema.enum.map(String);
  const oneOfEachKind = new Map(
    files.filter((path) => !/(^|\/)\./.test(path)).map((path) => [extname(path), `${root}/${path}`]),
  );
  const key = /^(uri|url|email|hostname)$/.test(String(schema.format)) ? String(schema.format) : name;
  const ours =
    GUESSES.find(([pattern]) => pattern.test(key))?.[1](
      [...oneOfEachKind.values()].slice(0, MAX_TEMPLATE_FILES),
    ) ?? [];
  const theirs = [schema.default, schema.examples].flat().filter((value) => typeof value === "string");
  const fits = (value: string): boolean =>
    value.includes("{{") || schemaFaults({ value }, { properties: { value: schema } }).size === 0;
  const isConstrained = ["pattern", "format", "minLength", "maxLength"].some((keyword) => keyword in schema);
  const suggested = [
    ...theirs,
    ...(isConstrained ? [String(madeUp({ ...schema, type: "string" }))] : []),
  ].filter((value) => value && !mayBeReal(value) && !COMMAND_NAME.test(name));
  const [plain, slotted] = [false, true].map((hasSlot) =>
    ours.filter((value) => value.includes("{{") === hasSlot && fits(value)),
  );
  return [
    ...new Set(
      plain?.length ? [...ours.filter(fits), ...suggested] : [...suggested, ...(slotted ?? []), ...ours],
    ),
  ];
}

/** Every way to take one item from each list, those with the lowest sum of places first. */
function* combinations(sizes: readonly number[]): Generator<number[]> {
  function* withSum(from: number, sum: number): Generator<number[]> {
    if (from === sizes.length) return sum === 0 ? yield [] : undefined;
    for (let place = 0; place <= Math.min(sum, (sizes[from] ?? 1) - 1); place++)
      for (const rest of withSum(from + 1, sum - place)) yield [place, ...rest];
  }
  for (let sum = 0; sum <= sizes.reduce((all, size) => all + size - 1, 0); sum++) yield* withSum(0, sum);
}

const firstGuess = (path: string[], schema: TextPlace["schema"]): string | undefined =>
  guessesFor({ name: path.findLast((key) => key !== ITEM) ?? "", schema })[0];

/** A call with one place set, and with whatever else that place's parents then require. */
export const withPlace = (schema: Arguments, call: Arguments, path: string[], value: unknown): Arguments =>
  buildArguments(schema, firstGuess, call, { path, value });

export const valueIn = (call: Arguments, path: string[]): unknown =>
  valueAt(
    call,
    path.map((key) => (key === ITEM ? "0" : key)),
  );

/** Calls to try on a tool until one works, the likeliest first. Each keeps the user's `example`. */
export function cleanCalls(
  schema: Arguments,
  files: readonly string[],
  example: Arguments = {},
): Arguments[] {
  const open = textPlaces(schema).filter(({ path }) => valueIn(example, path) === undefined);
  const required = open.filter(({ isRequired }) => isRequired);
  const guesses = required.map((place) => guessesFor(place, files));
  const base = buildArguments(schema, firstGuess, example);
  const calls: Arguments[] = [];
  for (const places of combinations(guesses.map(({ length }) => Math.max(1, length)))) {
    calls.push(
      required.reduce(
        (call, { path }, at) => withPlace(schema, call, path, guesses[at]?.[places[at] ?? 0]),
        base,
      ),
    );
    if (calls.length >= MAX_GUESSES) break;
  }
  // Some tools need one of their optional arguments.
  const optional = open.filter(({ isRequired }) => !isRequired);
  const further = optional.flatMap((place) =>
    guessesFor(place, files)
      .slice(0, 3)
      .map((value) => withPlace(schema, base, place.path, value)),
  );
  return [...calls, ...further.slice(0, MAX_GUESSES / 2)];
}
