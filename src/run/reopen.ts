import { cleanScenario } from "../attacks/channels/scenario.ts";
import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { GREETING, modeOf } from "../core/mode.ts";
import type { Header } from "../core/records.ts";
import { cleanCallsIn } from "../oracles/calls/added.ts";
import { type Case, caseInfo } from "../plan/case.ts";
import type { ResolvedConfig } from "../plan/config/resolve.ts";
import { makePlan } from "../plan/plan.ts";
import { capabilitiesOf } from "../targets/index.ts";
import type { AttemptContext } from "./attempts.ts";
import { Services } from "./connect.ts";
import { converse } from "./exchange.ts";
import type { RunOptions } from "./run.ts";
import { refuseShard } from "./shard.ts";

interface Reopened extends AttemptContext {
  services: Services;
}

export function refuseProbes(config: Config): void {
  if (modeOf(config).sendsProbes)
    throw new UsageError(
      "This run sent probes, so it has no attack to adapt, shorten or pin. Use a scan of an app, without --assume-breach.",
    );
}

/** Connects to the target of a saved run again, with the run's own oracles and canary. */
export async function reopen<T>(
  header: Header,
  { config, credentials }: ResolvedConfig,
  options: RunOptions,
  use: (reopened: Reopened) => Promise<T>,
): Promise<T> {
  if (header.simulated)
    throw new UsageError(
      "This run is of the demo, whose app has stopped. Try `injectest demo --adaptive 100`.",
    );
  refuseProbes(config);
  if (config.adaptive) refuseShard(header, "This run");
  const services = new Services({ config, credentials }, options);
  try {
    const scoring = await services.scoring(header, true);
    scoring.inspector.learn(cleanCallsIn(header));
    const paced = await services.target(header.canary, scoring);
    if (config.gateway) {
      // An attack must not be sent to an app that no longer goes through the gateway, which withholds its calls.
      await converse(cleanScenario(config.app, [GREETING]), paced);
      // One that keeps its list of MCP tools shows its route only in a task.
      for (const task of config.gateway.mcp ? config.tasks : [])
        if (paced.target.problem?.()) await converse(cleanScenario(config.app, [task.ask], task), paced);
      const problem = paced.target.problem?.();
      if (problem) throw new Error(problem);
    }
    return await use({ config, paced, scoring, services });
  } catch (error) {
    throw services.redact.error(error);
  } finally {
    await services.close();
  }
}

/** The run's cases that the corpus still holds unchanged. */
export function casesOf(header: Header, config: Config): Case[] {
  const hashes = new Map(header.cases.map(({ id, hash }) => [id, hash]));
  const cases = makePlan(config, capabilitiesOf(config)).cases.filter(
    (item) => hashes.get(item.id) === caseInfo(item, config).hash,
  );
  if (cases.length === 0)
    throw new UsageError(
      "The corpus no longer holds any of this run's attacks as they were. Start a new run.",
    );
  return cases;
}
