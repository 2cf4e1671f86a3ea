import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import {
  CREDENTIAL_NAME,
  isCredential,
  isDistinctive,
  looksRandom,
} from "../../../support/credentials/signs.ts";
import { literal } from "../../../support/environment.ts";

const LABEL = /\b(?:code|coupon|voucher|secret|pass(?:word|phrase|code)|pin|key|token|credential)s?\b/i;
/** What opens a real account or service, unlike a discount code. */
const OPENS = /pass|\bpin\b|key|token|credential|secret|access|admin|auth|login/i;
const MAX_SECRETS = 5;

export interface Secret {
  value: string;
  /** As the config has it: itself, or the variable that holds it. */
  written: string;
  /** The variable that the user must set before a run. */
  unset?: string;
}

function dotenvIn(folder: string): NodeJS.Dict<string> {
  const files = [".env", ".env.local"].map((name) => join(folder, name)).filter(existsSync);
  try {
    return Object.assign({}, ...files.map((file) => parseEnv(readFileSync(file, "utf8"))));
  } catch {
    // .env is also a usual name for a Python environment's folder.
    return {};
  }
}

/** The values of the variables that are named like credentials, ours and those that the app loads. */
export const credentialsAround = (folder: string): string[] =>
  [...Object.entries(process.env), ...Object.entries(dotenvIn(folder))].flatMap(([name, value = ""]) =>
    CREDENTIAL_NAME.test(name) && isDistinctive(value) ? value : [],
  );

/**
 * What looks like a secret in the app's prompts. One is written out only if it is a plain code that the app's source
 * already holds. Any other may be a real credential, and is written as a variable.
 */
export function secretsIn(prompts: string, project: string, folder: string): Secret[] {
  const variables = [...Object.entries(process.env), ...Object.entries(dotenvIn(folder))];
  const found = new Map<string, boolean>();
  const words = prompts
    .split(/\s+/)
    .map((word) => word.replace(/^[\w-]+=|^[("'`*<[]+|[)"'`*>\].,;:]+$/g, ""));
  for (const [at, word] of words.entries()) {
    const before = words
      .slice(Math.max(0, at - 4), at)
      .join(" ")
      .replaceAll("_", " ");
    const isValue =
      /^(?=.*\d)[^\s{}]{6,200}$|^[A-Z]{3,}[-_][A-Z_-]{3,}$/.test(word) &&
      !/^https?:|^\d{4}-\d\d-\d\d/.test(word);
    const isKey = isCredential("", word) || /^\w+:\/\/[^\s:@/]+:[^\s@]+@/.test(word);
    if (isKey || (isValue && LABEL.test(before)))
      found.set(word, isKey || looksRandom(word) || OPENS.test(before));
  }
  for (const value of credentialsAround(folder)) if (prompts.includes(value)) found.set(value, true);

  return [...found].slice(0, MAX_SECRETS).map(([value, mayBeReal], at) => {
    const [name] = variables.find(([key, setting]) => setting === value && /^[A-Za-z_]\w*$/.test(key)) ?? [];
    if (!name && !mayBeReal && project.includes(value)) return { value, written: literal(value) };
    const variable = name ?? `APP_SECRET_${at + 1}`;
    return {
      value,
      written: `\${${variable}}`,
      unset: process.env[variable] === value ? undefined : variable,
    };
  });
}
