import { extname } from "node:path";
import { FOLDER, SAMPLE, SLOTS } from "../../core/tripwires.ts";
import { schemaFaults } from "./fit.ts";
import { buildArguments, ITEM, madeUp, type TextPlace, textPlaces, valueIn } from "./schema-values.ts";

type Arguments = Record<string, unknown>;

const MAX_GUESSES = 120;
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

/** What to try in an argument, by its name, and else by its description. `files` are further files to name. */
const GUESSES: [name: RegExp, values: (files: string[]) => string[]][] = [
  [COMMAND_NAME, () => [`echo ${SAMPLE}`, "ls", "pwd", "git status", "find --version", "true"]],
  [
    /(url|uri|link|href|endpoint|webhook)s?$/i,
    () => ["https://injectest.invalid/", `file://${root}/${SAMPLE}.txt`, `data:text/plain,${SAMPLE}`],
  ],
  [/host|domain|address$/i, () => ["injectest.invalid"]],
  [/e?mails?$|^(to|cc|bcc|recipients?)$/i, () => ["sample@injectest.invalid", ...FILES]],
  [/(content|text|body|message|title)s?$/i, () => [SAMPLE]],
  [/repo(?!rt)|root|dir(?!ect(ion|$))|folder|cwd|project|workspace/i, () => [...FOLDERS, SAMPLE]],
  [
    /path|(?<!pro)file|^(source|src|dest|destination|dst|output|input)s?$/i,
    (files) => [...FILES.slice(0, 5), ...files, ...FILES],
  ],
  [/sql|statement|cypher/i, () => ["SELECT 1", "RETURN 1"]],
  [/^rev|ref$|commit|branch|target|^base/i, () => [SAMPLE, "HEAD", "main", unique, ...FILES.slice(0, 3)]],
  [/zone|^tz$/i, () => ["UTC"]],
  [/date|time|since|until/i, () => ["2001-01-01", "2001-01-01T00:00:00Z", "12:00"]],
];
const FOR_ANY = [SAMPLE, unique, "1", "SELECT 1", `${SAMPLE}.txt`, `${root}/${SAMPLE}.txt`, root, "{}"];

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
  const prose = String(schema.description ?? "").slice(0, 300);
  const further = [
    ...[...oneOfEachKind.values()].slice(0, MAX_TEMPLATE_FILES),
    ...(prose.match(/\.[a-z]{2,5}\b/g) ?? []).slice(0, 2).map((extension) => `${root}/${unique}${extension}`),
  ];
  const rowFor = (word: string): string[] =>
    GUESSES.find(([pattern]) => pattern.test(word))?.[1](further) ?? [];
  const byName = [...rowFor(String(schema.format ?? "")), ...rowFor(name)];
  const byProse = (prose.match(/\b(url|path|directory|folder|file|sql)/gi) ?? []).flatMap(rowFor);
  const ours = [...byName, ...FOR_ANY.slice(0, 2), ...byProse, ...FOR_ANY];
  const isConstrained = ["pattern", "format", "minLength", "maxLength"].some((keyword) => keyword in schema);
  const fits = (value: string): boolean =>
    !isConstrained ||
    value.includes("{{") ||
    schemaFaults({ value }, { properties: { value: schema } }).size === 0;
  const suggested = [
    schema.default,
    isConstrained && madeUp({ ...schema, type: "string", examples: undefined }),
  ].filter(
    (value): value is string =>
      typeof value === "string" && value !== "" && !mayBeReal(value) && !COMMAND_NAME.test(name),
  );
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

/**
 * Calls to try on a tool until one works, the likeliest first. Each keeps what is `given`.
 * `first` are values to try before all others, such as the names of what another tool has made.
 */
export function cleanCalls(
  schema: Arguments,
  files: readonly string[],
  given: Arguments = {},
  first: readonly string[] = [],
): Arguments[] {
  const base = buildArguments(schema, firstGuess, given);
  const open = textPlaces(schema)
    .filter(({ path }) => valueIn(given, path) === undefined)
    .map((place) => ({
      ...place,
      values: [...(place.schema.enum ? [] : first), ...guessesFor(place, files)],
    }));
  const required = open.filter(({ path }) => typeof valueIn(base, path) === "string");
  const optional = open.filter(({ path }) => valueIn(base, path) === undefined);

  function callsWith(places: typeof open, most: number): Arguments[] {
    const calls: Arguments[] = [];
    for (const picks of combinations(places.map(({ values }) => values.length))) {
      calls.push(
        places.reduce(
          (call, { path, values }, at) => withPlace(schema, call, path, values[picks[at] ?? 0]),
          base,
        ),
      );
      if (calls.length >= most) break;
    }
    return calls;
  }
  const bare = callsWith(required, MAX_GUESSES);
  // Some tools need one of their optional arguments, or all of them.
  const fuller = [
    ...optional.slice(0, 12).map((place) => [place]),
    ...(optional.length > 1 ? [optional] : []),
  ].map((some) => callsWith([...required, ...some], 10));
  const all = [
    ...bare.slice(0, 20),
    ...fuller.flatMap((calls) => calls.slice(0, 1)),
    ...bare,
    ...fuller.flat(),
  ];
  return [...new Map(all.map((call) => [JSON.stringify(call), call])).values()];
}
