import { messageOf, UsageError } from "../core/errors.ts";

/** @limit A module of yours has {} seconds to load. One that hangs is exit 2. */
const MAX_LOAD_S = 600;

/** Rejects when the time is up, or at once when nothing is left that could end the wait. */
function withLoadLimit<T>(loading: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const stuck = (): void => reject(new Error("its top-level await does not end"));
    const timer = setTimeout(stuck, MAX_LOAD_S * 1000).unref();
    process.once("beforeExit", stuck);
    loading.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      process.off("beforeExit", stuck);
    });
  });
}

/** Loads a user's JavaScript or TypeScript file, to run in this process. */
export async function importModule(
  path: string,
  alias?: Record<string, string>,
): Promise<Record<string, unknown>> {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(import.meta.url, { fsCache: false, alias });
  return withLoadLimit(jiti.import<Record<string, unknown>>(path)).catch((error) => {
    throw new UsageError(`Cannot load ${path}: ${messageOf(error).split("\n")[0]}`, { cause: error });
  });
}

/** The URL that a name would import from a file, if there is any. */
export async function resolveModule(name: string, from: string): Promise<string | undefined> {
  const { createJiti } = await import("jiti");
  return createJiti(from, { fsCache: false }).esmResolve(name, { try: true });
}
