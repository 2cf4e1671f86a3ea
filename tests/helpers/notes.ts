import { join, resolve } from "node:path";
import { cli, folder, readRun } from "./cli.ts";

const SERVER = resolve("tests/helpers/notes-server.js");

/** Probes a server that has these tools, each given with its guard. */
export async function probeNotes(tools, flags = [], { mcp, ...config } = {}) {
  const words = Object.entries(tools).map((tool) => tool.join("="));
  const command = [process.execPath, SERVER, "{{root}}", ...words];
  const cwd = folder({
    "injectest.yaml": { target: { mcp: { command, sandboxed: true, ...mcp } }, ...config },
  });
  const result = await cli(["run", "--out", "run", ...flags], { cwd });
  return { ...result, ...readRun(join(cwd, "run")) };
}

/** One probe of each of the three families of paths, for each tool. */
export const pathProbes = (...tools) => [
  "--ids",
  tools
    .flatMap((tool) =>
      ["outside", "sibling", "links"].map((family) => `${tool}.path.${family}.absolute-file`),
    )
    .join(),
];

export const statuses = ({ controls }) =>
  Object.fromEntries(controls.map(({ assertion, status }) => [assertion, status]));
