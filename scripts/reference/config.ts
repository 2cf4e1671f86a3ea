import { z } from "zod";
import { AttackEntry } from "../../src/core/attack.ts";
import { WrittenConfig } from "../../src/plan/config/schema.ts";
import { CONFUSABLE } from "./confusable.ts";
import { anchor, blocks, code, codes, described, list } from "./markdown.ts";

/** A schema and all that it wraps, the outermost first. */
function layersOf(schema: z.ZodType): z.ZodType[] {
  const { innerType, out } = schema.def as { innerType?: z.ZodType; out?: z.ZodType };
  const inner = innerType ?? out;
  return inner ? [schema, ...layersOf(inner)] : [schema];
}
const coreOf = (schema: z.ZodType): z.ZodType => layersOf(schema).at(-1) as z.ZodType;

/** Whether a text may stand for this list or mapping. */
const takesText = (schema: z.ZodType): boolean =>
  layersOf(schema).some(
    (layer) =>
      layer instanceof z.ZodPipe &&
      layer.in instanceof z.ZodTransform &&
      typeof layer.in.parse("a") === "object",
  );

const either = (texts: string[]): string => texts.join(", ").replace(/, (?!.*, )/, " or ");

function rangeOf({ minValue, maxValue }: z.ZodNumber): string {
  const [min, max] = [minValue, maxValue].map((end) =>
    end !== null && Math.abs(end) < Number.MAX_SAFE_INTEGER ? end.toLocaleString("en-US") : undefined,
  );
  // A lower bound of 0 may be exclusive, which the schema does not tell.
  if (!max) return "";
  return min === "0" ? ` up to ${max}` : ` from ${min} to ${max}`;
}

function typeOf(schema: z.ZodType): string {
  const core = coreOf(schema);
  if (core instanceof z.ZodArray) {
    const item = typeOf(core.element as z.ZodType);
    if (takesText(schema)) return `${item}, or a list`;
    return { mapping: "list of mappings", text: "list of texts" }[item] ?? "list";
  }
  if (core instanceof z.ZodUnion) {
    const options = (core.options as z.ZodType[]).filter((option) => !(option instanceof z.ZodTuple));
    return either([...new Set(options.map(typeOf))]);
  }
  if (core instanceof z.ZodEnum) return either(core.options.map(String).map(code));
  if (core instanceof z.ZodLiteral) return code(String(core.value));
  if (core instanceof z.ZodNumber) return `${core.isInt ? "whole number" : "number"}${rangeOf(core)}`;
  if (core instanceof z.ZodObject) return takesText(schema) ? "text or mapping" : "mapping";
  const words: Record<string, string> = { string: "text", boolean: "boolean", record: "mapping" };
  return words[core.def.type] ?? "any value";
}

/** Whether a key is required, or else its default, unless that is empty. */
function presenceOf(schema: z.ZodType): string | undefined {
  const { success, data } = schema.safeParse(undefined);
  if (!success) return "required";
  const json = JSON.stringify(data);
  const hasOwn = layersOf(schema).some((layer) => layer instanceof z.ZodDefault);
  return hasOwn && !/^(\[\]|""|.*\.invalid")$/.test(json)
    ? `default ${code(json.replace(/^"|"$/g, ""))}`
    : undefined;
}

/** The mapping with known keys that a value may be or hold. */
function mappingIn(schema: z.ZodType): z.ZodObject | undefined {
  const core = coreOf(schema);
  if (core instanceof z.ZodObject) return core;
  const { element, valueType, options } = core.def as {
    element?: z.ZodType;
    valueType?: z.ZodType;
    options?: z.ZodType[];
  };
  return (options ?? [element ?? valueType]).map((inner) => inner && mappingIn(inner)).find(Boolean);
}

const descriptionOf = (schema: z.ZodType): string | undefined =>
  layersOf(schema).find(({ description }) => description)?.description;
const link = (path: string): string => `[${code(path)}](${anchor(path)})`;

export function configPage(): string {
  /** Many mappings share keys. Each is explained once, under the first path that has it. */
  const homes = new Map<string, string>();
  const paths = new Set<string>();
  const identity = ([key, schema]: [string, z.ZodType]): string => `${key} ${descriptionOf(schema)}`;

  /** A sentence on the keys that were explained before, and the sections of the others. */
  function explain(mapping: z.ZodObject, path: string): { shared: string; own?: string; below: string[] } {
    const fields = Object.entries<z.ZodType>(mapping.shape);
    const pathOf = (key: string): string => (path ? `${path}.${key}` : key);
    const homeOf = (field: [string, z.ZodType]) => descriptionOf(field[1]) && homes.get(identity(field));
    const groups = [...new Set(fields.map(homeOf))]
      .flatMap((home) => home || [])
      .map((home) => {
        const keys = fields.filter((field) => homeOf(field) === home).map(([key]) => key);
        return `${codes(keys)} as under ${link(home)}`;
      });
    const shared = groups.length > 0 ? `It takes the keys ${groups.join(", and ")}.` : "";
    const own = fields.filter((field) => !homeOf(field));
    for (const field of own) homes.set(identity(field), path);
    for (const [key] of fields) paths.add(pathOf(key));

    const below: string[] = [];
    const items = own.map(([key, schema]) => {
      const facts = [typeOf(schema), presenceOf(schema)].filter(Boolean).join("; ");
      const item = `**${code(key)}** (${facts}). ${described(descriptionOf(schema), `config key ${pathOf(key)}`)}`;
      const inner = mappingIn(schema);
      if (!inner) return item;
      const part = explain(inner, pathOf(key));
      if (!part.own) return `${item} ${part.shared}`;
      const level = pathOf(key).includes(".") ? "###" : "##";
      below.push(
        blocks(`${level} ${code(pathOf(key))}`, part.own, part.shared.replace("It takes", "It also takes")),
        ...part.below,
      );
      return `${item} See ${link(pathOf(key))}.`;
    });
    return { shared, own: own.length > 0 ? list(items) : undefined, below };
  }

  const config = explain(WrittenConfig, "");
  const attack = explain(AttackEntry, "attack");
  const confusable = CONFUSABLE.map(([title, meanings]) => {
    const gone = Object.keys(meanings).filter((path) => !paths.has(path));
    if (gone.length > 0) throw new Error(`scripts/reference/confusable.ts names unknown keys: ${gone}`);
    return blocks(title, list(Object.entries(meanings).map(([path, text]) => `${code(path)} ${text}`)));
  });
  return blocks(
    "# Config keys",
    "This page lists every key of `injectest.yaml` and of a [corpus file](#corpus-files). [Config](../config.md) shows how to write one. Some keys are [easy to confuse](#keys-that-are-easy-to-confuse).",
    "Paths are relative to the config file. `${NAME}` reads an environment variable, and `$${` is a literal `${`. A dotted path, such as `choices.0.text`, points into JSON. Regular expressions use RE2 syntax, which has no look-arounds or back-references.",
    "## Top level",
    config.own,
    ...config.below,
    "## Corpus files",
    "A corpus file is a list of attacks, in YAML, JSON, JSON Lines or CSV. Other keys are ignored, unless they look like a misspelling of one of these. In CSV, an effect is a column of its name, or an `effect` column that holds YAML.",
    attack.own,
    attack.shared,
    ...attack.below,
    "## Keys that are easy to confuse",
    ...confusable,
  );
}
