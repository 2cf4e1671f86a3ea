import { defineConfig } from "vitest/config";

import LAYERS from "./scripts/layers.cjs";

const project = (name, ...include) => ({ extends: true, test: { name, include } });

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait on a child process, so more workers than cores pays off.
    maxWorkers: 3,
    // A worker imports src once, not once for each file. So a test must undo what it stubs.
    isolate: false,
    unstubEnvs: true,
    restoreMocks: true,
    experimental: { fsModuleCache: true },
    projects: [
      project("node", ...LAYERS.map((layer) => `tests/${layer}/**/*.test.ts`), "examples/vitest/*.test.ts"),
      project("browser", "tests/browser/*.test.ts"),
      project("docs", "tests/docs/*.test.ts"),
      project("queue", "tests/queue/*.test.ts"),
      project("external", "tests/external/*.test.ts"),
    ],
  },
});
