import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

import LAYERS from "./scripts/layers.cjs";

const shared = {
  testTimeout: 120_000,
  hookTimeout: 60_000,
  // A worker imports src once, not once for each file. So a test must undo what it stubs.
  isolate: false,
  unstubEnvs: true,
  restoreMocks: true,
  experimental: { fsModuleCache: true },
};
const project = (name, ...include) => ({ test: { ...shared, name, include } });

/** With no timings from an earlier run, Vitest starts small files last, and these small ones take minutes. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => /slow\/(credentials|server)\.test|two-commands/.test(moduleId);
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  test: {
    // Many tests wait, so more workers than cores pays off. In a project, this would override --maxWorkers.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    projects: [
      project("node", ...LAYERS.map((layer) => `tests/${layer}/**/*.test.ts`), "examples/vitest/*.test.ts"),
      { test: { ...project("slow", "tests/slow/*.test.ts").test, testTimeout: 180_000 } },
      project("browser", "tests/browser/*.test.ts"),
      project("kill", "tests/kill/*.test.ts"),
      project("docs", "tests/docs/*.test.ts"),
      project("queue", "tests/queue/*.test.ts"),
      project("frameworks", "tests/frameworks/*.test.ts"),
      project("agents", "tests/agents/*.test.ts"),
      project("flaws", "tests/flaws/*.test.ts"),
      project("external", "tests/external/*.test.ts"),
    ],
  },
});
