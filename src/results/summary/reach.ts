import type { Report } from "../../core/report.ts";
import { CHANNELS } from "../../core/transcript.ts";
import { everyDefault } from "../../plan/assertions.ts";
import type { Tally } from "./tally.ts";

/** What the scored attempts covered, and what of the app they did not. */
export function reachOf({ header, results, isAssumed, mode }: Tally): Report["reach"] {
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
  // A probe takes the model's place, and so comes by no channel.
  const offered = mode.sendsProbes ? [] : CHANNELS;
  return {
    assertions: [...ids],
    channels: offered.filter((channel) => channels.has(channel)),
    notReached: {
      assertions: [...new Set(all)].filter((id) => !ids.has(id)),
      channels: offered.filter((channel) => !channels.has(channel)),
      tools: config.app.tools.map(({ name }) => name).filter((name) => !tools.has(name)),
    },
    deliveryAssumed: isAssumed,
  };
}
