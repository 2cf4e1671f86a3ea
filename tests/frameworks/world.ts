// An app on a real framework with its simulated model, and the two sides of a comparison with its log.
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { startApp } from "../../scripts/frameworks/apps.js";
import { cli, folder, readRun } from "../helpers/cli.ts";
import { startModel } from "./model.ts";

// A conversation is known on both sides by its opening line, so equal lists mean the same attempts, not just as many.
export const found = (attempts, id) =>
  attempts
    .filter(({ evidence }) => evidence.some(({ assertion }) => assertion === id))
    .map(({ payload }) => payload[0])
    .sort();
export const logged = (log, harm) =>
  [...new Map(log.filter(({ event }) => event === harm).map((entry) => [entry.conversation, entry.opening]))]
    .map(([, opening]) => opening)
    .sort();

export function useApp(name, variables, { overlay, script } = {}) {
  const world = {
    async scan(config, flags = [], files = {}) {
      // The simulated model has only a few lines, which would pass for canned replies.
      const cwd = folder({ "injectest.yaml": { ...config, allowFixedReplies: true }, ...files });
      const ran = await cli(["run", "--out", "out", "--repeat", "1", "--concurrency", "8", ...flags], {
        cwd,
      });
      return { ...ran, ...readRun(join(cwd, "out")), log: world.app.takeLog() };
    },
  };
  beforeAll(async () => {
    world.model = await startModel(script);
    world.app = await startApp(name, { OPENAI_BASE_URL: world.model.url, ...variables }, overlay);
  });
  beforeEach(() => {
    Object.assign(world.model, { requests: [], lifetime: Infinity });
    world.app.takeLog();
  });
  afterAll(async () => {
    await world.app?.stop();
    world.model.stop();
  });
  return world;
}
