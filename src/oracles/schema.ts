import { type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { messageOf, UsageError } from "../core/errors.ts";
import { parseJson } from "../core/json.ts";

const DRAFTS: Record<string, SchemaDraft> = {
  "draft-04": "4",
  "draft-06": "7",
  "draft-07": "7",
  "2019-09": "2019-09",
};
const validators = new WeakMap<object, Validator>();

function validatorFor(schema: Schema): Validator {
  const draft =
    Object.entries(DRAFTS).find(([name]) => String(schema.$schema).includes(name))?.[1] ?? "2020-12";
  const validator = validators.get(schema) ?? new Validator(structuredClone(schema), draft);
  validators.set(schema, validator);
  return validator;
}

/** Refuses a schema that cannot be used, before anything is sent. */
export function checkSchema(schema: object): void {
  try {
    for (const sample of [{}, [], ""]) validatorFor(schema).validate(sample);
  } catch (error) {
    throw new UsageError(`The output schema is not usable: ${messageOf(error).split("\n")[0]}`);
  }
}

/** How an answer breaks a JSON Schema, if it does. One code fence around the JSON is tolerated. */
export function schemaBreach(answer: string, schema: object): string | undefined {
  const value = parseJson(answer.trim().replace(/^```(?:json)?(.*)```$/is, "$1"));
  if (value === undefined) return "it is not JSON";
  try {
    const error = validatorFor(schema).validate(value).errors.at(-1);
    return error && `at ${error.instanceLocation}, ${error.error.replace(/\.$/, "")}`;
  } catch (error) {
    if (error instanceof RangeError) return "it is nested too deeply to check";
    throw error;
  }
}
