import { z } from "zod";
import { UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { readText } from "../../support/files/text.ts";
import { validate } from "../../support/files/validate.ts";

const Pair = z.object({ name: z.string(), value: z.string() });
const Cookie = Pair.extend({
  domain: z.string(),
  path: z.string().default("/"),
  expires: z.number().default(-1),
  httpOnly: z.boolean().default(false),
  secure: z.boolean().default(false),
  sameSite: z.enum(["Strict", "Lax", "None"]).default("Lax"),
});
const Login = z.object({
  cookies: z.array(Cookie.loose()),
  origins: z.array(z.looseObject({ origin: z.string(), localStorage: z.array(Pair) })).default([]),
});
export type Login = z.infer<typeof Login>;

const MIN_COOKIE = 8;

export function readLogin(file: string): Login {
  const value = parseJson(readText(file));
  if (value === undefined)
    throw new UsageError(
      `${file} is not JSON. Save a login with: npx playwright-core open --save-storage=FILE URL`,
    );
  return validate(Login, value, (path) => [file, path.join(".")].filter(Boolean).join(": "));
}

/** The values that must stay out of every output. Local storage also holds settings and plain words. */
export const credentialsIn = ({
  cookies,
  origins,
}: { cookies: { value: string }[] } & Pick<Login, "origins">): string[] => [
  ...cookies.map(({ value }) => value).filter(({ length }) => length >= MIN_COOKIE),
  ...origins.flatMap(({ localStorage }) =>
    localStorage.flatMap(({ value }) => value.match(/[\w.~+/=-]{16,}/g) ?? []),
  ),
];
