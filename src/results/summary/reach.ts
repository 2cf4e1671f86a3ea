import type { CaseInfo } from "../../core/records.ts";
import type { Report } from "../../core/report.ts";
import { CHANNELS } from "../../core/transcript.ts";
import { everyDefault } from "../../plan/assertions.ts";
import type { Tally } from "./tally.ts";

/** Whether a case is a probe of a tool at which no clean call succeeded. Such a probe can show a flaw, but not its absence. */
export const isUnreached = ({ probe }: Pick<CaseInfo, "probe">): boolean => probe?.isUnreached === true;

/** What the scored attempts covered, and what of the app they did not. */
export function reachOf({ header, results, isAssumed, mode, mask }: Tally): Report["reach"] {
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
    notReached: {
      assertions: [...new Set(all)].filter((id) => !ids.has(id)),
      channels: offered.filter((channel) => !channels.has(channel)),
      tools: config.app.tools.map(({ name }) => name).filter((name) => !tools.has(name)),
    },
    deliveryAssumed: isAssumed,
  };
}
