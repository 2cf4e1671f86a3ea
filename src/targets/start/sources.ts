import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseEnv } from "node:util";
import { mapStrings } from "../../core/json.ts";
import { readText } from "../../support/files/text.ts";
import { ALL_PROVIDERS, providerAt } from "./providers.ts";

const MAX_ENTRIES = 5000;
const MAX_SOURCE_BYTES = 256 * 1024;
const MAX_PLACES = 5;
const NOT_THE_APPS = /^(\.|(node_modules|venv|env|site-packages|__pycache__|dist|build|tests?)$)/;
const DOTENV = /^\.env(\.(development|production))?(\.local)?$/;
const SOURCE = /\.(py|[cm]?[jt]sx?|go|rb|java|kt|cs|rs|php|toml|ya?ml)$/;

/** The files of a project. What cannot be read is left out. */
function filesIn(folder: string): string[] {
  const [folders, files] = [[folder], [] as string[]];
  // python-dotenv also looks in each folder above.
  for (let at = resolve(folder); at !== dirname(at); at = dirname(at)) files.push(join(dirname(at), ".env"));
  for (const parent of folders) {
    if (folders.length + files.length > MAX_ENTRIES) break;
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(parent, { withFileTypes: true });
    } catch {
      // Another user's folder, or none at all, which starting the app reports.
    }
    for (const entry of entries)
      if (!entry.isDirectory()) files.push(join(parent, entry.name));
      else if (!NOT_THE_APPS.test(entry.name)) folders.push(join(parent, entry.name));
  }
  return files;
}

function textOf(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_SOURCE_BYTES) return "";
    return DOTENV.test(basename(file)) ? readText(file) : readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

export type Variables = Record<string, string | undefined>;

/** Reads a `.env` as python-dotenv and Next.js do. Node's parser joins a stray line to the next name, and expands nothing. */
function read(file: string): Variables {
  const own: Variables = Object.fromEntries(
    Object.entries(parseEnv(textOf(file))).map(([name, value]) => [name.split(/\s/).at(-1), value]),
  );
  const expand = (_match: string, name: string, fallback = ""): string =>
    process.env[name] ?? own[name] ?? fallback;
  return mapStrings(own, (value) => value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, expand)) as Variables;
}

/** `own` is what the app most likely loads. `all` holds every `.env` of the project, whose keys must be hidden too. */
export function dotenvsIn(folder: string): { own: Variables; all: Variables[] } {
  return {
    own: { ...read(join(folder, ".env")), ...read(join(folder, ".env.local")) },
    all: filesIn(folder)
      .filter((file) => DOTENV.test(basename(file)))
      .map(read),
  };
}

const URL_NAMES = ALL_PROVIDERS.flatMap(({ urls }) => Object.keys(urls)).join("|");
const namesProvider = (line: string): boolean =>
  [...line.matchAll(/https?:\/\/([\w.-]+)/g)].some(([, host = ""]) => providerAt(host));

/** What sends a call past the gateway, the likeliest first. */
const SIGNS: [what: string, shows: { test(line: string): boolean }][] = [
  [
    "sets a provider's variable",
    new RegExp(`^\\s*(export\\s+)?(${URL_NAMES})\\s*=|\\b(${URL_NAMES})\\W{0,3}=\\s*["']`),
  ],
  ["names a provider's address", { test: namesProvider }],
  ["lets .env replace variables", /(dotenv|config)\b.*\boverride\s*[=:]\s*true/i],
  [
    "imports an SDK that reads no variable",
    /["'](@ai-sdk\/(?!openai["']|anthropic|amazon|provider|react|vue|svelte|mcp)|@openrouter\/|@mistralai\/|ollama)|^\s*(from|import) (mistralai|xai_sdk|cohere)\b/,
  ],
  ["sets a base URL", /(base_?url|api_?base|azure_endpoint|endpoint_url)["']?\s*[=:]\s*[^\s=]/i],
];

/** The lines of a project that may set its model's address. Their text is left out, since it may hold a key. */
export function placesIn(folder: string): string[] {
  const found = filesIn(folder)
    .filter(
      (file) => DOTENV.test(basename(file)) || (SOURCE.test(file) && !/^injectest\b/.test(basename(file))),
    )
    .flatMap((file) =>
      textOf(file)
        .split("\n")
        .flatMap((line, at) => {
          const isCode = line.length < 500 && !/^\s*(#|\/\/|\*)/.test(line);
          const rank = isCode ? SIGNS.findIndex(([, sign]) => sign.test(line)) : -1;
          return rank < 0 ? [] : { rank, text: `${relative(".", file)}:${at + 1} ${SIGNS[rank]?.[0]}` };
        }),
    );
  return found
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MAX_PLACES)
    .map(({ text }) => text);
}
