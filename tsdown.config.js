import { readFileSync } from "node:fs";
import { defineConfig } from "tsdown";
import { builtinCorpus, licenceNotices } from "./scripts/build-plugins.js";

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
    entry: { cli: "src/cli/main.ts", ...library },
    // Bundling halves start-up. jiti loads parts of itself by path, so it stays outside.
    deps: { alwaysBundle: [/^(zod|@ai-sdk\/provider)(\/|$)/], onlyBundle: false },
    define: { BUILT_VERSION: JSON.stringify(version) },
    plugins: [builtinCorpus(), licenceNotices()],
    dts: false,
  },
  // The types refer to zod and @ai-sdk/provider, which are dependencies for that alone.
  { ...shared, name: "types", entry: library, dts: { emitDtsOnly: true } },
]);
