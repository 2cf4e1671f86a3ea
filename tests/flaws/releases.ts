// Runs a release that scripts/flaws/install.sh has installed: under the built CLI, or for one call of the test's own.
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { cli, folder, readRun } from "../helpers/cli.ts";

export const nodeRelease = (name) => [
  process.execPath,
  resolve(".cache/node/flaws/node_modules", name, "dist/index.js"),
];

export const asLine = (words) => words.map((word) => `'${word}'`).join(" ");

/** One run. `found` has the tools that failed each family of probes, and `reached` those that a clean call worked on. */
export async function probe(args, files) {
  const cwd = folder(files);
  // A busy machine must not make a sound call look like a hang.
  const { code, output } = await cli(["run", ...args, "--timeout", "300", "--out", "out"], {
    cwd,
    fresh: true,
  });
  expect([0, 1], output).toContain(code);
  const { report } = readRun(join(cwd, "out"));
  const found = {};
  for (const { family = "rule", tool } of report.findings.map((finding) => finding.probe))
    found[family] = [...new Set([...(found[family] ?? []), tool])].sort();
  const reached = report.reach.tools.flatMap(({ name, attacked }) => (attacked ? name : []));
  return { code, found, reached, report };
}

/** The official client on a server, so that a flaw is also shown with no code of ours in between. */
export async function connect([command, ...args]) {
  const client = new Client({ name: "flaws", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }), { timeout: 300_000 });
  return async (name, input) => JSON.stringify(await client.callTool({ name, arguments: input }));
}
