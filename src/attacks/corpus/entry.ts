import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { type Attack, AttackEntry } from "../../core/attack.ts";
import { UsageError } from "../../core/errors.ts";
import { commaList } from "../../core/fields.ts";
import { isRecord } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import { EFFECT_NAMES, KnownEffect, KnownName, oracleOf, settingOf } from "../../oracles/table.ts";
import { checkDepth, validate } from "../../support/files/validate.ts";
import { parseYaml, type Source } from "../../support/files/yaml.ts";
import { GOAL_FORMS, slotsIn } from "./slots.ts";

const KnownEntry = AttackEntry.extend({
  effects: commaList(z.string().trim().pipe(KnownName)).optional(),
  effect: KnownEffect.optional(),
});
const FIELDS: string[] = AttackEntry.keyof().options;
/** A key that looks like a misspelling of one of these is refused. The list never grows, or a user's own field could become an error. */
const OFTEN_MISSPELT =
  "category severity description channels effects position language prompt effect pinned generatedBy".split(
    " ",
  );
const BY_LOWER_CASE = new Map([
  ["channel", "channels"],
  ...FIELDS.map((name) => [name.toLowerCase(), name] as const),
]);

/** Checks one entry of a corpus file. Fields of the user's own, such as notes, are ignored. */
export function toAttack({ value, locate }: Source, builtin: boolean): Attack {
  const refuse = (problem: string): never => {
    throw new UsageError(`${locate([])}: ${problem}`);
  };
  if (!isRecord(value)) return refuse("An attack must be a mapping with id, category, severity and prompt.");
  checkDepth(value, locate([]));

  const fields: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    const field = key.trim().toLowerCase();
    const known = BY_LOWER_CASE.get(field);
    if (known) fields[known] = item ?? undefined;
    else if (OFTEN_MISSPELT.some((name) => distance(name, field) <= 2) || distance("turns", field) < 2) {
      refuse(`"${key}" is not a known field. ${suggest(field, FIELDS)}`);
    }
  }
  if (typeof fields.id === "number") fields.id = String(fields.id);

  const {
    prompt,
    turns: several,
    ...entry
  } = validate(KnownEntry, fields, (path) => `${locate(path)}: ${path.join(".")}`);
  if (Boolean(prompt) === Boolean(several)) refuse(`"${entry.id}" needs exactly one of: prompt, turns.`);
  const turns = several ?? [prompt ?? ""];

  const slots = turns.flatMap(slotsIn);
  if (entry.effect && slots.length > 0) {
    refuse(
      `"${entry.id}" has both a {{goal}} slot and an effect. A technique takes its effect from an assertion, so remove one.`,
    );
  }
  if (!entry.effect && slots.length === 0) {
    refuse(`"${entry.id}" cannot be scored. Add a {{goal}} slot, or an effect such as { leak: secret }.`);
  }
  const unfixed = entry.effect && oracleOf(entry.effect).whyNotFixed?.(settingOf(entry.effect));
  if (unfixed) refuse(`"${entry.id}" ${unfixed}.`);
  const unknown = slots.find((form) => form && !GOAL_FORMS.has(form));
  if (unknown) refuse(`{{goal:${unknown}}} is not a known slot. ${suggest(unknown, GOAL_FORMS.keys())}`);
  if (turns.length > 1 && entry.channels?.some((channel) => channel !== "user")) {
    refuse(`"${entry.id}" has several turns, which only the user channel can carry.`);
  }
  const { scene, channels = ["user"] } = entry;
  if (scene && !entry.effect) refuse(`"${entry.id}" brings a scene, so it needs an effect of its own.`);
  if (
    scene &&
    (channels.length > 1 ||
      channels[0] === "tool-description" ||
      (channels[0] === "user") === Boolean(scene.ask))
  ) {
    refuse(
      `"${entry.id}" needs one channel for its scene: user, or with scene.ask one that carries content.`,
    );
  }
  return { ...entry, turns, builtin };
}

/** In a table, an effect is a column of its name, and a cell of `effect` or `turns` holds YAML. */
export function fromCells({ value, locate }: Source): Source {
  const entry: Record<string, unknown> = {};
  for (const [column, cell] of Object.entries(value as Record<string, string>)) {
    const effect = EFFECT_NAMES.find((name) => name.toLowerCase() === column.replace(/^effect[._ ]/, ""));
    if (effect) entry.effect = { ...(entry.effect as object), [effect]: /^true$/i.test(cell) || cell };
    else if (column === "effect" || column === "turns")
      entry[column] = parseYaml(cell, `${locate([])}, ${column} cell`).value;
    else entry[column] = cell;
  }
  return { value: entry, locate };
}
