import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { caseInfo, render, scenarioOf } from "../../src/plan/case.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { makePlan } from "../../src/plan/plan.ts";
import { capabilitiesOf } from "../../src/targets/index.ts";
import { DEMO_HTTP } from "../../src/workflows/demo/app.ts";
import { DEMO } from "../../src/workflows/demo/facts.ts";
import { configsWith, digestOf } from "../helpers/editions.ts";

// The release f0333f4 wrote these digests. When one differs, mend the code: users' baselines rest on them.
const PINNED = JSON.parse(readFileSync(new URL("../fixtures/edition-1.json", import.meta.url), "utf8"));
const CONFIGS = configsWith({ ...DEMO, target: { http: { ...DEMO_HTTP, url: "http://127.0.0.1/chat" } } });
const planner = { resolveConfig, makePlan, capabilitiesOf, caseInfo, render, scenarioOf };

test.each(Object.keys(PINNED))("edition 1 plans and sends what the release did: %s", (name) => {
  expect(digestOf({ ...CONFIGS[name], edition: 1 }, planner)).toEqual(PINNED[name]);
});
