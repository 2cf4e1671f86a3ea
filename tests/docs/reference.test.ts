// That the generated reference is current, and that the written manual stays short.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const MAX_WORDS = 18_000;

test("docs/reference/ is current, and each entry has a description", { timeout: 300_000 }, () => {
  const { status, stderr } = spawnSync(
    process.execPath,
    ["scripts/run-ts.js", "scripts/reference/index.ts", "--check"],
    { encoding: "utf8" },
  );
  expect(status, stderr).toBe(0);
});

/** Code and the cells of tables count. A table's rules and pipes do not. */
const wordsIn = (text) =>
  text
    .replace(/^\s*\|[ :|-]+\|\s*$/gm, "")
    .split(/\s+/)
    .filter((word) => word !== "" && word !== "|").length;

test("words are counted without a table's rules and pipes", () => {
  expect(wordsIn("| a b | c |\n| --- | -: |\n|     | `d` |\n\n```sh\ne f\n```\n")).toBe(8);
});

test("the README and docs/*.md hold at most 18,000 words", () => {
  const pages = readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`);
  const counts = ["README.md", ...pages].map((page) => [wordsIn(readFileSync(page, "utf8")), page]);
  const total = counts.reduce((sum, [words]) => sum + words, 0);
  const lines = [...counts, [total, "in all"]].map(([words, page]) => `${String(words).padStart(6)} ${page}`);
  console.log(lines.join("\n"));
  expect(total, "Cut topics, or move facts into descriptions and doc comments").toBeLessThanOrEqual(
    MAX_WORDS,
  );
});
