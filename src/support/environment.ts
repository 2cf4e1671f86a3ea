import { UsageError } from "../core/errors.ts";
import { mapStrings } from "../core/json.ts";
import type { Namer } from "./files/validate.ts";

/** Replaces each `${NAME}` once, and says which variables it read. `$${` is a literal `${`. */
export function interpolate(
  value: unknown,
  nameOf: Namer,
): { value: unknown; variables: Map<string, string> } {
  const variables = new Map<string, string>();
  const filled = mapStrings(value, (text, path) =>
    text.replace(/\$\$\{|\$\{([A-Za-z_]\w*)\}/g, (_match, name?: string) => {
      if (!name) return "${";
      const setting = process.env[name];
      if (!setting) {
        const fix = name.startsWith("INJECTEST_")
          ? "A run file stores no credential, so set it to the one that the run used."
          : `Set it, or write $\${${name}} for the literal text.`;
        throw new UsageError(
          `${nameOf(path)} needs the environment variable ${name}, which is empty or not set. ${fix}`,
        );
      }
      variables.set(name, setting);
      return setting;
    }),
  );
  return { value: filled, variables };
}

/** Reads the credentials that a run file left out of a value. Any other `${` in it is text. */
export const withCredentials = (value: unknown, place: string): unknown =>
  interpolate(literalButCredentials(value), () => place).value;

/** As `literal`, but it leaves the `${INJECTEST_…}` placeholders of a run file to be filled. */
export function literalButCredentials<T>(value: T): T {
  return mapStrings(value, (text) => text.replace(/\$\{(?!INJECTEST_)/g, () => "$${")) as T;
}

/** Protects text that is already final from `interpolate`. */
export function literal<T>(value: T): T {
  return mapStrings(value, (text) => text.replaceAll("${", () => "$${")) as T;
}
