import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { isAbsolute } from "node:path";
import { createJiti } from "jiti";

/** Puts the parsed and checked built-in corpus in the place of the module that reads it. */
export const builtinCorpus = () => ({
  name: "builtin-corpus",
  load: {
    filter: { id: /attacks[\\/]corpus[\\/]builtin\.ts$/ },
    async handler(id) {
      const { BUILTIN } = await createJiti(import.meta.url).import(id);
      return `export const BUILTIN = JSON.parse(${JSON.stringify(JSON.stringify(BUILTIN))});`;
    },
  },
});

/** Fails the build on a package that users' audits would not see, or that their install would lack. */
export const declaredPackages = () => ({
  name: "declared-packages",
  generateBundle() {
    const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
    for (const id of this.getModuleIds()) {
      const isBundled = isAbsolute(id) && this.getModuleInfo(id).code !== null;
      const isPackage = !isAbsolute(id) && !id.startsWith("\0") && !isBuiltin(id);
      const name = /^(@[^/\\]+[/\\])?[^/\\]+/.exec(id.split(/node_modules[/\\]/).at(-1))?.[0];
      if (isBundled ? !id.includes("node_modules") : !isPackage || name in dependencies) continue;
      this.error(
        `${name} is ${isBundled ? "bundled" : "imported"}. Declare it in "dependencies", or as an optional peer that importOptional loads.`,
      );
    }
  },
});
