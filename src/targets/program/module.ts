import { basename, resolve } from "node:path";
import { z } from "zod";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { Text } from "../../core/fields.ts";
import type { TargetKind } from "../kind.ts";
import { howToHand, type Program, ProgramSettings, programCapabilities, programTarget } from "./index.ts";

const ModuleTarget = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  ProgramSettings.extend({ path: Text, export: Text.optional() }),
);
type ModuleTarget = z.infer<typeof ModuleTarget>;

/** Loads a JavaScript or TypeScript function, to run in this process. */
async function moduleProgram({ path, export: name = "default" }: ModuleTarget): Promise<Program> {
  const { createJiti } = await import("jiti");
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

export const moduleKind: TargetKind<ModuleTarget> = {
  schema: ModuleTarget,
  locate: (module, folder) => ({ ...module, path: resolve(folder, module.path) }),
  portable: (module) => ({ ...module, path: basename(module.path) }),
  name: ({ path }) => basename(path),
  capabilities: programCapabilities,
  howToOpen: howToHand,
  connect: async (module, { config }) => ({
    target: programTarget(await moduleProgram(module), programCapabilities(module, config)),
  }),
};
