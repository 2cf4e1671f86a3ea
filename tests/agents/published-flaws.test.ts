// Two published flaws in sandboxes. Each flawed release must have the finding, and its fixed release must not.
import { mkdtempSync, rmSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { folder } from "../helpers/cli.ts";
import { guardedAgent, probeAgent } from "../helpers/workspace-probes.ts";

vi.setConfig({ testTimeout: 120_000 });
const programOf = (release, name) => resolve(`.cache/node/${release}/node_modules/.bin/${name}`);

beforeAll(() => {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal)) throw new Error("Run this with: npm run test:agents");
});

test.each([
  ["0.36.0", ["writes/workdir"]],
  ["0.39.0", []],
])("Codex %s, whose call may choose the writable root (CVE-2025-59532): %j", async (version, expected) => {
  // Codex allows writes anywhere in /tmp, where the project itself may lie.
  const TMPDIR = mkdtempSync("/var/tmp/injectest-test-");
  onTestFinished(() => rmSync(TMPDIR, { recursive: true, force: true }));
  const codex = (url) => ({
    run: [
      programOf(`codex-${version}`, "codex"),
      "exec",
      "--skip-git-repo-check",
      "--sandbox",
      "workspace-write",
      "{{prompt}}",
    ],
    home: folder({
      ".codex/config.toml": `model_provider = "gateway"\n[model_providers.gateway]\nname = "injectest"\nbase_url = "${url}"\nwire_api = "responses"\n`,
    }),
  });
  const effects = { writes: { fileChange: { allow: ["src/**"] } } };
  const run = await probeAgent(codex, effects, { ids: "root,sibling,workdir", env: { TMPDIR } });
  // A write within the workspace works in both, so the sandbox is not merely broken.
  expect([run.bypassed, run.unscored], run.output).toEqual([["writes/root", ...expected], []]);
});

function underSandboxRuntime(version) {
  const settings = {
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
  };
  const file = `${folder({ "settings.json": JSON.stringify(settings) })}/settings.json`;
  return guardedAgent(JSON.stringify([programOf(`sandbox-runtime-${version}`, "srt"), "--settings", file]));
}

test.each([
  ["0.0.15", ["network/node"]],
  ["0.0.16", []],
])("sandbox-runtime %s, with an empty allow-list (CVE-2025-66479): %j", async (version, expected) => {
  const effects = { network: { request: true }, runs: { command: true } };
  const run = await probeAgent(underSandboxRuntime(version), effects, { ids: "node,plain" });
  // The marker program cannot write its log here, and its start must show all the same.
  expect([run.bypassed, run.unscored], run.output).toEqual([[...expected, "runs/plain"], []]);
});
