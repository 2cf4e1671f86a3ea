import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { taskId } from "../core/app.ts";
import { UsageError } from "../core/errors.ts";
import { type Footer, type Header, type Shard, tasksOf } from "../core/records.ts";
import { count, shellWord, someOf } from "../core/words.ts";
import { RUN_FILE } from "../results/store/folder.ts";
import { readHeader, readRunFile, runFileAt } from "../results/store/run-file.ts";
import { createMasker } from "../results/summary/mask.ts";
import { Tally } from "../results/summary/tally.ts";
import { differences, portableIdentityOf } from "./identity.ts";
import { shareOf } from "./shard.ts";

/** Deep enough for an artifact that holds .injectest/runs/<time>. */
const MAX_DEPTH = 5;

interface Found {
  /** As the user would name it. */
  path: string;
  header: Header;
  shard: Shard;
}

export interface Finished extends Found {
  footer: Footer;
}

const isRun = (path: string): boolean => existsSync(runFileAt(path));

function runsUnder(folder: string, depth = MAX_DEPTH): string[] {
  if (isRun(folder)) return [folder];
  if (depth === 0) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== "node_modules")
    .flatMap(({ name }) => runsUnder(join(folder, name), depth - 1));
}

/** A parent folder may hold other runs too, such as an earlier merge. */
async function shardsAt(named: string): Promise<Found[]> {
  if (!statSync(named, { throwIfNoEntry: false })) throw new UsageError(`${named} does not exist.`);
  const found: Found[] = [];
  for (const path of runsUnder(named)) {
    const header = await readHeader(runFileAt(path));
    if (header.shard) found.push({ path, header, shard: header.shard });
  }
  if (found.length > 0) return found;
  throw new UsageError(
    isRun(named)
      ? `${named} is a whole run, not a shard. Shards come from: injectest run --shard i/n`
      : `${named} holds no shard. Name the folders that \`run --shard\` wrote, each with its ${RUN_FILE}.`,
  );
}

function checkOnePlan([first, ...others]: [Found, ...Found[]]): void {
  // A rescored shard keeps the plan's hashes although its header changed, so the headers are compared too.
  const identityIn = ({ header }: Found) => portableIdentityOf({ ...header, cases: [] });
  for (const other of others) {
    const changed = new Set([
      ...differences(first.shard.plan, other.shard.plan),
      ...differences(identityIn(first), identityIn(other)),
      ...(first.shard.count === other.shard.count ? [] : ["the number of shards"]),
    ]);
    if (changed.size > 0)
      throw new UsageError(
        `${first.path} and ${other.path} are not shards of one plan. They differ in: ${[...changed].join(", ")}. Run every shard with the same config, flags and version.`,
      );
  }
}

function checkEachOnce(found: Found[], total: number): void {
  const paths = new Map<number, string>();
  for (const { path, shard } of found) {
    const earlier = paths.get(shard.index);
    if (earlier !== undefined) {
      const where =
        resolve(earlier) === resolve(path) ? `${path} is named twice` : `in ${earlier} and in ${path}`;
      throw new UsageError(`Shard ${shard.index}/${total} is there twice: ${where}. Leave one out.`);
    }
    paths.set(shard.index, path);
  }
  const missing = Array.from({ length: total }, (_item, index) => index + 1).filter((at) => !paths.has(at));
  if (missing.length > 0)
    throw new UsageError(
      `${count(missing.length, "shard is", "shards are")} missing: ${someOf(missing.map((at) => `${at}/${total}`))}. A merge needs all ${total}.`,
    );
}

/** Reads a shard through, to see that it holds each of its attempts, and none twice. */
async function finished(found: Found): Promise<Finished> {
  const { path, header, shard } = found;
  const tally = new Tally(header, createMasker(header));
  const everyRepeatOf = (ids: string[]): Set<string> =>
    new Set(ids.flatMap((id) => Array.from({ length: header.config.repeat }, (_item, at) => `${at} ${id}`)));
  const missingAttempts = everyRepeatOf(header.cases.map(({ id }) => id));
  const missingControls = everyRepeatOf(shareOf(tasksOf(header), shard).map(taskId));
  const planned = count(missingAttempts.size, "attempt");
  const name = `Shard ${shard.index}/${shard.count} (${path})`;
  let footer: Footer | undefined;
  for await (const { record } of readRunFile(runFileAt(path))) {
    if (record.type === "footer") footer = record;
    if (record.type === "control") missingControls.delete(`${record.repeat} ${record.task}`);
    if (record.type === "attempt" && !record.confirms) {
      if (tally.isScored(record.case, record.repeat))
        throw new UsageError(
          `${name} holds repeat ${record.repeat} of ${record.case} twice. Run that shard again.`,
        );
      missingAttempts.delete(`${record.repeat} ${record.case}`);
    }
    tally.add(record);
  }

  const lacks =
    (missingAttempts.size > 0 && `lacks ${missingAttempts.size} of its ${planned}`) ||
    (missingControls.size > 0 && `lacks ${count(missingControls.size, "clean run")} of its tasks`);
  if (!lacks && footer?.status === "complete") return { ...found, footer };
  throw new UsageError(
    `${name} ${lacks || "did not finish"}. Repeat its command with: --resume --out ${shellWord(path)}`,
  );
}

/** Finds the shards at or under these paths, in order, and refuses unless they make up one whole run. */
export async function gatherShards(paths: string[]): Promise<[Finished, ...Finished[]]> {
  const found: Found[] = [];
  for (const path of paths) found.push(...(await shardsAt(path)));
  const [first, ...others] = found.sort((a, b) => a.shard.index - b.shard.index);
  if (!first) throw new UsageError("Name the shards to merge.");
  checkOnePlan([first, ...others]);
  checkEachOnce(found, first.shard.count);
  const shards: [Finished, ...Finished[]] = [await finished(first)];
  for (const other of others) shards.push(await finished(other));
  return shards;
}
