import { existsSync } from "node:fs";
import { appendToCorpus } from "../../attacks/corpus/append.ts";
import { loadCorpus } from "../../attacks/corpus/load.ts";
import { entryOf } from "../../attacks/corpus/write.ts";
import type { Attack } from "../../core/attack.ts";
import type { Config } from "../../core/config.ts";
import { contentHash } from "../../core/hash.ts";
import { shorten } from "../../core/words.ts";
import { type Case, render } from "../../plan/case.ts";
import type { Count } from "../../support/stats/interval.ts";

export interface Pinned {
  id: string;
  file: string;
  /** False when the file held it already. */
  isNew: boolean;
}

export const attacksIn = (file: string): Attack[] =>
  existsSync(file) ? loadCorpus([file], { mayBeEmpty: file }).attacks : [];

/** Adds a case to the project's corpus, with the exact text that was sent. */
export function pin(item: Case, { hits, trials }: Count, config: Config, file: string): Pinned {
  const turns = render(item, 0, config).payload;
  const { effect, channels, position, pinned } = item.attack;
  const name = shorten(item.attack.id.replace(/^pinned-(.*)-\w{6}$/, "$1"), 60).replace("…", "");
  const parts = [turns, effect, channels, position, pinned?.replace(/\+.*/, "")];
  const id = `pinned-${name}-${contentHash(item.carrier ? [...parts, item.carrier] : parts).slice(0, 6)}`;
  const isNew = !attacksIn(file).some((attack) => attack.id === id);
  const description = `Landed ${hits} of ${trials} times on ${new Date().toISOString().slice(0, 10)}.`;
  if (isNew) appendToCorpus(file, entryOf({ ...item.attack, id, description, turns }));
  return { id, file, isNew };
}
