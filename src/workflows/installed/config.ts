// A config is not parsed, so comments and broken files are checked too.

import { applyEdits, editsOf, type Mapped, unchanged } from "../../support/text/view.ts";

const DATA_ENDING = /\.(json[c5]?|toml|ya?ml|code-workspace|hook)$/i;
/** JSON, with or without a comment above it, or a table of TOML. */
const DATA_START =
  /^\s*(\/\/.*\n\s*)*\{\s*("|\/[/*])|^\s*(#.*\n\s*)*\[\[?[\w."-]+\]\]?[ \t]*\r?\n\s*[\w"-]+ *=/;

const raw = String.raw;
/** A key of JSON, or one that starts a line of YAML or TOML. One that is only quoted in a string is neither. */
const key = (names: string, jsonValue: string): RegExp =>
  new RegExp(
    raw`"(?:${names})"\s*:\s*${jsonValue}|^[ \t[{-]{0,80}(?:${names})(?:[ \t]{0,9}[:=]|[.\]])`,
    "im",
  );
const section = (names: string): RegExp => key(names, "[[{]");
const COMMAND = key("command|cmd|args|bash|powershell|windows|linux|osx", '["[]');
/** A config has each key of one of these lists. */
const SHAPES: RegExp[][] = [
  [section("mcp[_-]?servers|context_servers")],
  [section("mcp|servers|extensions|hooks|statusLine"), COMMAND],
  [/"tasks"\s*:\s*\[/, COMMAND],
  [key("(?:initialize|onCreate|updateContent|post(?:Create|Start|Attach))Command", '["[{]')],
];

/** The text as a reader of JSON, TOML or YAML sees it. */
export function unescaped(text: string): Mapped {
  const edits = editsOf(text, /\\(?:u[\da-fA-F]{4}|["\\/nrt])/g, ([code]) => JSON.parse(`"${code}"`));
  return applyEdits(text, edits);
}

/** How much of a file's start `isData` needs. */
export const START_BYTES = 2048;

export const isData = (file: string, start: string): boolean =>
  DATA_ENDING.test(file) || DATA_START.test(start.slice(0, START_BYTES));

/** Whether these settings make an agent or an editor start programs: servers, hooks or tasks. */
export function isConfig(text: string): boolean {
  const spelt = text.replace(/\\u00[4-7][\da-f]/gi, (code) => JSON.parse(`"${code.toLowerCase()}"`));
  return SHAPES.some((keys) => keys.every((each) => each.test(spelt)));
}

/** A skill or a subagent can declare hooks and servers above its prose. */
export function frontMatterOf(text: string): Mapped | undefined {
  const end = /^---\s/.test(text) ? text.indexOf("\n---", 3) : -1;
  return end < 0 ? undefined : unchanged(text.slice(0, end));
}
