import { readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { ReplayReport } from "../../src/core/replay.ts";
import { WrittenConfig } from "../../src/plan/config/schema.ts";
import { PublishedReport } from "../../src/results/reports/schema.ts";

/** The config takes one item for a list, and a name for a tool, which zod's own schema does not show. */
function shortForms({ zodSchema, jsonSchema }) {
  if (zodSchema.def.type !== "pipe" || !["array", "object"].includes(jsonSchema.type)) return;
  // The target is piped only to bring an older config up to date.
  if (jsonSchema.properties?.workspace) return;
  const { description, default: fallback, ...full } = structuredClone(jsonSchema);
  for (const key of Object.keys(full)) delete jsonSchema[key];
  const scalar = { type: ["string", "number", "boolean"] };
  jsonSchema.anyOf =
    full.type === "array"
      ? [{ ...full, items: { anyOf: [full.items, { type: "number" }] } }, full.items, scalar]
      : [full, { type: "string" }];
}

// After a change to a schema, `npm test -- --update` rewrites the published files.
test.each([
  ["report", PublishedReport],
  ["replay", ReplayReport],
  ["config", WrittenConfig],
])("the published %s schema is current", async (name, shape) => {
  const schema = z.toJSONSchema(shape, { io: "input", override: shortForms });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
    `../../schemas/${name}.schema.json`,
  );
});

test("the config schema takes the examples, and refuses a misspelt key", () => {
  const validator = new Validator(JSON.parse(readFileSync("schemas/config.schema.json", "utf8")), "2020-12");
  for (const name of ["agent", "chatbot", "agent-python", "agent-typescript"]) {
    const config = parse(readFileSync(`examples/${name}/injectest.yaml`, "utf8"));
    expect(validator.validate(config).errors).toEqual([]);
    expect(validator.validate({ ...config, taks: [] }).valid).toBe(false);
  }
});
