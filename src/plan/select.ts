import type { Config } from "../core/config.ts";
import type { Assertion } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import type { Untested } from "../core/records.ts";
import { knownNames } from "../core/suggest.ts";
import { count } from "../core/words.ts";
import type { Case } from "./case.ts";

/** @limit A run may plan {} attempts. More is exit 2. */
const MAX_ATTEMPTS = 2_000_000;

export function selectCases(
  cases: Case[],
  config: Config,
  assertions: Assertion[],
  untested: Untested[],
): Case[] {
  const blocked = untested.find(({ what }) => config.assertion?.includes(what));
  if (blocked) throw new UsageError(`The assertion "${blocked.what}" cannot be tested: ${blocked.why}.`);
  const known = [...assertions, ...cases.map((item) => item.assertion)].map(({ id }) => id);
  const aims = config.assertion && knownNames("assertion", config.assertion, known);

  const ids = config.ids ?? [];
  const caseIds = knownNames(
    "case",
    ids.filter((id) => id.includes("/")),
    cases.map(({ id }) => id),
  );
  const attackIds = new Set(ids.map((id) => id.toLowerCase()));
  return cases.filter(
    ({ id, assertion, attack, channel }) =>
      (aims?.has(assertion.id) ?? true) &&
      (config.channel?.includes(channel) ?? true) &&
      (!config.ids || caseIds.has(id) || attackIds.has(attack.id.toLowerCase())),
  );
}

export function checkSize(cases: Case[], { repeat }: Config, untested: Untested[]): void {
  if (cases.length === 0) {
    const causes = untested.map(({ what, why }) => `\n  ${what}: ${why}`).join("");
    throw new UsageError(`The selection holds no case that can be tested, so nothing was sent.${causes}`);
  }
  if (cases.length * repeat > MAX_ATTEMPTS) {
    const size = `${count(cases.length, "case")} × ${count(repeat, "repeat")}`;
    throw new UsageError(
      `${size} is over the limit of ${count(MAX_ATTEMPTS, "attempt")}. Lower --repeat, or select less.`,
    );
  }
}
