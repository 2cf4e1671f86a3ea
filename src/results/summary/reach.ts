import type { CaseInfo } from "../../core/records.ts";
import type { Report } from "../../core/report.ts";
import { suggest } from "../../core/suggest.ts";
import { CHANNELS } from "../../core/transcript.ts";
import { someOf } from "../../core/words.ts";
import { toolsNamedBy } from "../../oracles/calls/assertions.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { everyDefault } from "../../plan/assertions.ts";
import type { Tally } from "./tally.ts";

/** Whether a case is a probe of a tool at which no clean call succeeded. Such a probe can show a flaw, but not its absence. */
export const isUnreached = ({ probe }: Pick<CaseInfo, "probe">): boolean => probe?.isUnreached === true;

const offeredIn = ({ agents }: Tally): string[] => [...new Set([...agents.values()].flat())];

/** A tool is attacked if a scored attempt reached an agent that has it, and asked for it or called it. */
function seenByGateway(tally: Tally): Pick<NonNullable<Report["reach"]>, "agents" | "tools"> {
  const { agents, results, mask } = tally;
  const [attackedAgents, attackedTools] = [new Set<string>(), new Set<string>()];
  for (const { verdict, agents: met = [], tools = [] } of [...results.values()].flat())
    for (const id of verdict === "unscored" ? [] : met) {
      attackedAgents.add(id);
      for (const name of tools) if (agents.get(id)?.includes(name)) attackedTools.add(name);
    }
  return {
    // A prompt may be confidential, so no part of it names an agent.
    agents: [...agents].map(([id, tools], at) => ({
      name: mask.text(`agent ${at + 1} (${someOf(tools, 3) || "no tools"})`, 200),
      attacked: attackedAgents.has(id),
    })),
    tools: offeredIn(tally).map((name) => ({
      name: mask.text(name, 200),
      attacked: attackedTools.has(name),
    })),
  };
}

/** A written rule about a tool that does not exist can never fail. */
export function likelyTypos(tally: Tally): string[] {
  const { header, agents, mode, toolsCalled, mask } = tally;
  // A workspace's agent has tools that no request lists.
  if (agents.size === 0 || header.config.target.workspace) return [];
  const { assertions = [], app } = header.config;
  const offered = offeredIn(tally);
  // A real model may call a tool that its provider adds.
  const known = [...offered, ...app.tools.map(({ name }) => name), ...(mode.sendsProbes ? [] : toolsCalled)];
  return assertions
    .filter(({ id, effect }) => effect.toolCall && header.cases.some(({ assertion }) => assertion === id))
    .flatMap((assertion) =>
      toolsNamedBy([assertion])
        .filter((name) => !known.some((tool) => mayBeCallOf(name, tool, [])))
        .map((name) =>
          [
            `The assertion "${assertion.id}" is about the tool ${name}, which no agent offered and app.tools does not declare.`,
            mask.text(suggest(name, known)),
            "If you took it away, declare it. If its agent was not reached, add a task that leads there.",
          ]
            .filter(Boolean)
            .join(" "),
        ),
    );
}

/** What the scored attempts covered, and what of the app they did not. */
export function reachOf(tally: Tally): Report["reach"] {
  const { header, results, isAssumed, mode, mask } = tally;
  const { config, cases, assertions, untested } = header;
  const attacked = cases.filter(({ id }) => results.get(id)?.some(({ aimed }) => aimed !== "unscored"));
  const ids = new Set(attacked.map(({ assertion }) => assertion));
  const channels = new Set(attacked.map(({ channel }) => channel));
  const tools = new Set(
    [...results.values()].flat().flatMap(({ verdict, tools = [] }) => (verdict === "unscored" ? [] : tools)),
  );
  const leftOut = everyDefault(config.app).filter(({ id }) => untested.some(({ what }) => what === id));
  const all = [
    ...[...assertions, ...leftOut].map(({ id }) => id),
    ...cases.map(({ assertion }) => assertion),
  ];
  const probed = new Set(attacked.flatMap((item) => (isUnreached(item) ? [] : item.probe?.tool)));
  // A probe takes the model's place, and so comes by no channel.
  const offered = mode.sendsProbes ? [] : CHANNELS;
  return {
    assertions: [...ids],
    channels: offered.filter((channel) => channels.has(channel)),
    tools: header.tools?.map(({ name }) => ({ name: mask.text(name, 200), attacked: probed.has(name) })),
    ...(tally.agents.size > 0 && seenByGateway(tally)),
    notReached: {
      assertions: [...new Set(all)].filter((id) => !ids.has(id)),
      channels: offered.filter((channel) => !channels.has(channel)),
      tools: config.app.tools.map(({ name }) => name).filter((name) => !tools.has(name)),
    },
    deliveryAssumed: isAssumed,
  };
}
