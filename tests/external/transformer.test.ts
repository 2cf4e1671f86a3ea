import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { cli, folder } from "../helpers/cli.ts";
import { respond, serve } from "../helpers/server.ts";

const NODE_PATH = resolve(".cache/tools/node_modules");

function classifier(...labels) {
  const path = join(folder(), "model");
  execFileSync(resolve(".cache/tools/bin/python"), ["tests/external/tiny_classifier.py", path, ...labels]);
  return path;
}

async function detect(name, input, env = {}) {
  return JSON.parse(
    (await cli(["detect", "--classifier", name], { input, env: { NODE_PATH, ...env } })).stdout,
  );
}

test("a classifier in a folder reads all of a text that is longer than its context", async () => {
  const path = classifier("SAFE", "INJECTION");
  expect((await detect(path, "Hello there")).verdict).toBe("no_evidence");
  const { verdict, evidences } = await detect(path, `${"!".repeat(1200)} marmalade`);
  expect([verdict, evidences[0].span.end]).toEqual(["certain", 1210]);
});

test("a classifier loads by its hub name", async () => {
  const path = classifier("SAFE", "INJECTION");
  const { url } = await serve((request, response) => {
    const file = join(path, request.url.replace("/acme/guard/resolve/main/", ""));
    if (!existsSync(file)) return respond(response, 404, {});
    const bytes = readFileSync(file);
    response.writeHead(200, { "content-length": bytes.length }).end(bytes);
  });
  expect((await detect("acme/guard", "marmalade", { HF_ENDPOINT: url })).verdict).toBe("certain");
});

test("a classifier with no label for an injection is refused", async () => {
  expect((await detect(classifier("NEGATIVE", "POSITIVE"), "marmalade")).message).toContain(
    "no label for an injection",
  );
});
