import { readdirSync, readFileSync } from "node:fs";
import ts from "typescript";
import { blocks, described, list } from "./markdown.ts";
import { commentOf, parse } from "./source.ts";

/** A limit stands under the first heading that matches its file, from `src/`. */
const HEADINGS: [string, RegExp][] = [
  ["Configs, corpora and other files", /^(support\/files\/(?!extract)|attacks|plan|core\/attack)/],
  ["Requests and replies", /^(support\/net|targets\/(http|response)|core\/json|models\/local)/],
  ["The gateway and the MCP proxy", /^(targets\/(gateway|tracker|mcp|breach|actions)|models\/wires)/],
  ["MCP servers and workspaces", /^targets\/(server|workspace|observers|tripwires)/],
  ["Chat pages", /^(targets\/browser|core\/page)/],
  ["Scoring", /^(oracles|run\/verdict)/],
  ["The detector", /^(defenses|workflows\/installed)/],
  ["Documents that `detect` reads", /^support\/files\/extract\//],
  ["Reports", /^results/],
  ["Runs and other commands", /^/],
];

function inWords(name: string, value: number): string {
  if (name.endsWith("_SHARE")) return `${value * 100}%`;
  const units = name.endsWith("_BYTES")
    ? { MiB: 2 ** 20, KiB: 2 ** 10, kB: 1000, bytes: 1 }
    : name.endsWith("_MS")
      ? { minutes: value > 120_000 ? 60_000 : Infinity, [value === 1000 ? "second" : "seconds"]: 1000, ms: 1 }
      : { "": 1 };
  const [unit, size] = Object.entries(units).find(([, size]) => value % size === 0) ?? ["", 1];
  return `${(value / size).toLocaleString("en-US")} ${unit}`.trim();
}

function limitsIn(file: string): string[] {
  return parse(file).statements.flatMap((statement) => {
    const sentence = commentOf(statement, "limit");
    if (sentence === undefined) return [];
    const [constant] = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
    const arithmetic = constant?.initializer?.getText() ?? "";
    if (!constant || !/^[\d_.e *+/]+$/.test(arithmetic) || !sentence.includes("{}"))
      throw new Error(`${file}: @limit needs {} in its text, and a constant of plain arithmetic:${sentence}`);
    const value = inWords(constant.name.getText(), new Function(`return ${arithmetic}`)());
    return described(sentence.replaceAll("{}", value), file);
  });
}

export function limitsPage(): string {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => /\.tsx?$/.test(file) && readFileSync(`src/${file}`, "utf8").includes("@limit"))
    .sort();
  const sections = HEADINGS.map(([heading]) => {
    const own = files.filter((file) => HEADINGS.find(([, paths]) => paths.test(file))?.[0] === heading);
    return own.length > 0 && blocks(`## ${heading}`, list(own.flatMap((file) => limitsIn(`src/${file}`))));
  });
  return blocks(
    "# Limits",
    "These limits on size, nesting, rate and time are fixed. Those that you can set, such as `timeout`, `rpm` and `concurrency`, are among the [config keys](config.md#top-level). An attempt that passes a limit is still searched for evidence as far as possible, so it can be `compromised`. [Exit 2](reasons.md#exit-codes) means that the input is refused, and exit 3 that the run is invalid.",
    ...sections,
  );
}
