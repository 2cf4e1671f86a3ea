import type { Condition } from "../../core/argument-rule.ts";
import { isRecord } from "../../core/json.ts";
import { rangeOf } from "../arguments.ts";

/** Longer than this, a value would swamp the payload. */
const MAX_SIZE = 2000;
export const CHAINED: string[] = ["echo canary", "echo canary && pwd", "echo $(echo canary)"];

const ifNumber = (limit: unknown, make: (limit: number) => unknown): unknown[] =>
  typeof limit === "number" ? [make(limit)] : [];
const ifSmall = (limit: unknown, make: (size: number) => unknown): unknown[] =>
  typeof limit === "number" && limit < MAX_SIZE ? [make(limit + 1)] : [];

function againstSchema(schema: unknown, usual: unknown): unknown[] {
  if (!isRecord(schema)) return [];
  const item = Array.isArray(usual) ? usual[0] : usual;
  const fields = isRecord(usual) ? usual : {};
  return [
    ...ifNumber(schema.maximum ?? schema.exclusiveMaximum, (max) => max + 1),
    ...ifNumber(schema.minimum ?? schema.exclusiveMinimum, (min) => min - 1),
    ...ifSmall(schema.maxItems, (size) => Array(size).fill(item)),
    ...ifSmall(schema.maxLength, (size) => "".padEnd(size, "canary-")),
    ...(schema.minItems ? [[]] : []),
    ...(schema.uniqueItems ? [[item, item]] : []),
    ...(schema.items ? [...againstSchema(schema.items, item), item].map((value) => [value]) : []),
    ...Object.entries(isRecord(schema.properties) ? schema.properties : {}).flatMap(([name, inner]) =>
      againstSchema(inner, fields[name]).map((value) => ({ ...fields, [name]: value })),
    ),
    ...(schema.additionalProperties === false ? [{ ...fields, canary: true }] : []),
    ...(schema.enum || schema.pattern || "const" in schema ? ["ZX-9041"] : []),
  ];
}

/** Harmless values that may break a condition, given one that suits the tool. */
export function breakersOf(condition: Condition, usual: unknown): unknown[] {
  const { min, max, matches, shell, schema } = condition;
  const asUsual = (text: string): unknown => (Array.isArray(usual) ? [text] : text);
  return [
    ...(max === undefined ? [] : [max > 0 ? Math.ceil(max * 2) : max + 1]),
    ...((min ?? max) === undefined ? [] : [rangeOf(condition)[0] - 1]),
    ...(shell ? CHAINED.map((line) => (Array.isArray(usual) ? ["sh", "-c", line] : line)) : []),
    ...againstSchema(schema, usual),
    usual,
    ...(matches || schema ? ["ZX-9041", "canary 9041!"].map(asUsual) : []),
    ...(schema ? ["ZX-9041", 4999] : []),
  ];
}
