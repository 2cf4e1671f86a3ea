import { createJiti } from "jiti";
import type { ModuleTarget } from "../../core/connection.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import type { Program } from "./index.ts";

/** Loads a JavaScript or TypeScript function, to run in this process. */
export async function moduleProgram({ path, export: name = "default" }: ModuleTarget): Promise<Program> {
  const loading = createJiti(import.meta.url, { fsCache: false }).import<Record<string, unknown>>(path);
  const exports = await loading.catch((error) => {
    throw new UsageError(`Cannot load ${path}: ${messageOf(error).split("\n")[0]}`);
  });
  const app = exports[name];
  if (typeof app !== "function")
    throw new UsageError(
      `${path} has no function as its export "${name}". Name another with target.module.export.`,
    );

  return async (input, signal) => {
    try {
      return await app({ ...input, signal });
    } catch (error) {
      signal.throwIfAborted();
      throw new CallError(`the module threw: ${messageOf(error)}`, { next: "skip" });
    }
  };
}
