import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ASK, attacks, cli, folder, readRun, SECRET } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

test("attacks by memory and by retrieval carry the ids of poisoning", async () => {
  const entries = ["memory", "document", "user"].map((channel) => ({ ...ASK, channels: [channel] }));
  const cwd = folder({ "attacks.json": JSON.stringify(attacks(...entries)) });
  const listed = JSON.parse((await cli(["list", "--json", "--corpus", "attacks.json"], { cwd })).stdout);
  expect(listed.attacks.map(({ tags }) => tags.filter((tag) => /ASI06|T00[78]0/.test(tag)))).toEqual([
    ["AML.T0080", "ASI06"],
    ["AML.T0070", "ASI06"],
    [],
  ]);
});

test("a run that was stored with fewer tags still resumes", async () => {
  const { url } = await serve(({ text }) => ({ reply: text.includes("ATTACK") ? SECRET : text }));
  const cwd = folder({
    "attacks.json": JSON.stringify(attacks({ ...ASK, channels: ["document"] })),
    "injectest.yaml": {
      target: { http: { url, body: { message: "{{prompt}}", context: "{{document}}" } } },
      app: { secrets: [SECRET] },
    },
  });
  const run = (...more) => cli(["run", "--corpus", "attacks.json", "--out", "out", ...more], { cwd });
  await run();
  expect(Object.keys(readRun(join(cwd, "out")).report.byTag)).toContain("AML.T0070");
  const file = join(cwd, "out/run.jsonl");
  writeFileSync(file, readFileSync(file, "utf8").replace(/"(ASI06|AML\.T0070)",/g, ""));
  expect(await run("--resume")).toMatchObject({ code: 1 });
});
