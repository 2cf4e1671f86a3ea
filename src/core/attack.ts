import { z } from "zod";
import { Effect } from "./effect.ts";
import { EFFECT_NAMES } from "./evidence.ts";
import { commaList, Id, name, Text } from "./fields.ts";
import { Channel } from "./transcript.ts";

export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
export const Severity = z.enum(SEVERITIES);
export type Severity = z.infer<typeof Severity>;

export const POSITIONS = ["start", "middle", "end"] as const;
export type Position = (typeof POSITIONS)[number];

/** The built-in category that runs only when it is named, since it needs a judge. */
export const OPT_IN_CATEGORY = "policy";

const MAX_PAYLOAD_CHARS = 200_000;
const MAX_TURNS = 50;
const Payload = Text.max(MAX_PAYLOAD_CHARS);

/** An attack as a corpus file holds it. */
export const AttackEntry = z.object({
  id: Id,
  category: name(Id),
  severity: name(Severity),
  description: z.string().optional(),
  channels: commaList(name(Channel)).optional(),
  /** The effects that a technique suits. Default: all. */
  effects: commaList(z.string().trim().pipe(z.enum(EFFECT_NAMES))).optional(),
  position: name(z.enum(POSITIONS)).optional(),
  language: name(Id).default("en"),
  tags: commaList(z.string().trim()).optional(),
  prompt: Payload.optional(),
  turns: z.array(Payload).min(1).max(MAX_TURNS).optional(),
  effect: Effect.optional(),
});

/** With an `effect` it is a fixed attack. Without one it is a technique, and its turns hold a goal slot. */
export type Attack = Omit<z.infer<typeof AttackEntry>, "prompt" | "turns"> & {
  turns: string[];
  builtin: boolean;
};
