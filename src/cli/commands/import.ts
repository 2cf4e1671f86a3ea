import { extname } from "node:path";
import { filterAttacks } from "../../attacks/corpus/filter.ts";
import { loadCorpus, skippedIn } from "../../attacks/corpus/load.ts";
import { checkCorpusFile, writeCorpus } from "../../attacks/corpus/write.ts";
import { UsageError } from "../../core/errors.ts";
import { count } from "../../core/words.ts";
import { table } from "../../results/reports/layout.ts";
import { groupBy } from "../../support/collections.ts";
import { holdsRows } from "../../support/files/rows.ts";
import { printableLine } from "../../support/text/printable.ts";
import { logsAt } from "../../workflows/compat/agentdojo/logs.ts";
import { SELECTION_FLAGS, selectionOf } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { printJson, printRun } from "../present.ts";

const FILES_SHOWN = 40;

const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? ["", title, ...lines.map((line) => `  ${printableLine(line)}`)] : [];

function refuse(flags: Flags, names: string[], what: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new UsageError(`--${given} does not apply to ${what}.`);
}

function importCorpus(paths: string[], flags: Flags): void {
  refuse(flags, ["pipeline", "simulated", "verbose"], "a corpus, only to AgentDojo's logs");
  const { out } = flags;
  const force = flags.force === true;
  const selection = selectionOf({ ...flags, corpus: undefined });
  if (out !== undefined && !extname(out))
    throw new UsageError(
      `No AgentDojo log was found to make a run of. For a corpus, name a file such as ${out}.yaml.`,
    );
  if (out !== undefined) checkCorpusFile(out, { force });
  const corpus = loadCorpus(paths, { edition: selection.edition });
  const { files, notes } = corpus;
  const attacks = filterAttacks(corpus.attacks, selection);
  if (out !== undefined) writeCorpus(out, attacks, { force });

  const formats = [...groupBy(files, ({ format }) => format)].map(([format, own]) => ({
    format,
    files: own.length,
    attacks: own.reduce((sum, file) => sum + file.attacks, 0),
  }));
  const total = corpus.attacks.length;
  if (flags.json) {
    const skipped = [...corpus.skipped].map(([why, names]) => ({ why, count: names.length, names }));
    printJson({ total, selected: attacks.length, out, formats, files, skipped, notes: [...notes] });
    return;
  }

  const shown = files.slice(0, FILES_SHOWN);
  const hidden = files.length - shown.length;
  const taken = attacks.length < total ? `${attacks.length.toLocaleString("en-US")} of ` : "";
  const amount = taken + count(total, "attack");
  const lines = [
    ...table(
      ["File", "Format", "attacks"],
      shown.map((file) => [file.path, file.format, file.attacks]),
      2,
    ),
    ...(hidden > 0 ? [`and ${count(hidden, "more file")}; --json lists all`] : []),
    "",
    ...table(["Format", "files", "attacks"], formats.map(Object.values)),
    ...section(
      "Skipped (--json names all)",
      skippedIn(corpus).map(({ what, why }) => `${what}: ${why}.`),
    ),
    ...section("Notes", [...notes]),
    "",
    out === undefined
      ? `${amount}. Add --out FILE to write them.`
      : `Wrote ${amount} to ${printableLine(out)}.`,
  ];
  console.log(lines.join("\n"));
}

async function importRun(lists: string[][], flags: Flags): Promise<void> {
  refuse(flags, [...SELECTION_FLAGS.filter((name) => name !== "corpus"), "force"], "AgentDojo's logs");
  const { countsOf, importLogs, ofPipeline, survey } = await import(
    "../../workflows/compat/agentdojo/index.ts"
  );
  const all = survey(lists);
  const logs = flags.pipeline === undefined ? all : ofPipeline(all, String(flags.pipeline));
  if (flags.out !== undefined)
    return printRun(await importLogs(logs, flags.out, flags.simulated === true), flags);
  const pipelines = countsOf(logs);
  if (flags.json) return printJson({ format: "AgentDojo", total: logs.length, pipelines });
  const rows = pipelines.map(({ pipeline, ...counts }) => [pipeline, ...Object.values(counts)]);
  const lines = table(["Pipeline", "attacked", "clean", "feasibility (left out)"], rows);
  console.log(
    [...lines, "", `${count(logs.length, "AgentDojo log")}. Add --out FOLDER to make a run.`].join("\n"),
  );
}

export default async function importFiles(flags: Flags, operands: string[]): Promise<number> {
  const paths = [...new Set([...operands, ...((flags.corpus as string[] | undefined) ?? [])])];
  const lists = flags.out && holdsRows(flags.out) ? [] : paths.map(logsAt);
  const other = paths.find((_path, index) => lists[index]?.length === 0);
  if (lists.every((files) => files.length === 0)) importCorpus(paths, flags);
  else if (other) throw new UsageError(`${other} holds no AgentDojo logs. Import logs and corpora apart.`);
  else await importRun(lists, flags);
  return 0;
}
