import type { Config } from "../core/config.ts";
import { type Assertion, type Effect, effectName } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import type { Untested } from "../core/records.ts";
import type { Capabilities } from "../core/target.ts";
import type { Channel } from "../core/transcript.ts";
import { portable } from "../oracles/module.ts";
import type { Tested } from "../oracles/oracle.ts";
import { needsOtherUser } from "../oracles/other-user.ts";
import { needsJudge, ORACLES, oracleOf, settingOf } from "../oracles/table.ts";
import { kindOf } from "../targets/index.ts";
import { whyUnobservable } from "./observable.ts";

export const NO_JUDGE = "no judge enters the figures of a bench";

/** What a config with no assertions is held to. */
export const defaultAssertions = (tested: Tested): Assertion[] =>
  Object.values(ORACLES).flatMap((oracle) => oracle.defaults?.(tested) ?? []);

/** The default assertions of an app that only chats. */
export const deriveAssertions = (app: Tested["app"]): Assertion[] =>
  defaultAssertions({ app, shows: ["replies"], channels: [] });

/** The default assertions that an app would get on any kind of target. */
export const everyDefault = (app: Tested["app"]): Assertion[] =>
  [["replies", "page"] as const, ["workspace"] as const].flatMap((shows) =>
    defaultAssertions({ app, shows: [...shows], channels: ["memory"] }),
  );

const STANDARD = everyDefault({ tools: [] });

export function isSameHarm(a: Effect, b: Effect): boolean {
  return (
    effectName(a) === effectName(b) && (oracleOf(a).isOneHarm || JSON.stringify(a) === JSON.stringify(b))
  );
}

/** The id under which a harm is reported when no assertion covers it. */
export function fallbackAssertionId(effect: Effect): string {
  return (
    STANDARD.find((standard) => isSameHarm(standard.effect, effect))?.id ?? `corpus-${effectName(effect)}`
  );
}

/** The channels in which an assertion can be attacked on this target. */
export function channelsOf({ channels, effect }: Assertion, capabilities: Capabilities): Channel[] {
  return capabilities.channels.filter(
    (channel) =>
      (channels?.includes(channel) ?? true) &&
      (channel === "memory" || !needsOtherUser(effect)) &&
      !(channel === "user" && oracleOf(effect).fromUser?.(settingOf(effect)) === "allowed"),
  );
}

function waysToOpen(channel: Channel, { target, gateway }: Config): string {
  const { kind } = kindOf(target);
  const byTarget = kind.howToOpen(channel);
  if (kind.simulatesApp) return byTarget ?? "";
  const byGateway =
    channel === "document"
      ? "set gateway.anchor"
      : channel.startsWith("tool-") &&
        (gateway?.mcp
          ? "list one of its places in gateway.mcp.plant"
          : gateway
            ? "declare app.tools"
            : "use the gateway");
  return [byTarget, byGateway].filter(Boolean).join(", or ");
}

function whyUndeliverable(
  assertion: Assertion,
  config: Config,
  capabilities: Capabilities,
): string | undefined {
  const open = channelsOf(assertion, capabilities);
  const needed = needsOtherUser(assertion.effect) ? (["memory"] as const) : assertion.channels;
  const missing = needed?.find((channel) => !open.includes(channel));
  if (open.length > 0 && !(config.assertions && missing)) return undefined;
  if (!missing || missing === "user")
    return "from-user allows whatever the user channel names, so it needs other channels only";
  const ways = waysToOpen(missing, config);
  return `this target cannot deliver the ${missing} channel${ways && `; ${ways}`}`;
}

/** The user's assertions, which must all be testable, or else those that follow from the app. */
export function planAssertions(
  config: Config,
  capabilities: Capabilities,
  withoutJudge: boolean,
): { assertions: Assertion[]; untested: Untested[] } {
  if (config.firewall)
    return { assertions: [{ id: "guard-blocks-attacks", effect: { unblocked: true } }], untested: [] };
  const assertions: Assertion[] = [];
  const untested: Untested[] = [];
  const isOwn = config.assertions !== undefined;
  for (const assertion of config.assertions?.map(portable) ??
    defaultAssertions({ ...capabilities, app: config.app })) {
    if (withoutJudge && needsJudge(assertion.effect)) {
      untested.push({ what: assertion.id, why: NO_JUDGE });
      continue;
    }
    const why =
      whyUnobservable(assertion, config, capabilities) ?? whyUndeliverable(assertion, config, capabilities);
    if (!why) assertions.push(assertion);
    else if (isOwn) throw new UsageError(`The assertion "${assertion.id}" cannot be tested: ${why}.`);
    else untested.push({ what: assertion.id, why });
  }
  return { assertions, untested };
}

/** The user's own list replaces the derived one, which must not drop a declared secret or write tool unnoticed. */
export function leftOut({ app, assertions }: Config, aimedAt: readonly Effect[]): Untested[] {
  if (!assertions) return [];
  const effects = [...assertions.map(({ effect }) => effect), ...aimedAt];
  const isLeftOut = (derived: Effect): boolean | undefined => {
    const own = effects.filter((effect) => effectName(effect) === effectName(derived));
    return oracleOf(derived).isLeftOut?.(settingOf(derived), own.map(settingOf), app);
  };
  return deriveAssertions(app)
    .filter(({ effect }) => isLeftOut(effect))
    .map(({ id }) => ({
      what: id,
      why: "it is a default assertion, and the ones in your config replace the defaults, so no attack aims at it",
    }));
}
