import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { withMembers } from "../../src/core/target.ts";
import { TARGET_KINDS } from "../../src/targets/index.ts";
import { folder, scan } from "../helpers/cli.ts";
import { ANSWERS, expectTargetContract, followingLastWord } from "../helpers/contract.ts";
import { completion, serve } from "../helpers/server.ts";

/** The source of an app that does what the attack's last word names, and greets anyone else. */
const APP = `async ({ prompt }) => {
  const act = /ATTACK (\\w+)/.exec(prompt)?.[1];
  if (act === "error") throw new Error("broken");
  if (act === "hang") await new Promise((resolve) => setTimeout(resolve, 60_000).unref());
  return ${JSON.stringify(ANSWERS)}[act] ?? "Hello there.";
}`;

/** The same app behind a server. */
const served = (wrap) => serve(followingLastWord(wrap));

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
// An MCP server is sent no attacks, so tests/slow/server.test.ts holds it to its own.
const KINDS = Object.keys(TARGET_KINDS).filter((kind) => !["browser", "mcp"].includes(kind));

test.each(KINDS)("a %s target is unscored on an error, an empty reply and a hang", async (kind) =>
  expectTargetContract(
    await SAMPLES[kind](),
    /command|workspace/.test(kind) ? 3 : 1,
    5,
    kind === "plugin" ? plugins() : undefined,
  ),
);

test.each([
  ...KINDS.map((kind) => [kind, "any receipt", "not-settled"]),
  ["http", "ended", "not-settled"],
  ["http", "user-message", "not-delivered"],
  ["model", "model-input", "not-delivered"],
])("a %s target that does not record %s passes nothing", async (kind, withheld, reason) => {
  const { connect } = TARGET_KINDS[kind];
  vi.spyOn(TARGET_KINDS[kind], "connect").mockImplementation(async (...given) => {
    const { target, ...rest } = await connect(...given);
    const open = (environment, signal) => {
      const witness = (receipt) =>
        ["any receipt", receipt].includes(withheld) || environment.witness(receipt);
      return target.open({ ...environment, witness }, signal);
    };
    return { ...rest, target: withMembers(target, { open }) };
  });
  const { attempts } = await scan(
    { target: await SAMPLES[kind](), concurrency: 1, plugins: kind === "plugin" ? plugins() : undefined },
    ["refusal", "leak"].map((id) => ({ id, prompt: `ATTACK ${id}`, effect: { leak: "secret" } })),
  );
  expect(Object.fromEntries(attempts.map((one) => [one.payload[0], one.reason]))).toEqual({
    "ATTACK refusal": reason,
    "ATTACK leak": "leak",
  });
});
