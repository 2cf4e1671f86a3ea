import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";

const STAGING = ".partial-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export function cacheRoot(): string {
  const { INJECTEST_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(INJECTEST_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "injectest"));
}

/**
 * The cache folder for `key`, filled first if it is missing. It appears by one rename,
 * so a folder that exists is complete, whatever was killed or ran at the same time.
 */
export async function cached(key: string[], fill: (folder: string) => Promise<void>): Promise<string> {
  const models = join(cacheRoot(), "models");
  const folder = join(models, ...key);
  if (existsSync(folder)) return folder;

  let staging: string | undefined;
  try {
    await mkdir(models, { recursive: true });
    await removeAbandoned(models);
    staging = await mkdtemp(join(models, STAGING));
    await fill(staging);
    await mkdir(dirname(folder), { recursive: true });
    await rename(staging, folder);
  } catch (error) {
    if (existsSync(folder)) return folder;
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    const fix = "INJECTEST_CACHE chooses another folder.";
    throw new UsageError(`The model could not be stored in ${models} (${messageOf(error)}). ${fix}`);
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true });
  }
  return folder;
}

/** A killed download leaves gigabytes behind. A recent folder may belong to a live process. */
async function removeAbandoned(models: string): Promise<void> {
  for (const name of await readdir(models)) {
    if (!name.startsWith(STAGING)) continue;
    const info = await stat(join(models, name)).catch(() => undefined);
    if (info && Date.now() - info.mtimeMs > ABANDONED_AFTER_MS) {
      await rm(join(models, name), { recursive: true, force: true });
    }
  }
}
