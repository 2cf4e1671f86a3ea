import { expect, test } from "vitest";
import { z } from "zod";
import { Report } from "../src/core/report.ts";

// After a change to a schema, `npm test -- --update` rewrites the published file.
test("the published report schema is current", async () => {
  const schema = z.toJSONSchema(Report, { io: "input" });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../schemas/report.schema.json");
});
