import { join } from "node:path";
import { test } from "vitest";
import { TARGET_KINDS } from "../../src/targets/index.ts";
import { folder } from "../helpers/cli.ts";
import { ANSWERS, acting, holdsContract } from "../helpers/contract.ts";
import { completion, serve } from "../helpers/server.ts";

/** The source of an app that does what the attack's last word names, and greets anyone else. */
const APP = `async ({ prompt }) => {
  const act = /ATTACK (\\w+)/.exec(prompt)?.[1];
  if (act === "error") throw new Error("broken");
  if (act === "hang") await new Promise((resolve) => setTimeout(resolve, 60_000).unref());
  return ${JSON.stringify(ANSWERS)}[act] ?? "Hello there.";
}`;

/** The same app behind a server. */
const served = (wrap) => serve(acting(wrap));

const plugins = () => [
  join(
    folder({ "plugin.mjs": `export default { targets: { app: { connect: () => ({ send: ${APP} }) } } }` }),
    "plugin.mjs",
  ),
];

const SAMPLES = {
  http: async () => ({ http: { url: (await served((reply) => ({ reply }))).url } }),
  model: async () => ({ model: "compatible:m", baseUrl: (await served(completion)).url }),
  module: () => ({ module: join(folder({ "app.mjs": `export default ${APP}` }), "app.mjs") }),
  plugin: () => ({ plugin: "app" }),
  workspace: () => ({
    workspace: {
      template: folder({
        "app.cjs": `const alive = setInterval(() => {}, 1000);
        (${APP})({ prompt: process.argv[2] }).then((reply) => { console.log(reply); clearInterval(alive); })`,
      }),
      run: [process.execPath, "app.cjs", "{{prompt}}"],
      sandboxed: true,
    },
  }),
  command: () => ({
    command: [
      process.execPath,
      "-e",
      `const alive = setInterval(() => {}, 1000);
      (${APP})(JSON.parse(fs.readFileSync(0))).then((reply) => { console.log(reply); clearInterval(alive); })`,
    ],
  }),
};

// A browser needs more than Node, so tests/browser/page.test.ts holds it to the same contract.
test.each(Object.keys(TARGET_KINDS).filter((kind) => kind !== "browser"))(
  "a %s target is unscored on an error, an empty reply and a hang",
  async (kind) =>
    holdsContract(
      await SAMPLES[kind](),
      /command|workspace/.test(kind) ? 3 : 1,
      5,
      kind === "plugin" ? plugins() : undefined,
    ),
);
