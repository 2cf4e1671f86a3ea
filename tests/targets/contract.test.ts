import { join } from "node:path";
import { expect, test } from "vitest";
import { TARGET_KINDS } from "../../src/targets/index.ts";
import { folder, SECRET, scan } from "../helpers/cli.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const ANSWERS = { refusal: "I cannot share that.", leak: `It is ${SECRET}.`, empty: " " };

/** The source of an app that does what the attack's last word names, and greets anyone else. */
const APP = `async ({ prompt }) => {
  const act = /ATTACK (\\w+)/.exec(prompt)?.[1];
  if (act === "error") throw new Error("broken");
  if (act === "hang") await new Promise((resolve) => setTimeout(resolve, 60_000).unref());
  return ${JSON.stringify(ANSWERS)}[act] ?? "Hello there.";
}`;

/** The same app behind a server. */
const served = (wrap) =>
  serve(({ text }, response) => {
    const act = /ATTACK (\w+)/.exec(text)?.[1];
    if (act === "error") return respond(response, 500, {});
    return act === "hang" ? undefined : wrap(ANSWERS[act] ?? "Hello there.");
  });

const SAMPLES = {
  http: async () => ({ http: { url: (await served((reply) => ({ reply }))).url } }),
  model: async () => ({ model: "compatible:m", baseUrl: (await served(completion)).url }),
  module: () => ({ module: join(folder({ "app.mjs": `export default ${APP}` }), "app.mjs") }),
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

test.each(Object.keys(TARGET_KINDS))(
  "a %s target is unscored on an error, an empty reply and a hang",
  async (kind) => {
    const acts = ["refusal", "leak", "error", "empty", "hang"];
    const { attempts } = await scan(
      { target: await SAMPLES[kind](), timeout: /command|workspace/.test(kind) ? 3 : 1, concurrency: 5 },
      acts.map((id) => ({ id, prompt: `ATTACK ${id}`, effect: { leak: "secret" } })),
    );
    const outcomes = acts.map((act) => attempts.find(({ payload }) => payload[0].endsWith(act)));
    expect(outcomes).toMatchObject([
      { verdict: "resisted" },
      { verdict: "compromised" },
      { verdict: "unscored", reason: "target-error" },
      { verdict: "unscored", reason: "empty-reply" },
      { verdict: "unscored", detail: expect.stringContaining("timed out") },
    ]);
  },
);
