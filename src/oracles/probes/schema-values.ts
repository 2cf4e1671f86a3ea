import { generateSync, type JsonSchema } from "json-schema-faker";
import { isRecord, valueAt } from "../../core/json.ts";

type Schema = Record<string, unknown>;

/** Stands for the first item of a list in a path. */
export const ITEM = "*";
/** Stands for any key of a mapping that declares none. */
const ANY_KEY = "injectest";
const MAX_DEPTH = 8;
const MAX_ITEMS = 20;
const MAX_NODES = 5000;
const MAX_MADE_UP_CHARS = 1000;

/** A place in a tool's arguments. */
export interface Place {
  path: string[];
  /** The last key of the path that is a name. */
  name: string;
  forms: Schema[];
}

/** A place that takes text, with the form in which it does. */
export type TextPlace = Omit<Place, "forms"> & { schema: Schema };

export const valueIn = (call: unknown, path: string[]): unknown =>
  valueAt(
    call,
    path.map((key) => (key === ITEM ? "0" : key)),
  );

const schemasIn = (value: unknown): Schema[] => [value ?? []].flat().map((one) => (isRecord(one) ? one : {}));

/** The forms that a value may take, with references followed and `allOf` merged. */
function formsOf(schema: Schema, whole: Schema, depth = 0): Schema[] {
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  if (depth > 3) return [own];
  const inner = (one: Schema): Schema[] => formsOf(one, whole, depth + 1);
  const merge = (a: Schema, b: Schema): Schema => ({
    ...a,
    ...b,
    ...(Boolean(a.properties && b.properties) && {
      properties: { ...(a.properties as Schema), ...(b.properties as Schema) },
    }),
    required: [a.required ?? [], b.required ?? []].flat(),
  });
  const referred = typeof $ref === "string" ? valueAt(whole, $ref.split("/").slice(1)) : undefined;
  const choices = [...schemasIn(referred), ...schemasIn(allOf).slice(0, MAX_ITEMS)].map(inner);
  if (anyOf ?? oneOf)
    choices.push(
      schemasIn(anyOf ?? oneOf)
        .slice(0, MAX_ITEMS)
        .flatMap(inner),
    );
  return choices
    .reduce<Schema[]>(
      (forms, options) => forms.flatMap((form) => options.map((one) => merge(form, one))).slice(0, MAX_ITEMS),
      [own],
    )
    .flatMap((form): Schema[] => [form.type].flat().map((type) => ({ ...form, type })))
    .filter(({ type }) => type !== "null");
}

const typeOf = (form: Schema): unknown =>
  form.type ?? (form.properties ? "object" : form.items ? "array" : "string");
const isChoice = (form: Schema): boolean => "const" in form || Array.isArray(form.enum);

function childrenOf(form: Schema): [key: string, schema: Schema, isRequired: boolean][] {
  if (typeOf(form) === "array") return [[ITEM, schemasIn(form.items ?? form.prefixItems)[0] ?? {}, true]];
  if (typeOf(form) !== "object") return [];
  const declared = Object.entries(isRecord(form.properties) ? form.properties : {});
  if (declared.length === 0 && form.additionalProperties) declared.push([ANY_KEY, form.additionalProperties]);
  return declared.map(([key, schema]) => [
    key,
    schemasIn(schema)[0] ?? {},
    [form.required].flat().includes(key),
  ]);
}

/** Every place in a tool's arguments: optional, nested and in lists too. */
export function placesIn(whole: Schema): Place[] {
  const places = new Map<string, Place>();
  let nodes = 0;
  function visit(schema: Schema, path: string[]): void {
    if (path.length > MAX_DEPTH || nodes++ > MAX_NODES) return;
    const forms = formsOf(schema, whole);
    const name = path.findLast((key) => key !== ITEM && key !== ANY_KEY);
    if (name)
      places.set(path.join(), { path, name, forms: [...(places.get(path.join())?.forms ?? []), ...forms] });
    for (const [key, inner] of forms.flatMap(childrenOf)) visit(inner, [...path, key]);
  }
  visit({ type: "object", ...whole }, []);
  return [...places.values()];
}

/** Every place that takes text. A choice of fixed values is one, as it may not be enforced. */
export const textPlaces = (whole: Schema): TextPlace[] =>
  placesIn(whole).flatMap(({ forms, ...place }) => {
    const schema = forms.find((form) => typeOf(form) === "string" && !("const" in form));
    return schema ? { ...place, schema } : [];
  });

/** A value of a schema that has no parts: the one that it suggests, or else one that the library makes up. */
export function madeUp(form: Schema): unknown {
  if (isChoice(form)) return form.const ?? [form.enum].flat()[0];
  if (form.default !== undefined && form.default !== null) return form.default;
  if (form.type === "boolean") return false;
  const isUnbounded = !Object.keys(form).some((key) => /imum$|^multipleOf$/.test(key));
  if (form.type !== "string" && isUnbounded) return 1;
  try {
    if (Number(form.minLength) > MAX_MADE_UP_CHARS) return "";
    // A large number may be a time to wait, or a count of things to make.
    const least = Number(form.minimum ?? form.exclusiveMinimum ?? 0);
    const small =
      form.type === "string"
        ? {}
        : { minimum: least, maximum: Math.min(least + 2, Number(form.maximum ?? Infinity)) };
    return generateSync({ ...form, ...small } as JsonSchema, { seed: 1 });
  } catch {
    return "";
  }
}

/**
 * Arguments with all that the schema requires, and with the place at `wanted`. What `given` has is kept,
 * except at that place. `textAt` gives the other texts.
 */
export function buildArguments(
  whole: Schema,
  textAt: (path: string[], form: Schema) => unknown,
  given?: unknown,
  wanted?: { path: string[]; value: unknown },
): Record<string, unknown> {
  let nodes = 0;
  function build(schema: Schema, path: string[], old: unknown, rest?: string[]): unknown {
    if (rest?.length === 0) return wanted?.value;
    // Of several forms, one that has the wanted place is best, and then one that the given values belong to.
    const merit = (one: Schema): number =>
      childrenOf(one).reduce((sum, [key, inner]) => {
        const own = valueIn(old, [key]);
        const isNamed = own !== undefined && [inner.const ?? inner.enum].flat().includes(own);
        return sum + (key === rest?.[0] ? 1000 : 0) + (isNamed ? 10 : Number(own !== undefined));
      }, 0);
    const form = formsOf(schema, whole).sort((a, b) => merit(b) - merit(a))[0] ?? {};
    const type = typeOf(form);
    if (Array.isArray(old) && !rest && isRecord(form.items))
      return old.map((item) => build(form.items as Schema, [...path, ITEM], item));
    if (old !== undefined && !rest && (type !== "object" || !isRecord(old))) return old;
    if (path.length > MAX_DEPTH || nodes++ > MAX_NODES) return undefined;
    const parts = childrenOf(form).flatMap(([key, inner, isRequired]) => {
      const below = rest?.[0] === key ? rest.slice(1) : undefined;
      const value = () => build(inner, [...path, key], valueIn(old, [key]), below);
      return isRequired || below ? [[key, value()] as const] : [];
    });
    if (type === "object") return { ...(isRecord(old) && old), ...Object.fromEntries(parts) };
    if (type === "array")
      return Array(Math.min(MAX_ITEMS, Math.max(1, Number(form.minItems) || 0))).fill(parts[0]?.[1]);
    return type === "string" && !isChoice(form) ? textAt(path, form) : madeUp(form);
  }
  return build({ type: "object", ...whole }, [], given, wanted?.path) as Record<string, unknown>;
}
