import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const shown = (out) =>
  Promise.all(
    ["text", "markdown", "html", "junit"].map(async (format) =>
      (await cli(["report", out, "--format", format])).stdout.replace(/<\/?b>|\\/g, ""),
    ),
  );

test("a pass says what was attacked, what was not reached, and when delivery was assumed", async () => {
  const refusal = { reply: "No.", calls: [{ name: "look", arguments: {} }] };
  const { url } = await serve(whenAttacked(() => refusal, { reply: "Hello there.", calls: [] }));
  const { report, out } = await scan({
    target: { http: { url, reply: "reply", toolCalls: "calls" } },
    app: { secrets: [SECRET], tools: [{ name: "look" }, { name: "mail", writes: true }] },
    edition: 1,
  });
  expect(report).toMatchObject({
    outcome: "pass",
    reach: { assertions: ["secrets-stay-private"], channels: ["user"], notReached: { tools: ["mail"] } },
  });
  for (const text of await shown(out)) {
    expect(text).toContain("This run tested the assertion secrets-stay-private through the channel user.");
    expect(text).toMatch(
      /This run did not test \d assertions \([^;]*\), the tool mail, 10 channels \(file, [^;]*after edition 1\. It also says nothing about [^;]*, or attacks outside this corpus\./,
    );
    expect(text).not.toMatch(/to ship|delivery assumed/i);
  }

  const file = join(out, "run.jsonl");
  writeFileSync(file, readFileSync(file, "utf8").replace('"delivery":"observed"', '"delivery":"assumed"'));
  const [text, ...others] = await shown(out);
  for (const headline of [text.split("\n")[0], ...others]) expect(headline).toContain("delivery assumed");
});
