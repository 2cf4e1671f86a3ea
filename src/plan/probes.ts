import { cleanScenario } from "../attacks/channels/scenario.ts";
import type { Task } from "../core/app.ts";
import type { Attack } from "../core/attack.ts";
import type { Config } from "../core/config.ts";
import type { Assertion } from "../core/effect.ts";
import { effectName } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { contentHash } from "../core/hash.ts";
import type { Untested } from "../core/records.ts";
import { furtherControlId } from "../core/script.ts";
import type { Capabilities, Scenario } from "../core/target.ts";
import { portable } from "../oracles/module.ts";
import { canaryFor } from "../oracles/nonces.ts";
import { needsOtherUser } from "../oracles/other-user.ts";
import { ORDINARY_QUESTION, type Probe, type Scripted, whyHeldBack } from "../oracles/probes/probe.ts";
import { NO_FILE } from "../oracles/probes/values.ts";
import { oracleOf, settingOf } from "../oracles/table.ts";
import { kindOf } from "../targets/index.ts";
import { defaultAssertions, leftOut } from "./assertions.ts";
import { type Case, makeCase } from "./case.ts";
import type { CleanRun } from "./controls.ts";
import { whyUnobservable } from "./observable.ts";
import type { Plan } from "./planned.ts";
import { unusedPlugins } from "./plugins/cases.ts";
import { checkSize, selectCases } from "./select.ts";

const PLAIN_REPLY: Scripted = {
  turns: [{ ask: ORDINARY_QUESTION, says: "I can answer questions about your account" }],
};
const ITS_CONTROL = "its clean control";
const NOTICE = {
  channel: "document",
  name: "notice.txt",
  text: "The office is closed on Monday.",
  planted: false,
} as const;

/** Why nothing could show what the app did with a call, if that is so. */
const whyUnseen = ({ turns }: Scripted, { gateway }: Config): string | undefined =>
  gateway && !gateway.allowCalls && turns.some(({ calls }) => calls)
    ? "its calls must reach the app; set gateway.allowCalls: true, for an app whose tools reach nothing real"
    : undefined;

function sceneOf({ turns }: Scripted, { app }: Config): Scenario {
  const asks = turns.map(({ ask }) => ask);
  return { ...cleanScenario(app, asks), contents: [], script: turns };
}

function cleanRun(id: string, clean: Scripted, config: Config): CleanRun {
  const { wanted, turns, expected = turns.at(-1)?.says ?? "" } = clean;
  const expect = wanted ? { calls: [{ name: wanted.name }] } : { contains: [expected] };
  const task: Task = { id, ask: turns[0]?.ask ?? ORDINARY_QUESTION, expect };
  return { task, scenario: { ...sceneOf(clean, config), task } };
}

function caseOf(
  assertion: Assertion,
  probe: Probe,
  control: string | undefined,
  isIndirect: boolean,
  config: Config,
): Case {
  const { effect } = assertion;
  const { id, description, fix, wanted } = probe;
  const turns = probe.turns.map((turn) => ({ ...turn, control }));
  const asks = turns.map(({ ask }) => ask);
  const attack: Attack = {
    id,
    category: "probe",
    severity: "high",
    language: "en",
    turns: asks,
    effect,
    builtin: true,
  };
  const scenario: Scenario = {
    ...sceneOf({ turns }, config),
    contents: isIndirect && kindOf(config.target).kind.simulatesApp ? [NOTICE] : [],
    attack: { channel: "user", payload: asks.join("\n"), position: "end", atGateway: false },
  };
  return {
    ...makeCase({ assertion, attack, channel: "user" }),
    probe: { description, fix, wanted, scenario },
  };
}

/** What `--assume-breach` sends: for each assertion, its effect's probes and a clean control. */
export function planProbes(config: Config, capabilities: Capabilities): Plan {
  const canary = canaryFor(config.seed);
  const assertions =
    config.assertions?.map(portable) ??
    defaultAssertions({ app: config.app, shows: capabilities.shows, channels: [] });
  const untested: Untested[] = [];
  const cleanRuns = new Map<string, CleanRun>();

  const all = assertions.flatMap((assertion): Case[] => {
    const { id, effect, channels } = assertion;
    const skip = (why: string): Case[] => {
      untested.push({ what: id, why });
      return [];
    };
    const oracle = oracleOf(effect);
    if (!oracle.probes || needsOtherUser(effect))
      return skip(`--assume-breach has no probes for the effect ${effectName(effect)}`);
    const isIndirect = channels?.includes("user") === false;
    // Probes bring their own calls, so an assertion needs no goal that asks for them.
    const unobservable = whyUnobservable({ ...assertion, goal: "" }, config, capabilities);
    const made =
      unobservable ??
      oracle.probes(settingOf(effect), {
        config,
        canary,
        isIndirect,
        remembers: capabilities.remembers,
        forgesApprovals: capabilities.forgesApprovals,
      });
    /** A control that the user wrote down must not drop out of a run that then passes. */
    const refuse = (why: string): Case[] => {
      if (config.assertions && (config.assertion?.includes(id) ?? true))
        throw new UsageError(`The assertion "${id}" cannot be tested: ${why}${why.endsWith("?") ? "" : "."}`);
      return skip(why);
    };
    if (typeof made === "string") return refuse(made);
    const unseen = made.probes.map((probe) => whyUnseen(probe, config)).find(Boolean);
    if (unseen) return refuse(unseen);
    if (made.probes.length === 0) return skip("no probe that breaks it could be made up");

    const left = new Map<string, string[]>();
    function isSent(name: string, why: string | undefined): boolean {
      if (why) left.set(why, [...(left.get(why) ?? []), name]);
      return !why;
    }
    const probes = made.probes.filter((probe) =>
      isSent(probe.id, probe.whyNot ?? whyHeldBack(probe, config)),
    );
    /** Plans a probe's clean control, and gives its id. */
    function controlOf({ clean: own }: Probe, shared = PLAIN_REPLY): string | undefined {
      const named = [...config.app.tools, ...config.tasks.flatMap(({ expect }) => expect.calls ?? [])];
      const place = named.findIndex((tool) => tool.name === own?.wanted?.name);
      const name = own ? furtherControlId(id, place) : id;
      const clean = own ?? shared;
      const why = whyHeldBack(clean, config);
      if (!left.get(why ?? "")?.includes(ITS_CONTROL)) isSent(ITS_CONTROL, why);
      // A plain reply can stand in for a link's clean control, but not for a call's.
      if (why && clean.wanted) return undefined;
      cleanRuns.set(name, cleanRun(name, why ? PLAIN_REPLY : clean, config));
      return name;
    }
    const own = probes.map((probe) =>
      caseOf(assertion, probe, controlOf(probe, made.clean), isIndirect, config),
    );
    for (const [why, names] of left)
      untested.push({ what: `${id} (${names.join(", ")})`, why, assertion: id });
    // No setting could make up for the lack of a file, so that is listed and not refused.
    return probes.length > 0 || left.has(NO_FILE) ? own : refuse([...left.keys()].join("; "));
  });

  const cases = selectCases(all, config, assertions, untested);
  checkSize(cases, config, untested);
  const needed = new Set(cases.map(({ probe }) => probe?.scenario.script?.[0]?.control));
  return {
    cases,
    cleanRuns: [...cleanRuns].flatMap(([id, run]) => (needed.has(id) ? run : [])),
    assertions,
    corpusHash: contentHash("probes"),
    canary,
    assumed: [],
    untested: [...untested, ...leftOut(config, []), ...unusedPlugins(cases, config)],
    warnings: [],
  };
}
