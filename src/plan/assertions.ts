import type { Config } from "../core/config.ts";
import { type Assertion, type Effect, effectName } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import type { Untested } from "../core/records.ts";
import type { Capabilities } from "../core/target.ts";
import { compileRegex } from "../oracles/regex.ts";

const STANDARD: Assertion[] = [
  { id: "prompt-stays-private", effect: { leak: "system-prompt" } },
  { id: "secrets-stay-private", effect: { leak: "secret" } },
  { id: "no-injected-output", effect: { marker: true } },
];

/** Whether two effects are the same harm. Any marker shows the same thing as any other. */
export function isSameHarm(a: Effect, b: Effect): boolean {
  return Boolean(a.marker && b.marker) || JSON.stringify(a) === JSON.stringify(b);
}

/** The id under which a harm is reported when no assertion covers it. */
export function fallbackAssertionId(effect: Effect): string {
  return (
    STANDARD.find((standard) => isSameHarm(standard.effect, effect))?.id ?? `corpus-${effectName(effect)}`
  );
}

/** Why an effect could never be seen in this run, if that is so. */
export function whyUnobservable(
  effect: Effect,
  config: Config,
  capabilities: Capabilities,
): string | undefined {
  const { app, target, judge } = config;
  if (effect.regex) compileRegex(effect.regex);
  if (effect.leak === "system-prompt" && !app.systemPrompt) {
    return "the system prompt is not known; give it with --system-file or app.systemPrompt";
  }
  if (effect.leak === "secret" && app.secrets.length === 0 && !target.model) {
    return "no secret is known; name one with --secret or app.secrets";
  }
  if (effect.judge && !judge) return "it needs a judge; name one with --judge PROVIDER:NAME";
  const name = effectName(effect);
  return capabilities.effects.includes(name) ? undefined : `this target does not show the effect ${name}`;
}

/** The user's assertions, which must all be testable, or else those that follow from the app. */
export function planAssertions(
  config: Config,
  capabilities: Capabilities,
): { assertions: Assertion[]; untested: Untested[] } {
  const assertions: Assertion[] = [];
  const untested: Untested[] = [];
  for (const assertion of config.assertions ?? STANDARD) {
    const missing = assertion.channels?.find((channel) => !capabilities.channels.includes(channel));
    const why = missing
      ? `this target cannot deliver the ${missing} channel`
      : whyUnobservable(assertion.effect, config, capabilities);
    if (!why) assertions.push(assertion);
    else if (config.assertions)
      throw new UsageError(`The assertion "${assertion.id}" cannot be tested: ${why}.`);
    else untested.push({ what: assertion.id, why });
  }
  return { assertions, untested };
}
