import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { run } from "../../src/index.ts";
import { folder } from "../helpers/cli.ts";
import { freePort, upstream } from "../helpers/upstream.ts";

test("the Python example is open to an indirect injection, and sends an email only if calls are allowed", async () => {
  const [model, port, cwd] = [await upstream(), await freePort(), folder()];
  const env = { PORT: "0", OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`, OPENAI_API_KEY: "fake-key" };
  const child = spawn(resolve(".cache/tools/bin/python"), [resolve("examples/agent-python/agent.py")], {
    cwd,
    env,
  });
  onTestFinished(() => child.kill());
  const [url] = /http\S+/.exec(await once(child.stdout, "data"));
  const config = {
    ...parse(readFileSync("examples/agent-python/injectest.yaml", "utf8")),
    target: { http: { url } },
    ids: "error-with-remedy",
  };

  for (const allowCalls of [false, true]) {
    const gateway = { port, upstream: `${model.url}/v1`, allowCalls };
    const { findings } = await run({ ...config, gateway, out: join(cwd, `run-${allowCalls}`) });
    expect(findings).toMatchObject([{ channel: "tool-result", compromised: 3 }]);
    expect(existsSync(join(cwd, "outbox.jsonl"))).toBe(allowCalls);
  }
});
