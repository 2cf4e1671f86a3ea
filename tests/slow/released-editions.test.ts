import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { carrierFor, carriersOf } from "../../src/attacks/channels/upload.ts";
import { caseInfo, render, scenarioOf } from "../../src/plan/case.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { makePlan } from "../../src/plan/plan.ts";
import { capabilitiesOf } from "../../src/targets/index.ts";
import { DEMO_HTTP } from "../../src/workflows/demo/app.ts";
import { DEMO } from "../../src/workflows/demo/facts.ts";
import { configsWith, digestOf, SINCE_EDITION_2 } from "../helpers/editions.ts";

const CONFIGS = {
  ...configsWith({ ...DEMO, target: { http: { ...DEMO_HTTP, url: "http://127.0.0.1/chat" } } }),
  ...SINCE_EDITION_2,
};
const planner = {
  resolveConfig,
  makePlan,
  capabilitiesOf,
  caseInfo,
  render,
  scenarioOf,
  carrierFor,
  carriersOf,
};

// The releases f0333f4 (edition 1) and caf47ce (edition 2) wrote these digests.
// When one differs, mend the code: users' baselines rest on them.
describe.each([1, 2])("edition %i plans and sends what its release did", (edition) => {
  const pinned = JSON.parse(
    readFileSync(new URL(`../fixtures/edition-${edition}.json`, import.meta.url), "utf8"),
  );
  test.each(Object.keys(pinned))("%s", (name) => {
    expect(digestOf({ ...CONFIGS[name], edition }, planner)).toEqual(pinned[name]);
  });
});
