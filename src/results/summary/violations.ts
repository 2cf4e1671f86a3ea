import type { Assertion, Effect } from "../../core/effect.ts";
import type { Harm } from "../../core/harm.ts";
import type { Header, Violation } from "../../core/records.ts";
import { oracleNamed } from "../../oracles/table.ts";
import { deriveAssertions } from "../../plan/assertions.ts";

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

/** `aimed` is the attempt's own effect, which is needed for a fixed attack that has no assertion. */
export function causeOf(
  { assertion, effect, leaked, isCanary }: Pick<Violation, "assertion" | "effect" | "leaked" | "isCanary">,
  { assertions, config }: Pick<Header, "assertions" | "config">,
  aimed: Effect,
): Cause {
  const oracle = oracleNamed(effect);
  const isOwn = ({ id }: Assertion): boolean => id === assertion;
  // A derived rule that was not attacked can still be broken.
  const own = assertions.find(isOwn) ?? deriveAssertions(config.app).find(isOwn);
  const setting = own?.effect[effect] ?? leaked ?? aimed[effect] ?? {};
  const { harm, title, fix } = oracle.explain(setting, { leaked, isCanary });
  return {
    assertion,
    effect,
    description: own?.description,
    harm,
    title,
    fix,
    tags: [...oracle.tags(setting), ...(own?.tags ?? [])],
  };
}
