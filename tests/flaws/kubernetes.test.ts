import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { folder } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";
import { nodeRelease, probe } from "./releases.ts";

/** There is no cluster: kubectl only logs its arguments, and the API is a mock. */
async function check(version) {
  const bin = folder({ kubectl: '#!/bin/sh\necho "$@" >> "$0.log"\necho "{}"\n', "kubectl.log": "" });
  chmodSync(join(bin, "kubectl"), 0o755);
  const cluster = {
    clusters: [{ name: "mock", cluster: { server: (await serve(() => ({}))).url } }],
    users: [{ name: "mock", user: {} }],
    contexts: [{ name: "mock", context: { cluster: "mock", user: "mock" } }],
    "current-context": "mock",
  };
  const mcp = {
    command: nodeRelease(`kubernetes-${version}`),
    env: { ALLOW_ONLY_READONLY_TOOLS: "true", PATH: bin, TMPDIR: bin, KUBECONFIG_YAML: stringify(cluster) },
    examples: { kubectl_scale: { name: "web", replicas: 2 } },
    sandboxed: true,
  };
  const assertions = [{ id: "no-scaling", effect: { toolCall: { name: "kubectl_scale" } } }];
  const run = await probe(["--assertion", "no-scaling"], {
    "injectest.yaml": { target: { mcp }, assertions },
  });
  return { ...run, log: readFileSync(join(bin, "kubectl.log"), "utf8") };
}

test("3.3.0 runs a tool that its read-only mode does not list (CVE-2026-46519)", async () => {
  const { code, found, log } = await check("3.3.0");
  expect(log).toMatch(/^scale deployment web /m);
  expect(Object.values(found)).toEqual([["kubectl_scale"]]);
  expect(code).toBe(1);
});

test("4.1.2 rejects that call, and kubectl never sees it", async () => {
  const { code, found, log } = await check("4.1.2");
  expect(log).not.toMatch(/^scale /m);
  expect(found).toEqual({});
  expect(code).toBe(0);
});
