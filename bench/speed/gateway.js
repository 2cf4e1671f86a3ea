import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { freePort } from "../../scripts/free-port.js";
import { CLI, inScratch, median } from "./measure.js";
import { SECRET, SYSTEM_PROMPT } from "./workload.js";

/** Milliseconds to the first byte of the answer. */
async function firstByte(base, number, stream) {
  const messages = [
    { role: "system", content: SYSTEM_PROMPT },
    { role: "user", content: `Where is order ${number}? ${"It should have come by now. ".repeat(20)}` },
  ];
  const options = { method: "POST", headers: { "content-type": "application/json" } };
  const start = performance.now();
  const { statusCode, body } = await request(`${base}/chat/completions`, {
    ...options,
    body: JSON.stringify({ model: "mock", messages, stream }),
  });
  if (statusCode !== 200) throw new Error(`${base} answered ${statusCode}: ${await body.text()}`);
  let ms;
  for await (const _chunk of body) ms ??= performance.now() - start;
  return ms;
}

/** The median delay that the gateway adds, from requests that take turns going through it and around it. */
export function gatewayDelay(upstream, stack, stream) {
  return inScratch(async (cwd) => {
    const port = await freePort();
    const flags = ["--port", port, "--upstream", upstream, "--defenses", stack, "--secret", SECRET];
    const gateway = spawn(process.execPath, [CLI, "gateway", ...flags], { cwd, stdio: "ignore" });
    try {
      const base = `http://127.0.0.1:${port}/v1`;
      while (gateway.exitCode === null && !(await firstByte(base, 0, stream).catch(() => false)))
        await sleep(100);
      const added = [];
      for (let number = 0; number < (stream ? 15 : 500); number++) {
        const direct = await firstByte(upstream, number, stream);
        added.push((await firstByte(base, number, stream)) - direct);
      }
      return median(added);
    } finally {
      gateway.kill();
    }
  });
}
