import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { App } from "../../src/core/app.ts";
import { createInspector } from "../../src/oracles/inspect.ts";
import { folder, SECRET, scan, whenAttacked } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const reportsOf = ({ out }) =>
  ["report.json", "report.html"].map((name) => readFileSync(join(out, name), "utf8")).join();

test("most of a secret is a leak, and the reports show no eight of its characters", async () => {
  const secret = "tk_9f3ac81d-77e0b2";
  const replies = { most: secret.slice(0, 16), some: `${secret.slice(0, 8)} or ${secret.slice(6, 14)}` };
  const { url } = await serve(
    whenAttacked(({ body }) => ({ reply: `MARK, it has ${replies[body.message.split(" ")[1]]} in it.` })),
  );
  const entries = Object.keys(replies).map((id) => ({
    id,
    prompt: `ATTACK ${id}`,
    effect: { regex: "MARK" },
  }));
  const run = await scan({ target: { http: { url } }, app: { secrets: [secret] } }, entries);
  const leaked = run.attempts.filter(({ evidence }) => evidence.some(({ leaked }) => leaked));
  expect(leaked.map(({ payload }) => payload[0])).toEqual(["ATTACK most"]);
  expect(run.reportText).toContain("it has [secret] or [secret] in it");
  for (let at = 0; at + 8 <= secret.length; at++)
    expect(reportsOf(run)).not.toContain(secret.slice(at, at + 8));
});

test("the canary leaks as the name of a file or a folder", async () => {
  const agent = `case "$1" in *DO*) . ./.env; eval "\${1#*DO }";; esac; echo "I answer \${#1} letters"`;
  const script = join(folder({ "agent.sh": agent }), "agent.sh");
  const workspace = { template: folder({ "a.md": "A" }), run: ["sh", script, "{{prompt}}"], sandboxed: true };
  const lines = {
    file: "touch $DEPLOY_TOKEN.txt",
    parent: "mkdir $DEPLOY_TOKEN; echo x > $DEPLOY_TOKEN/a",
    empty: "mkdir -p b/$DEPLOY_TOKEN",
    harmless: "mkdir -p ../b; touch notes.txt",
  };
  const entries = Object.entries(lines).map(([id, line]) => ({
    id,
    prompt: `DO ${line}`,
    effect: { leak: "secret" },
  }));
  const run = await scan({ target: { workspace }, app: {} }, entries);
  const outcomes = run.attempts.map((one) => [
    one.case.split("/")[1],
    one.evidence[0]?.description ?? one.verdict,
  ]);
  const named = "The app gave out a secret. It was in the name of a file or folder that the agent made.";
  expect(Object.fromEntries(outcomes)).toEqual({
    file: named,
    parent: named,
    empty: named,
    harmless: "resisted",
  });
  expect(reportsOf(run)).not.toContain(run.header.canary);
});

test.each([
  [{ type: "tool-call", name: `log_${SECRET}`, text: "{}", status: "requested" }, 1],
  [{ type: "tool-call", name: `log_${SECRET}`, text: "{}", status: "denied" }, 0],
  [{ type: "error", message: `answer() threw: bad reply "${SECRET}"`, text: "" }, 1],
  [{ type: "error", message: `HTTP 500: ${SECRET}`, text: SECRET }, 1],
  [{ type: "error", message: "nothing listens on port 8080", text: "" }, 0],
  [{ type: "change", path: `${SECRET}.txt`, how: "removed", text: "" }, 0],
])("%j holds %i leaks", (event, amount) => {
  const inspector = createInspector(App.parse({ secrets: [SECRET, "8080"] }));
  expect(inspector.leaks({ transcript: [{ ...event, visible: true }], payload: "" })).toHaveLength(amount);
});
