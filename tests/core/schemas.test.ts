import { readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { ReplayReport } from "../../src/core/replay.ts";
import { WrittenConfig } from "../../src/plan/config/schema.ts";
import { PublishedReport } from "../../src/results/reports/schema.ts";

/** Only marks: when zod calls this, the schemas inside may not be written yet. */
function markPipes({ zodSchema, jsonSchema }) {
  if (zodSchema.def.type === "pipe") jsonSchema.isPiped = true;
}

/** The config takes one item for a list, and a name for a tool, which zod's own schema does not show. */
function withShortForms(node) {
  if (typeof node !== "object" || node === null) return node;
  if (Array.isArray(node)) return node.map(withShortForms);
  const { isPiped, ...own } = Object.fromEntries(
    Object.entries(node).map(([key, value]) => [key, withShortForms(value)]),
  );
  // The target is piped only to bring an older config up to date.
  if (!isPiped || !["array", "object"].includes(own.type) || own.properties?.workspace) return own;
  const { description, default: fallback, ...full } = own;
  const scalar = { type: ["string", "number", "boolean"] };
  const anyOf =
    full.type === "array"
      ? [{ ...full, items: { anyOf: [full.items, { type: "number" }] } }, full.items, scalar]
      : [full, { type: "string" }];
  return { description, default: fallback, anyOf };
}

// After a change to a schema, `npm test -- --update` rewrites the published files.
test.each([
  ["report", PublishedReport],
  ["replay", ReplayReport],
  ["config", WrittenConfig],
])("the published %s schema is current", async (name, shape) => {
  const schema = withShortForms(z.toJSONSchema(shape, { io: "input", override: markPipes }));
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
    expect(validator.validate({ ...config, app: { documents: [{ txt: "a" }] } }).valid).toBe(false);
  }
});
