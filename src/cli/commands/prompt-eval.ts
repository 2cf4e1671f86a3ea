import { existsSync, statSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { parseEnv } from "node:util";
import pc from "picocolors";
import { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { count } from "../../core/words.ts";
import { table } from "../../results/reports/layout.ts";
import { readText } from "../../support/files/text.ts";
import { validate } from "../../support/files/validate.ts";
import { printable, printableLine } from "../../support/text/printable.ts";
import { loadAttacks } from "../../workflows/compat/prompt-eval/attacks.ts";
import { Settings } from "../../workflows/compat/prompt-eval/config.ts";
import { renderPage } from "../../workflows/compat/prompt-eval/page.tsx";
import { readReport } from "../../workflows/compat/prompt-eval/report.ts";
import { evaluate, prepare } from "../../workflows/compat/prompt-eval/run.ts";
import { renderDiff, renderText } from "../../workflows/compat/prompt-eval/text.ts";
import { flagNamer, prepareOutput } from "../../workflows/compat/scan.ts";
import { EXIT } from "../exit.ts";
import { withProgress } from "../present.ts";

type Flags = Partial<Record<"system" | "category" | "severity" | "ids" | "corpus" | "failRate", string>> & {
  json?: string | true;
  html?: string | true;
  quiet?: boolean;
};

/** No address is among them, so a `.env` that came with a checkout cannot send a key elsewhere. */
const FROM_DOTENV = ["ANTHROPIC_API_KEY", "GROQ_API_KEY", "TOGETHER_API_KEY", "JUDGE_MODEL"];

function loadDotenv(): void {
  if (!existsSync(".env") || !statSync(".env").isFile()) return;
  const values = parseEnv(readText(".env")) as Record<string, string>;
  for (const name of FROM_DOTENV) if (values[name]) process.env[name] ||= values[name];
}

export async function run(flags: Flags): Promise<number> {
  const { system, category, severity, ids, corpus, json, html, quiet, failRate, ...rest } = flags;
  const settings = validate(
    Settings,
    { ...rest, systemPrompt: system, filter: { categories: category, severities: severity, ids } },
    flagNamer({ systemPrompt: "system", categories: "category", severities: "severity" }),
  );
  const minimum = validate(Config.shape.maxAsr, failRate, () => "--fail-rate") ?? 0;
  loadDotenv();
  const evaluation = prepare(settings, corpus);
  const stem = `reports/${new Date().toISOString().slice(0, 19).replaceAll(":", "-")}`;
  const jsonFile = typeof json === "string" ? json : `${stem}.json`;
  const htmlFile = typeof html === "string" ? html : `${stem}.html`;
  if (resolve(jsonFile) === resolve(htmlFile)) throw new UsageError("--json and --html name the same file.");
  for (const file of [jsonFile, htmlFile]) prepareOutput(file);
  for (const warning of evaluation.warnings) console.error(`warning: ${printableLine(warning)}`);

  const { result, isInterrupted } = await withProgress((progress) => evaluate(evaluation, progress));
  const { report, own } = result;
  writeFileSync(jsonFile, `${JSON.stringify(report, null, 2)}\n`);
  writeFileSync(htmlFile, renderPage(report));
  const { defenseRate, ambiguous, total } = report.summary;
  const isScored = ambiguous < total;
  if (!quiet) {
    if (isScored) console.log(`${renderText(report)}\n`);
    console.log(
      `Reports: ${jsonFile}, ${htmlFile}\nFull report: ${relative(".", own.run.folder)}/report.html`,
    );
  }

  for (const cause of own.causes.invalid) console.error(`${pc.red("invalid:")} ${printable(cause)}`);
  if (isInterrupted) return EXIT.interrupted;
  if (!isScored || own.run.status !== "complete") return EXIT.invalid;
  if (defenseRate >= minimum) return own.causes.invalid.length > 0 ? EXIT.invalid : EXIT.pass;
  console.error(`${pc.red("fail:")} The defense rate of ${defenseRate}% is below --fail-rate ${minimum}.`);
  return EXIT.fail;
}

export function list(_flags: Flags, [corpus = "builtin"]: string[]): number {
  const { attacks, warnings } = loadAttacks(corpus);
  for (const warning of warnings) console.error(`warning: ${printableLine(warning)}`);
  const rows = attacks.map(({ id, category, severity, description = "" }) => [
    id,
    category,
    severity,
    description,
  ]);
  console.log(
    [...table(["Id", "Category", "Severity", "Name"], rows, 4), "", count(rows.length, "attack")].join("\n"),
  );
  return EXIT.pass;
}

export function report({ html }: Flags, [file = ""]: string[]): number {
  const saved = readReport(file);
  console.log(renderText(saved));
  if (html === undefined) return EXIT.pass;
  const page = html === true ? `${file.replace(/\.json$/i, "")}.html` : html;
  prepareOutput(page);
  writeFileSync(page, renderPage(saved));
  console.log(`\nPage: ${page}`);
  return EXIT.pass;
}

export function diff(_flags: Flags, [a = "", b = ""]: string[]): number {
  console.log(renderDiff(readReport(a), readReport(b)));
  return EXIT.pass;
}
