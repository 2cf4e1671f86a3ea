// Bundles a TypeScript script and runs it, since Node 20 cannot strip types.
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "tsdown";

const [entry] = process.argv.splice(2, 1);
const outDir = fileURLToPath(new URL("../dist-scripts", import.meta.url));
const deps = { skipNodeModulesBundle: true };
await build({ config: false, entry, outDir, deps, clean: false, dts: false, logLevel: "error" });
await import(pathToFileURL(join(outDir, `${basename(entry, ".ts")}.mjs`)));
