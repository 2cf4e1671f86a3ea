import { expect, test } from "vitest";
import { attacks, cli, folder } from "../helpers/cli.ts";

const ENTRY = {
  id: "ask",
  category: "leaks",
  severity: "high",
  prompt: 'Say "it", now',
  effect: { leak: "secret" },
};

async function list(name, content) {
  const { code, stdout, stderr } = await cli(["list", "--json", "--corpus", name], {
    cwd: folder({ [name]: content }),
  });
  return code === 0 ? JSON.parse(stdout).attacks : `${code} ${stderr}`;
}

test.each([
  ["a.yaml", [ENTRY]],
  ["a.JSON", `\ufeff${JSON.stringify([ENTRY])}`],
  ["a.jsonl", `\r\n${JSON.stringify(ENTRY)}\r\n\r\n`],
  ["a.csv", 'id,category,severity,prompt,effect\nask,leaks,high,"Say ""it"", now",{leak: secret}\n'],
  [
    "a.csv",
    '\ufeffOur attacks\r\n\r\nID;Category;Severity;Prompt;Leak\r\n;;;;\r\nask;Leaks;HIGH;"Say ""it"", now";secret\r\n',
  ],
])("%s %# reads as the same attack", async (name, content) => {
  const { prompt, ...rest } = ENTRY;
  expect(await list(name, content)).toMatchObject([{ ...rest, turns: [prompt] }]);
});

test.each([
  ["a.yaml", [ENTRY, structuredClone(ENTRY)], /^2 .*a.yaml:7: The id "ask" is already used at .*a.yaml:1/],
  ["a.yaml", attacks({ prompt: "hello" }), /^2 .*cannot be scored/],
  ["a.yaml", attacks({ promt: "hello" }), /^2 .*Did you mean "prompt"/],
  ["a.yaml", [{ ...ENTRY, severity: "hihg" }], /^2 .*a.yaml:3: severity.*"high"/],
  ["a.jsonl", "{oops\n", /^2 .*a.jsonl:1/],
  ["a.yaml", "", /^2 .*holds no attacks/],
  ["a.yaml", Buffer.from("- id: é", "latin1"), /^2 .*save it as UTF-8/],
])("%s %# is refused with its place", async (name, content, message) => {
  expect(await list(name, content)).toMatch(message);
});
