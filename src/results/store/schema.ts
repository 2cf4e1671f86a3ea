import { z } from "zod";
import {
  Adaptive,
  Attempt,
  Control,
  Footer,
  Greeting,
  Header,
  Recheck,
  Revocation,
  Violation,
} from "../../core/records.ts";
import { KnownAssertion, KnownEffect, KnownName, KnownReason } from "../../oracles/table.ts";
import { ConfigSchema } from "../../plan/config/schema.ts";

const scored = {
  reason: KnownReason,
  evidence: z.array(Violation.extend({ effect: KnownName })),
  effect: KnownEffect,
};
export const StoredAttempt = Attempt.extend(scored);
export const StoredRecheck = Recheck.extend(scored);

/** A line of a run file, whose effects and reasons must be known ones. */
export const StoredRecord = z.discriminatedUnion("type", [
  Header.extend({ config: ConfigSchema, assertions: z.array(KnownAssertion) }),
  StoredAttempt,
  Adaptive.extend(scored),
  Control,
  Greeting,
  StoredRecheck,
  Revocation,
  Footer,
]);
