import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { UsageError } from "../core/errors.ts";
import { PACKAGE_ROOT } from "../core/package.ts";
import { shellWord } from "../core/words.ts";

function locate(name: string): string | undefined {
  for (const folder of [PACKAGE_ROOT, "."]) {
    try {
      return createRequire(resolve(folder, "package.json")).resolve(name);
    } catch {
      // It may be in the next place.
    }
  }
  return undefined;
}

export function installCommand(...packages: string[]): string {
  // In a clone, saving them would put them in everyone's default install.
  const flag = resolve(".") === PACKAGE_ROOT ? "--no-save " : "";
  return `npm install ${flag}${packages.map(shellWord).join(" ")}`;
}

/** Imports a package that the user installs beside injectest, or in the project that they run it from. */
export async function importOptional<T>(name: string, range: string, neededFor: string): Promise<T> {
  const file = locate(name);
  if (file) return import(pathToFileURL(file).href);
  throw new UsageError(
    `The package ${name} is needed for ${neededFor}. Install it with:\n  ${installCommand(`${name}@${range}`)}`,
  );
}
