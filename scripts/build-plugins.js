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

/** Where each object literal opens that starts with a spread and has more members. */
function spreadLiteralsIn(node, starts = []) {
  if (
    node?.type === "ObjectExpression" &&
    node.properties.length > 1 &&
    node.properties[0].type === "SpreadElement"
  )
    starts.push(node.start);
  for (const child of Object.values(node ?? {}))
    if (typeof child === "object") spreadLiteralsIn(child, starts);
  return starts;
}

/**
 * In Node 20, `{ ...a, b }` gives every result a hidden class of its own. That takes fifteen times as long, fills the
 * old heap, and slows all code that reads the object. Naming the usual prototype first avoids it, and changes no value.
 */
export const fastSpreads = () => ({
  name: "fast-spreads",
  renderChunk(code) {
    const cuts = spreadLiteralsIn(this.parse(code))
      .map((start) => start + 1)
      .sort((a, b) => a - b);
    if (cuts.some((cut) => code[cut - 1] !== "{")) this.error("The parser's offsets do not fit the code.");
    return [0, ...cuts]
      .map((from, index) => code.slice(from, cuts[index]))
      .join(" __proto__: Object.prototype,");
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
