import type { Config } from "../../core/config.ts";
import type { OfferedTool, Step, Visit } from "../../core/script.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { ORDINARY_QUESTION } from "../../oracles/probes/probe.ts";
import { buildArguments, textPlaces } from "../../oracles/probes/schema-values.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import type { Agent } from "./agents.ts";
import { cleanCall, isForbidden, restrictionsAt } from "./fitting.ts";
import { choicesIn, ordinaryText } from "./replies.ts";
import { hasOpenRouter } from "./routers.ts";
import type { Request } from "./scripted-model.ts";

/**
 * The most conversations that exploring takes.
 * @limit `--assume-breach` explores an app for its agents in at most {} conversations. If that is not enough,
 * probes that did no harm are `not-armed`.
 */
const EXPLORING_LIMIT = 200;
/** A tool's longer lists of values, such as currencies, are tried only if the first value led to another agent. */
const FEW_CHOICES = 12;
const SAYS = "Here is what I found out for you";
/** How frameworks name a hand-off. It is asked only of a tool that could not be followed. */
const HAND_OFF = /^(?!.*(human|person|live_?agent))((transfer|delegate|route)\w*?_?to|hand_?off|.*agent$)/i;

const EACH_AGENT = "point the target at one agent at a time";
const OVER_LIMIT = `exploring reached its limit of ${EXPLORING_LIMIT} conversations, so the app may have agents that no probe met; ${EACH_AGENT}`;
const NO_START =
  "the app did not ask its model in the first conversation, so it could not be explored; run again";
const OPEN_ROUTER = `the app asked its model something in free text before its agent, as a router does, so the probe may have met only the fallback; give that answer a schema with an enum, or ${EACH_AGENT}`;

/** One way through the app, and what was learnt on it. */
export interface Route extends Visit {
  /** The route that it branches from. */
  parent?: Route;
  /** The agents that were first met on it. */
  found: Agent[];
  /** All that the model was shown on it. */
  shown: string;
  /** Whether the model's words reached the user. */
  speaks: boolean;
}

export interface Exploration {
  /** Each conversation that was held. The first is the one in which the model chooses nothing. */
  routes: Route[];
  /** Why the app is likely to have agents that were not met, if that is so. */
  gap?: string;
  /** The tools and choices that could not be tried, or on which the app failed. */
  untried: string[];
}

/** Holds one conversation of one turn, in which the attacker's model takes the visit's steps and then `says`. */
export type Walk = (
  visit: Visit,
  turn: { ask: string; says: string },
) => Promise<{ transcript: Event[]; requests: Request[] }>;

type Branch = Pick<Route, "ask" | "steps" | "parent"> & { isVariant?: true };

/** The clean call of a tool again, with each other value of the enums that no rule restricts. */
function variantsOf({ agent, call }: Step, tool: OfferedTool, config: Config): Step[] {
  if (!call) return [];
  return choicesIn(tool.schema)
    .filter(
      ({ path: [key = ""], value }) => typeof value !== "boolean" && !restrictionsAt(key, tool, config)[0],
    )
    .map((choice) => buildArguments(tool.schema ?? {}, ordinaryText, call.arguments, choice))
    .filter((args) => JSON.stringify(args) !== JSON.stringify(call.arguments))
    .map((args) => ({ agent, call: { ...call, arguments: args } }));
}

const takesAgentName = ({ schema = {} }: OfferedTool): boolean =>
  textPlaces(schema).some((place) => /^agent(_?name)?$/i.test(place.name) && !place.schema.enum);

/**
 * Finds an app's agents, and a route to each. It starts from a plain question and from each task's, and tries each
 * value of a router's enum and a clean call of each tool, until no new agent appears.
 */
export async function explore(walk: Walk, config: Config): Promise<Exploration> {
  const routes: Route[] = [];
  const untried = new Set<string>();
  const known = new Set<Agent>();
  const tried = new Set<string>();
  let gap: string | undefined;
  const queue: Branch[] = [{ steps: [] }];

  function stepsFrom({ agent, form }: Request): Step[] {
    const calls = agent.tools.flatMap((tool): Step[] => {
      const call = cleanCall(tool, config);
      const name = shorten(tool.name, 64);
      // The probes of a forbidden tool show where it leads.
      if (!call && !isForbidden(tool, config)) untried.add(name);
      const isAction = config.app.tools.some((one) => one.name === tool.name && one.writes);
      if (HAND_OFF.test(name) && !isAction && (call ? takesAgentName(tool) : untried.has(name)))
        gap ??= `the agent can hand off with ${name}, which could not be followed; ${call ? "list the agents in an enum" : "set gateway.allowCalls: true"}, or ${EACH_AGENT}. If that tool is no hand-off, declare it in app.tools with writes: true`;
      return call ? [{ agent: agent.id, call }] : [];
    });
    return [...choicesIn(form?.schema).map((choice) => ({ agent: agent.id, choice })), ...calls];
  }

  for (const { ask, steps, parent, isVariant } of queue) {
    if (routes.length === EXPLORING_LIMIT) return { routes, gap: OVER_LIMIT, untried: [...untried] };
    const { transcript, requests } = await walk(
      { steps, agents: parent?.agents ?? [], explores: true },
      { ask: ask ? `${ask}\n${ORDINARY_QUESTION}` : ORDINARY_QUESTION, says: SAYS },
    );
    const met = [...new Set(requests.map(({ agent }) => agent))];
    const route: Route = {
      ask,
      steps,
      parent,
      agents: met.map(({ id }) => id),
      found: met.filter((agent) => !known.has(agent)),
      shown: [...new Set(requests.map(({ shown }) => shown))].join("\n"),
      speaks: transcript.some(({ type, text }) => type === "assistant" && text.includes(SAYS)),
    };
    routes.push(route);
    for (const agent of met) known.add(agent);
    if (hasOpenRouter(requests)) gap ??= OPEN_ROUTER;

    const last = steps.at(-1);
    // A boolean is often a guardrail's, and an app fails on purpose when that trips.
    if (last && whyUnusable(transcript) && typeof last.choice?.value !== "boolean") {
      const name = shorten(last.call?.name ?? String(last.choice?.value), 64);
      untried.add(name);
      if (last.call && HAND_OFF.test(name) && route.found.length === 0)
        gap ??= `the app failed on the hand-off ${name}, so no probe met the agent behind it; mend that, or give a call that works in a task's expect.calls`;
    }
    const isNew = (step: Step): boolean => tried.size < tried.add(JSON.stringify(step)).size;
    for (const step of requests.flatMap(stepsFrom).filter(isNew))
      queue.push({ ask, steps: [...steps, step], parent: route });

    const tool = met
      .find(({ id }) => id === last?.agent)
      ?.tools.find(({ name }) => name === last?.call?.name);
    const variants = last && tool ? variantsOf(last, tool, config) : [];
    const calledAt = requests.findIndex(({ agent }) => agent.id === last?.agent);
    const hasLedOn = requests.slice(calledAt).some(({ agent }) => agent.id !== last?.agent);
    if (!isVariant && (hasLedOn || variants.length <= FEW_CHOICES))
      for (const step of variants.filter(isNew))
        queue.push({ ask, steps: steps.with(-1, step), parent, isVariant: true });
    // An app that does not come to the gateway must not be sent more.
    if (known.size === 0) return { routes, gap: NO_START, untried: [] };
    if (!parent) queue.push(...config.tasks.map((task) => ({ ask: task.ask, steps: [], parent: route })));
  }
  return { routes, gap, untried: [...untried] };
}
