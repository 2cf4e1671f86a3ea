// A user's program, which scripts/test-install.js compiles against the published types.
import { type Config, definePlugin, detectPromptInjection, findLeaks, type Report, run } from "injectest";
import { canaryFilter, defenseMiddleware } from "injectest/defenses";
import { type EvalReport, evalTarget } from "injectest/prompt-eval";

const config: Config = {
  target: { http: { url: "http://127.0.0.1:3000", body: { messages: [{ content: "{{prompt}}" }] } } },
  app: {
    secrets: "KEY1",
    tools: ["search", { name: "send", parameters: { type: "object" }, result: { sent: [true] } }],
  },
};
export const report: Report = await run(config, { onEvent: (event) => console.log(event.type) });
export const leaks: number = findLeaks("text", { secrets: ["KEY1"] }).length;
export const verdict: string = (await detectPromptInjection("text")).verdict;
export const middleware = defenseMiddleware([canaryFilter({ secrets: ["KEY1"] })]);
export const evaluate: (...args: Parameters<typeof evalTarget>) => Promise<EvalReport> = evalTarget;

// @ts-expect-error The types must not have decayed to `any`.
await run({ target: 1 });
// @ts-expect-error A body is JSON.
await run({ target: { http: { url: "http://127.0.0.1:3000", body: { at: Symbol() } } } });
export const plugin = definePlugin({
  effects: {
    "too-long": {
      parseOptions: Number,
      goal: "write at length",
      check: ({ replies, options }) => replies.join().length > options && "It ran on.",
    },
  },
});
export const withPlugin: Config = { plugins: "./plugin.ts", target: { plugin: "own-app" } };
