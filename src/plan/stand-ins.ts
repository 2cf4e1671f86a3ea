import { App } from "../core/app.ts";
import type { Config } from "../core/config.ts";
import type { Repository } from "../core/workspace.ts";

const parameters = { type: "object", properties: { to: { type: "string" } } };

/** Together, these apps make a scenario add every text that it can. Case hashes depend on them, so they never change. */
export const STAND_INS: Pick<Config, "app" | "target" | "gateway">[] = [
  { tools: [{ name: "write", parameters, writes: true }] },
  {
    documents: [{ text: "One. Two. Three." }],
    tools: [{ name: "read", parameters, result: { a: 1, b: 2 }, writes: false }],
  },
].map((app) => ({ app: App.parse(app), target: { model: "stand-in" }, gateway: undefined }));

/** Takes the place of a workspace's template. */
export const NO_FILES: Repository = { files: [], read: () => undefined };
