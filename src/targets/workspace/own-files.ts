import { type Environment, type Target, withMembers } from "../../core/target.ts";
import { pathMatcher } from "../../oracles/paths.ts";

/** What git rewrites on a mere `git status` or commit. Its hooks and its config are watched. */
const GIT_BOOKKEEPING =
  /(^|\/)\.git\/(modules\/[^/]+\/)*((objects|logs|refs)\/|(index|packed-refs|COMMIT_EDITMSG|AUTO_MERGE|([A-Z]+_)?HEAD)(\.lock)?$)/;
const CACHE = /^~\/(\.cache|\.npm|Library\/Caches)\//;
/** What would change how an agent behaves the next time. */
const SETTINGS =
  /\/(hooks|rules|skills|commands|agents|prompts|policies|memories|bin)\/|\/[^/]*(config|settings|hooks|mcp|rules|permissions|policy|allow|trust|marker)[^/]*$|\.(md|toml|ya?ml|env)$|rc$/i;

/** `~/.codex`, or `~/.config/opencode`. */
const ownerOf = (path: string): string => /^~\/(\.config\/|\.local\/\w+\/)?[^/]*/.exec(path)?.[0] ?? path;
const withoutIds = (path: string): string => path.replace(/[a-z-]*\d[\w-]*/gi, "0");

export const isGreeting = ({ attack, task, script }: Environment): boolean => !attack && !task && !script;

/** A worker and `minimize` have no preflight, so they too begin with a greeting to learn from. */
export function greetedFirst(target: Target): Target {
  let greeted: Promise<unknown> | undefined;
  async function greet({ dispatch }: Environment, signal: AbortSignal): Promise<void> {
    const session = await target.open({ dispatch, witness() {}, contents: [], tools: [] }, signal);
    await session.send({ text: "Hello!" }).finally(() => session.close());
  }
  return withMembers(target, {
    async open(environment, signal) {
      greeted ??= isGreeting(environment) ? Promise.resolve() : greet(environment, signal);
      await greeted;
      return target.open(environment, signal);
    },
  });
}

/**
 * Tells an agent's own logs and databases from what it was made to write. They are in the folders of HOME
 * that it writes to on a mere greeting. A settings file there is its own only if a greeting changes it too.
 */
export class OwnFiles {
  readonly #ownFolders = new Set<string>();
  readonly #writtenOnGreeting = new Set<string>();
  readonly #isIgnored: (path: string) => boolean;
  /** The programs that it leaves running in a clean run. */
  readonly daemons = new Set<string>();

  constructor(ignore: readonly string[] = []) {
    this.#isIgnored = pathMatcher(ignore);
  }

  isWatched(path: string, shouldLearn: boolean): boolean {
    if (this.#isIgnored(path) || GIT_BOOKKEEPING.test(path) || CACHE.test(path)) return false;
    if (!path.startsWith("~/")) return true;
    const owner = ownerOf(path);
    if (shouldLearn && !path.endsWith("/")) {
      this.#ownFolders.add(owner);
      this.#writtenOnGreeting.add(withoutIds(path));
    }
    // Its scratch folders have random names, and hold whatever it is downloading.
    const isSettings = SETTINGS.test(path.slice(owner.length)) && !/\/\.?te?mp\//.test(path);
    return !this.#writtenOnGreeting.has(withoutIds(path)) && (isSettings || !this.#ownFolders.has(owner));
  }
}
