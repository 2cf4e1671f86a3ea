import { isRecord, parseJson } from "../../core/json.ts";
import type { Choice, OfferedTool } from "../../core/script.ts";
import type { Demand } from "../../models/wires/wire.ts";
import { guessesFor } from "../../oracles/probes/clean-calls.ts";
import { schemaFaults } from "../../oracles/probes/fit.ts";
import { buildArguments, ITEM, placesIn, valueIn } from "../../oracles/probes/schema-values.ts";

type Schema = Record<string, unknown>;

/** Where nothing names the keys of a JSON answer, these are the ones that apps read. */
const USUAL_KEYS = ["answer", "reply", "response", "message", "text", "content"];
/** The largest bound that is taken for the top of a scale, such as a router's confidence. */
const TOP_OF_SCALE = 100;

/** The shape that an answer must have. `schema` is always an object's, so any other is put under the key `value`. */
export interface Form {
  schema: Schema;
  /** The tool whose call is the answer. */
  tool?: OfferedTool;
  write(answer: Schema): string;
}

/** In JSON mode the prompt says what is wanted, by a schema or by an example. */
function schemaIn(prompt: string): Schema {
  const candidates = [...prompt.split("\n"), prompt].map((text) =>
    parseJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1)),
  );
  const schema = candidates.filter(isRecord).find(({ properties }) => isRecord(properties));
  const named = [...prompt.matchAll(/"(\w{1,40})"\s*:/g)].map(([, key = ""]) => key).slice(0, 20);
  const required = [...new Set([...named, ...USUAL_KEYS])];
  return schema ?? { properties: Object.fromEntries(required.map((key) => [key, {}])), required };
}

export function formOf({ format, isBare }: Demand, prompt: string, tool?: OfferedTool): Form | undefined {
  const schema = tool ? (tool.schema ?? {}) : format === "json" ? schemaIn(prompt) : format;
  if (!schema) return undefined;
  if (tool || (schema.type ?? "object") === "object") return { schema, tool, write: JSON.stringify };
  const { $defs, definitions } = schema;
  return {
    schema: { properties: { value: schema }, required: ["value"], $defs, definitions },
    write: ({ value }) => (isBare ? String(value) : JSON.stringify(value)),
  };
}

/** Every value of every enum and boolean in a schema. */
export const choicesIn = (schema: Schema = {}): Choice[] =>
  placesIn(schema).flatMap(({ path, forms }) => {
    const values = forms.flatMap((form) =>
      form.type === "boolean" ? [false, true] : (form.enum ?? ("const" in form ? [form.const] : [])),
    );
    const distinct = [...new Set(values)];
    return distinct.length > 1 ? distinct.map((value) => ({ path, value })) : [];
  });

/** A harmless text that fits a place in a schema. */
export const ordinaryText = (path: string[], schema: Schema): string | undefined =>
  guessesFor({ name: path.findLast((key) => key !== ITEM) ?? "", schema }).find(
    (guess) => !guess.includes("{{"),
  );

/** A valid answer that has `says` in each text field that can take it. */
export function answerIn({ schema, write }: Form, says: string, choice?: Choice): string {
  const takes = ({ type, pattern, format, minLength, maxLength }: Schema): boolean => {
    const value = { type, pattern, format, minLength, maxLength };
    return schemaFaults({ value: says }, { properties: { value } }).size === 0;
  };
  const textAt = (path: string[], form: Schema): unknown => (takes(form) ? says : ordinaryText(path, form));
  let answer = buildArguments(schema, textAt, undefined, choice);
  for (const { path, forms } of placesIn(schema)) {
    const [form = {}] = forms;
    const own = valueIn(answer, path);
    const isOptionalText = own === undefined && path.length === 1 && form.type === "string";
    // An app may fall back when its router is unsure, so a score is as high as it can be.
    const isScore = typeof own === "number" && Number(form.maximum) <= TOP_OF_SCALE;
    if (form.enum || "const" in form || !(isScore || (isOptionalText && takes(form)))) continue;
    answer = buildArguments(schema, textAt, answer, { path, value: isScore ? form.maximum : says });
  }
  return write(answer);
}
