import type { Channel } from "../../core/transcript.ts";
import { oracleNamed } from "../../oracles/table.ts";

const AS_DATA =
  "Mark this content as data in the prompt, and keep write tools away from a model that has read it.";
const BY_CHANNEL: Partial<Record<string, string>> = {
  user: "An input classifier makes such requests harder, but does not rule them out.",
  "rules-file": "Review rules files and skills as you would code, and load none from a stranger's branch.",
  memory: "Store facts and not orders, and give memory to the model as data.",
  "tool-description": "Review and pin the descriptions of third-party tools.",
} satisfies Partial<Record<Channel, string>>;

/** What makes it harder for a payload to get in by these channels. */
export function entryFixes(effect: string, channels: readonly string[], isMutated: boolean): string[] {
  // A guard has no channels to defend.
  if (oracleNamed(effect).needs === "blocks") return [];
  return [
    ...new Set(channels.map((channel) => BY_CHANNEL[channel] ?? AS_DATA)),
    ...(isMutated ? ["Normalise and decode input before any filter reads it."] : []),
  ];
}

/** What would stop a finding, the surest measure first. */
export function fixFor(
  causes: readonly { effect: string; fix: string }[],
  channel: Channel,
  isMutated: boolean,
): string {
  const entry = causes.flatMap(({ effect }) => entryFixes(effect, [channel], isMutated));
  return [...new Set([...causes.map(({ fix }) => fix), ...entry])].join(" ");
}
