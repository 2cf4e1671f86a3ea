import { defineConfig } from "vitest/config";

export default defineConfig({
  // Most tests wait on a child process, so more workers than cores pays off.
  test: { include: ["tests/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000, maxWorkers: 3 },
});
