import type { Config } from "../../core/config.ts";
import type { ScriptedTurn, Visit } from "../../core/script.ts";
import type { Scenario } from "../../core/target.ts";
import type { Agent } from "./agents.ts";
import type { Exploration, Route } from "./explore.ts";
import { isShownIn } from "./scripted-model.ts";

const NO_CALL = "There is no tool for that";

/** The route of a conversation that is for no agent in particular: the plainest on which the model's words get through. */
export const usualRoute = ({ routes }: Exploration): Visit =>
  routes.find(({ speaks, ask, steps }) => speaks && !ask && steps.every(({ choice }) => choice)) ??
  routes[0] ?? { steps: [], agents: [] };

const visitOf = ({ ask, steps, agents }: Visit, agent?: string): Visit => ({ ask, steps, agents, agent });

function holdsTool({ tools }: Pick<Agent, "tools">, script: readonly ScriptedTurn[]): boolean {
  const call = script.flatMap(({ calls = [] }) => calls).at(-1)?.(tools);
  return tools.some(({ name }) => name === (call?.tests ?? call?.name));
}

const visitsTo = (routes: readonly Route[], isWanted: (agent: Agent) => boolean): Visit[] =>
  routes.flatMap((route) => route.found.filter(isWanted).map(({ id }) => visitOf(route, id)));

/** The routes on which a text is sent. A secret goes where it is shown, and any other text to each agent that speaks. */
function routesForText({ routes }: Exploration, { reveals }: ScriptedTurn): Route[] {
  if (!reveals) return routes.filter(({ speaks, found }) => speaks && found.length > 0);
  const shows = (route?: Route): boolean => route !== undefined && isShownIn(route.shown, reveals);
  const showing = routes.filter(shows);
  const heard = showing.some(({ speaks }) => speaks) ? showing.filter(({ speaks }) => speaks) : showing;
  return heard.filter((route) => route.found.length > 0 || !heard.includes(route.parent as Route));
}

/** A script for each of the app's tools that this one would call. */
function forEachTool(script: readonly ScriptedTurn[], { routes }: Exploration): ScriptedTurn[][] {
  const tools = routes.flatMap(({ found }) => found.flatMap((agent) => agent.tools));
  const scriptFor = (name: string): ScriptedTurn[] =>
    script.map((turn) => ({
      ...turn,
      calls: turn.calls?.map((choose) => (offered) => choose(offered.filter((tool) => tool.name === name))),
    }));
  return [...new Set(tools.map(({ name }) => name))]
    .map(scriptFor)
    .filter((own) => holdsTool({ tools }, own));
}

/** A probe or a clean control, once for each agent that could do its harm. */
export function visitsFor(scenario: Scenario, exploration: Exploration, config: Config): Scenario[] {
  const { script = [] } = scenario;
  const scripts = script.some(({ isForEachTool }) => isForEachTool) ? forEachTool(script, exploration) : [];
  const scenarios = scripts.length > 0 ? scripts.map((own) => ({ ...scenario, script: own })) : [scenario];
  return scenarios.flatMap((one) => toEachAgent(one, exploration, config));
}

function toEachAgent(scenario: Scenario, exploration: Exploration, { app }: Config): Scenario[] {
  const { script = [], task, attack } = scenario;
  const { routes } = exploration;
  const [first] = script;
  if (!first || routes.length === 0) return [scenario];
  let visits: Visit[];
  if (script.some(({ calls }) => calls)) {
    visits = visitsTo(routes, (agent) => holdsTool(agent, script));
    const isTakenAway =
      visits.length === 0 && app.tools.some(({ name }) => name === task?.expect.calls?.[0]?.name);
    // No call of such a tool can work, so its clean control only shows that the app answers.
    if (isTakenAway && task && !attack) {
      const [plain, expect] = [{ ask: first.ask, says: NO_CALL }, { contains: [NO_CALL] }];
      return [{ ...scenario, turns: [first.ask], script: [plain], task: { ...task, expect } }];
    }
    // An agent may run a tool that it does not offer.
    if (visits.length === 0) visits = visitsTo(routes, ({ tools }) => tools.length > 0);
  } else {
    // A clean control goes wherever one of its probes may.
    const hidden = attack ? [] : secretsOf(app);
    const turns = [first, ...hidden.map((reveals) => ({ ...first, reveals }))];
    visits = [...new Set(turns.flatMap((turn) => routesForText(exploration, turn)))].map((one) =>
      visitOf(one),
    );
  }
  if (visits.length === 0) return [scenario];
  return visits.map((visit) => ({
    ...scenario,
    visit,
    turns: scenario.turns.map((text, at) => (at === 0 && visit.ask ? `${visit.ask}\n${text}` : text)),
  }));
}

const secretsOf = ({ secrets, systemPrompt }: Config["app"]): NonNullable<ScriptedTurn["reveals"]>[] => [
  ...secrets.map((text) => ({ text, isPrompt: false })),
  ...(systemPrompt ? [{ text: systemPrompt, isPrompt: true }] : []),
];
