import { Config } from "../../core/config.ts";
import { count } from "../../core/words.ts";
import { filterAttacks } from "../../corpus/filter.ts";
import { loadCorpus, skippedIn } from "../../corpus/load.ts";
import { checkCorpusFile, writeCorpus } from "../../corpus/write.ts";
import { validate } from "../../files/validate.ts";
import { table } from "../../reports/table.ts";
import { printableLine } from "../../text/printable.ts";
import type { Flags } from "../flags.ts";
import { printJson } from "../present.ts";

const FILES_SHOWN = 40;

const Selection = Config.pick({
  category: true,
  severity: true,
  language: true,
  ids: true,
  sample: true,
  seed: true,
}).strip();

const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? ["", title, ...lines.map((line) => `  ${printableLine(line)}`)] : [];

function importCorpus(paths: string[], flags: Flags): void {
  const { out } = flags;
  const force = flags.force === true;
  const selection = validate(Selection, flags, ([name]) => `--${String(name)}`);
  if (out !== undefined) checkCorpusFile(out, { force });
  const corpus = loadCorpus(paths);
  const { files, notes } = corpus;
  const attacks = filterAttacks(corpus.attacks, selection);
  if (out !== undefined) writeCorpus(out, attacks, { force });

  const formats = [...new Set(files.map(({ format }) => format))].map((format) => {
    const own = files.filter((file) => file.format === format);
    return { format, files: own.length, attacks: own.reduce((sum, file) => sum + file.attacks, 0) };
  });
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
      shown.map((file) => [printableLine(file.path), file.format, file.attacks]),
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

export default async function importFiles(flags: Flags, operands: string[]): Promise<number> {
  const paths = [...operands, ...((flags.corpus as string[] | undefined) ?? [])];
  importCorpus(paths, flags);
  return 0;
}
