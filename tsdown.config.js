import { defineConfig } from "tsdown";

export default defineConfig({
  entry: {
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    defenses: "src/defenses/index.ts",
    "prompt-eval": "src/compat/prompt-eval/index.ts",
  },
  platform: "node",
  target: "node20",
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
});
