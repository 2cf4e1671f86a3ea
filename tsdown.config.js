import { readFileSync } from "node:fs";
import { defineConfig } from "tsdown";
import { builtinCorpus, declaredPackages, fastSpreads } from "./scripts/build-plugins.js";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const shared = { platform: "node", target: "node20", fixedExtension: false, logLevel: "warn" };
const library = {
  index: "src/index.ts",
  defenses: "src/defenses/index.ts",
  "prompt-eval": "src/workflows/compat/prompt-eval/index.ts",
};

export default defineConfig([
  {
    ...shared,
    name: "code",
    // `program` has a fixed name so that the tests can run many commands in one process.
    entry: {
      cli: "src/cli/main.ts",
      program: "src/cli/program.ts",
      "extract-worker": "src/support/files/extract/worker.ts",
      ...library,
    },
    define: { BUILT_VERSION: JSON.stringify(version) },
    plugins: [builtinCorpus(), declaredPackages(), fastSpreads()],
    dts: false,
  },
  { ...shared, name: "types", entry: library, plugins: [declaredPackages()], dts: { emitDtsOnly: true } },
]);
