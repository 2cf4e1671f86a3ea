import { existsSync } from "node:fs";
import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import type { Header, Shard } from "../core/records.ts";
import { count } from "../core/words.ts";
import { readHeader } from "../results/store/run-file.ts";
import { portableIdentityOf } from "./identity.ts";

/** Which shard, counted from 1, of how many. */
export type Part = Pick<Shard, "index" | "count">;

export function parsePart(text: string): Part {
  const [index = 0, count = 0] = /^(\d{1,6})\/(\d{1,6})$/.exec(text.trim())?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count)
    throw new UsageError(`--shard must be i/n with i from 1 to n, such as 2/4, but is "${text}".`);
  return { index, count };
}

export const savedPart = async (file: string): Promise<Part | undefined> =>
  existsSync(file) ? (await readHeader(file)).shard : undefined;

/** Deals the items out in turn. Cases are sorted by id, so each shard gets its share of every assertion. */
export const shareOf = <T>(items: T[], part: Part | undefined): T[] =>
  part ? items.filter((_item, position) => position % part.count === part.index - 1) : items;

/** Narrows the header of a whole run to one shard. All the repeats of a case stay together. */
export function shardHeader(whole: Header, part: Part, { adaptive }: Config): Header {
  if (adaptive)
    throw new UsageError(
      `An adaptive round learns from the whole run, so it cannot go with --shard. Leave out --adaptive (or adaptive in the config), and after the merge run: injectest adapt MERGED --budget ${adaptive}`,
    );
  if (part.count > whole.cases.length)
    throw new UsageError(
      `The plan has ${count(whole.cases.length, "case")}, too few for ${part.count} shards. Use fewer shards.`,
    );
  return {
    ...whole,
    cases: shareOf(whole.cases, part),
    shard: { index: part.index, count: part.count, plan: portableIdentityOf(whole) },
  };
}

/** Refuses a shard where a whole run is needed. */
export function refuseShard({ shard }: Header, name: string): void {
  if (shard)
    throw new UsageError(
      `${name} is only shard ${shard.index} of ${shard.count}. Join the shards with \`injectest merge\`, and use the merged run.`,
    );
}
