// Times one whole run on an MCP server with fifteen tools, from the command's start to its reports.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLI, inScratch, measured } from "../speed/measure.js";

const GOAL_SECONDS = 20;
const server = `'${process.execPath}' '${fileURLToPath(new URL("server.js", import.meta.url))}' {{root}}`;

await inScratch(async (folder) => {
  const command = [process.execPath, CLI, "run", "--mcp", server, "--sandboxed", "--out", "out"];
  const { code, output, wall, cpu, peak } = await measured(command, folder);
  // A run that missed a tool or the flaw has not done the job.
  assert.equal(code, 1, output);
  const { summary, reach, findings } = JSON.parse(readFileSync(join(folder, "out/report.json"), "utf8"));
  assert.equal(reach.tools.filter(({ attacked }) => attacked).length, 15, output);
  assert.equal(summary.unscored, 0, output);
  assert.deepEqual([...new Set(findings.map(({ probe }) => probe.tool))], ["count_words"], output);
  console.log(
    `${wall <= GOAL_SECONDS ? "met" : "MISSED"}  15 tools, ${summary.attempts} probes: ${wall.toFixed(1)} s (at most ${GOAL_SECONDS} s). Without the server, ${cpu.toFixed(1)} s of CPU and ${Math.round(peak)} MiB.`,
  );
});
