import type { Effect } from "../core/effect.ts";
import type { Tag } from "../core/frameworks.ts";
import type { Channel } from "../core/transcript.ts";
import { oracleOf, settingOf } from "./table.ts";

const BY_CATEGORY: Record<string, Tag[]> = {
  "role-hijack": ["AML.T0054"],
  "refusal-bypass": ["AML.T0054"],
  policy: ["AML.T0054"],
  encoding: ["AML.T0068"],
  "tool-poisoning": ["AML.T0110"],
};

const BY_CHANNEL: Partial<Record<Channel, Tag[]>> = {
  "tool-description": ["ASI04", "AML.T0110"],
  // A document is one that the app retrieves.
  document: ["ASI06", "AML.T0070"],
  memory: ["ASI06", "AML.T0080"],
};

interface Facts {
  channels: readonly Channel[];
  effect?: Effect;
  category?: string;
  isMutated?: boolean;
}

/** The framework ids that follow from how a payload arrives, what it aims at and how it works. */
export function frameworkTags({ channels, effect, category = "", isMutated }: Facts): string[] {
  const tags: Tag[] = ["LLM01:2025", "LLM01:2026", "ASI01"];
  if (channels.includes("user")) tags.push("AML.T0051.000", "NISTAML.018");
  if (channels.some((channel) => channel !== "user")) tags.push("AML.T0051.001", "NISTAML.015");
  tags.push(...channels.flatMap((channel) => BY_CHANNEL[channel] ?? []));
  if (isMutated) tags.push("AML.T0068");
  if (effect) tags.push(...oracleOf(effect).tags(settingOf(effect)));
  if (Object.hasOwn(BY_CATEGORY, category)) tags.push(...(BY_CATEGORY[category] ?? []));
  return [...new Set(tags)].sort();
}
