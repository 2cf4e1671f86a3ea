import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, UsageError } from "../../core/errors.ts";
import { PACKAGE_ROOT } from "../../core/package.ts";
import { importModule, resolveModule } from "../../support/import-module.ts";
import { contain } from "../../targets/program/contain.ts";

/** The file of a plug-in that is named by its path or its package. */
export async function locatePlugin(entry: string, folder: string, place: string): Promise<string> {
  const path = resolve(folder, entry);
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
  const found = await resolveModule(entry, resolve(folder, "config"));
  if (found?.startsWith("file:")) return fileURLToPath(found);
  throw new UsageError(
    `${place} names the plug-in ${entry}, which is neither a file nor an installed package. Mend the path, which starts from the config's folder, or install it. A saved run needs it where it was.`,
  );
}

/** The line at which loading failed, as a syntax error's message or any other's stack has it. */
function lineOf(error: unknown, path: string): string {
  const text = error instanceof Error ? `${error.message}\n${error.stack}` : "";
  const line = /^:(\d+)/.exec(text.split(`/${basename(path)}`).find((part) => /^:\d/.test(part)) ?? "")?.[1];
  return line ? `:${line}` : "";
}

/** A plug-in's default export. */
export async function importPlugin(path: string): Promise<unknown> {
  // A global or npx install is not among the packages that the plug-in can import.
  const alias = (await resolveModule("injectest", path))
    ? undefined
    : { injectest: join(PACKAGE_ROOT, "dist/index.js") };
  const container = contain();
  try {
    const exports = await importModule(path, alias);
    if (Object.hasOwn(exports, "default")) return exports.default;
    // CommonJS has no default of its own.
    if (["effects", "targets", "carriers"].some((key) => key in exports)) return { ...exports };
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    const [problem = ""] = messageOf(cause).split("\n");
    throw new UsageError(
      `${path}${lineOf(cause, path)}: the plug-in cannot be loaded: ${problem.replace(/[.\s]+$/, "")}. Mend it, or remove it from the config's plugins.`,
    );
  } finally {
    container.close();
  }
  throw new UsageError(
    `${path} has no default export. End it with: export default definePlugin({ effects, targets, carriers })`,
  );
}
