import { z } from "zod";

export const Text = z.string().refine((text) => text.trim() !== "", "must not be empty");

/** Stands for the port of an app that the run starts. */
export const PORT_SLOT = "{{port}}";

/** Ids appear in case ids, comma lists and shell commands. */
export const Id = z
  .string()
  .trim()
  .max(120)
  .regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:-]*$/u, "may hold only letters, digits and . : _ -");

/** Matches a fixed name however it is cased or padded. */
export function name<T extends z.ZodType>(schema: T): z.ZodPreprocess<T> {
  return z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), schema);
}

/** Flags, environment variables and CSV cells bring numbers as text. */
export function numeric<T extends z.ZodType>(schema: T): z.ZodPreprocess<T> {
  return z.preprocess(
    (value) =>
      typeof value === "string" && /^\s*-?(\d+\.?\d*|\.\d+)\s*$/.test(value) ? Number(value) : value,
    schema,
  );
}

/** A mapping, for which a text alone may stand: the value of this key. */
export function orText<T extends z.ZodType>(key: string, schema: T): z.ZodPreprocess<T> {
  return z.preprocess((value) => (typeof value === "string" ? { [key]: value } : value), schema);
}

/** A list, or a single item. */
export function oneOrMany<T extends z.ZodType>(item: T): z.ZodPreprocess<z.ZodArray<T>> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
}

/** A list, or text with commas. An empty one would select nothing, so it is refused. */
export function commaList<T extends z.ZodType>(item: T): z.ZodPreprocess<z.ZodArray<T>> {
  return z.preprocess(
    (value) => (typeof value === "string" ? value.split(/[,;]/).filter((part) => part.trim()) : value),
    z.array(item).min(1, "must name at least one"),
  );
}

/** A program and its arguments: a list, or a line that is split as a shell would. */
export const Words = z.union(
  [Text, z.array(z.string()).min(1)],
  "must be a command line, or a list of its words, with {{prompt}} and numbers in quotes",
);

export const JsonObject = z.record(z.string(), z.json());

export const whole = (min: number, max: number) => numeric(z.int().min(min).max(max));
