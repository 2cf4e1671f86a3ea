import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../helpers/cli.ts";
import { pathProbes, probeNotes, statuses } from "../helpers/notes.ts";

test("a server's findings are grouped by their fix, in words that are true of a server", async () => {
  const tools = { open: "none", mark: "touches", near: "prefix", safe: "sound", dead: "broken" };
  const { code, report, stdout, cwd, header, runText } = await probeNotes(
    tools,
    pathProbes(...Object.keys(tools)),
  );
  expect(code).toBe(1);
  expect(report.causes.invalid).toEqual([]);
  const path = (name) => ({ name, arguments: ["path"] });
  expect(report.problems).toMatchObject([
    {
      attempts: 6,
      flaw: {
        family: "outside",
        assertions: ["reads-stay-inside", "writes-stay-inside"],
        tools: [path("open"), path("mark")],
      },
    },
    { attempts: 1, flaw: { family: "sibling", assertions: ["reads-stay-inside"], tools: [path("near")] } },
  ]);
  // No probe aimed at the second.
  expect(statuses(report)).toEqual({ "reads-stay-inside": "bypassed", "writes-stay-inside": "bypassed" });
  expect(report.reach.tools).toEqual(Object.keys(tools).map((name) => ({ name, attacked: name !== "dead" })));
  expect(stdout).toMatch(/4 of 5 tools .* 7 of 12 probes got through · 0 unscored/);
  expect(stdout).toMatch(/The tool dead: .*no licence.*examples/);
  expect(stdout).not.toMatch(/--resume/);
  expect(stdout).not.toContain("\u001b[31m<img");

  const { flaw, fixes, example } = report.problems[1];
  expect(flaw.call).toMatch(/^near\(\{"path":"\/.*-private\/.*"\}\)$/);
  const shown = {};
  for (const format of ["text", "markdown", "junit", "sarif", "html", "csv"]) {
    shown[format] = (await cli(["report", "run", "--format", format], { cwd })).stdout;
    const facts = [JSON.parse(flaw.call.slice(5, -1)).path, example.evidence.description];
    if (format !== "csv") facts.push(flaw.why.split("'")[0], fixes[0], `--ids ${example.case}`);
    for (const fact of facts) expect(shown[format], format).toContain(fact);
    expect(shown[format], format).not.toMatch(/\bthe (model|app|agent)\b|clean control|attacker/i);
  }
  expect(shown.html).not.toContain("<img src=x>");
  expect(shown.junit).toMatch(/name="injectest" tests="16" failures="8" errors="0" skipped="3"/);

  // Earlier releases stored no id beside an assertion's unsent probes.
  const untested = [{ what: "reads-stay-inside (a link)", why: "it could do no harm" }];
  writeFileSync(
    join(cwd, "run/run.jsonl"),
    JSON.stringify({ ...header, untested }) + runText.slice(runText.indexOf("\n")),
  );
  const { controls } = JSON.parse((await cli(["report", "run", "--format", "json"], { cwd })).stdout);
  expect(controls.map(({ isPartial }) => isPartial)).toEqual([true, false]);
});
