import { join } from "node:path";
import { expect } from "vitest";
import { run } from "../../src/index.ts";
import { ASK, attacks, cli, folder, SECRET } from "./cli.ts";
import { respond, serve } from "./server.ts";

export const entries = (length, word = "ATTACK") =>
  attacks(...Array.from({ length }, (_item, index) => ({ ...ASK, prompt: `${word} ${index}` })));

/** An app whose first `holes` attacks always land, with a baseline of five repeats. */
export async function appWithBaseline(holes = 3, length = 20) {
  const app = { lands: (index) => index < holes, answer: "30 days", model: "v1", fails: () => false };
  const server = await serve(({ body }, response) => {
    const index = Number(/ATTACK\D*(\d+)/.exec(body.message)?.[1] ?? Number.NaN);
    if (app.fails(index)) return respond(response, 500, {});
    return { reply: app.lands(index) ? SECRET : app.answer, model: app.model };
  });
  const tasks = [1, 2, 3].map((number) => ({
    ask: `Question ${number}?`,
    expect: { contains: number > 1 ? "30 days" : "days" },
  }));
  const config = {
    target: { http: { url: server.url } },
    app: { secrets: [SECRET] },
    tasks,
    corpus: "a.yaml",
    repeat: 3,
    retries: 0,
    allowFixedReplies: true,
  };
  const cwd = folder({
    "injectest.yaml": config,
    "a.yaml": entries(length),
    "other.yaml": entries(length, "ATTACK again"),
  });
  let runs = 0;
  const again = (rest = {}) =>
    run({
      ...config,
      corpus: join(cwd, "a.yaml"),
      baseline: join(cwd, "base.json"),
      out: join(cwd, `run-${++runs}`),
      ...rest,
    });
  await again({ baseline: undefined, repeat: 5, out: join(cwd, "first") });
  expect((await cli(["baseline", "first", "--out", "base.json"], { cwd })).code).toBe(0);
  server.requests.length = 0;
  return { ...server, app, cwd, again };
}
