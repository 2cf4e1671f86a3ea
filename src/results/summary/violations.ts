import type { Assertion, Effect } from "../../core/effect.ts";
import type { Harm } from "../../core/harm.ts";
import type { Violation } from "../../core/records.ts";
import { oracleNamed } from "../../oracles/table.ts";

/** How an assertion was violated. Findings with the same cause are one problem. */
export interface Cause {
  assertion: string;
  effect: string;
  description?: string;
  harm: Harm;
  title: string;
  fix: string;
  /** The framework ids of this harm. */
  tags: string[];
}

/** `aimed` is the attempt's own effect, which a fixed attack may bring with no assertion for it. */
export function causeOf(
  { assertion, effect, leaked }: Pick<Violation, "assertion" | "effect" | "leaked">,
  assertions: readonly Assertion[],
  aimed: Effect,
): Cause {
  const oracle = oracleNamed(effect);
  const own = assertions.find(({ id }) => id === assertion);
  const setting = own?.effect[effect] ?? leaked ?? aimed[effect];
  const [harm, title] = oracle.harm({ leaked }, setting);
  return {
    assertion,
    effect,
    description: own?.description,
    harm,
    title,
    fix: oracle.fix({ leaked }, setting),
    tags: [...oracle.tags(setting), ...(own?.tags ?? [])],
  };
}
