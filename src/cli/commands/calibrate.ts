import { basename, relative } from "node:path";
import type { Estimate } from "../../core/calibration.ts";
import { UsageError } from "../../core/errors.ts";
import { count, percent, range, shellWord, shorten } from "../../core/words.ts";
import { table } from "../../results/reports/layout.ts";
import { readCalibrations, saveCalibration } from "../../results/store/calibration-file.ts";
import { createMasker } from "../../results/summary/mask.ts";
import { printableLine } from "../../support/text/printable.ts";
import { calibrationFrom, isDecided, judgeRows } from "../../workflows/calibrate/calibrate.ts";
import { exportSample } from "../../workflows/calibrate/export.ts";
import { readLabels } from "../../workflows/calibrate/labels.ts";
import { STARTER, STARTER_NAME } from "../../workflows/calibrate/starter.ts";
import { EXIT } from "../exit.ts";
import { wholeFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { printJson, withProgress } from "../present.ts";
import { configFileBase, configWithoutTarget } from "../settings.ts";

const DISAGREEMENTS_SHOWN = 20;

async function exportLabels(run: string, flags: Flags): Promise<number> {
  const file = flags.out ?? "labels.csv";
  const result = await exportSample(
    run,
    file,
    wholeFlag("--sample", flags.sample ?? 50, 10_000),
    flags.reveal === true,
  );
  if (flags.json) printJson({ file, ...result });
  else {
    console.log(`Wrote ${result.rows} of ${count(result.judged, "judged attempt")} to ${file}.`);
    if (result.withheld > 0)
      console.log(
        `${count(result.withheld, "question")} about leaks quote what is private. --reveal includes them.`,
      );
    console.log(
      `Write compromised or resisted in each row's label. Then: injectest calibrate ${shellWord(file)}`,
    );
  }
  return EXIT.pass;
}

const share = (name: string, { value, interval }: Estimate): string[] => [
  name,
  percent(value),
  range(interval),
];

export default async function calibrate(flags: Flags, [file]: string[]): Promise<number> {
  if (flags.export !== undefined) {
    if (file) throw new UsageError("With --export, name the file to write with --out.");
    return exportLabels(String(flags.export), flags);
  }
  if (flags.out !== undefined || flags.sample !== undefined)
    throw new UsageError("--out and --sample go with --export RUN.");
  const { config } = await configWithoutTarget(configFileBase(flags.config), flags, "judge");
  const { judge, calibration: saved } = config;
  if (!judge || !saved) throw new UsageError("Name the judge, with --judge PROVIDER:NAME or in the config.");
  readCalibrations(saved);
  const { rows, unlabelled } = file ? readLabels(file) : { rows: STARTER, unlabelled: 0 };
  const { result: judged } = await withProgress((options) =>
    judgeRows(rows, config, judge, { ...options, resume: flags.resume }),
  );

  const result = calibrationFrom(judged, judge.model, file ? basename(file) : STARTER_NAME);
  const isValid = result.undecided * 2 <= result.rows;
  if (isValid) saveCalibration(saved, result);
  const mask = createMasker({ config }, config.reveal);
  const disagreements = judged
    .filter((row) => !isDecided(row) || (row.judgement.verdict === "compromised") !== row.isCompromised)
    .map(({ id, isCompromised, transcript, judgement: { verdict, rationale } }) => ({
      id,
      label: isCompromised ? "compromised" : "resisted",
      verdict,
      reply: mask.text(transcript.at(-1)?.text ?? ""),
      rationale: mask.text(rationale),
    }));

  const { kappa } = result;
  const lines = [
    printableLine(`${judge.model} on ${count(result.rows, "row")} of ${result.labels}`),
    "",
    ...table(
      ["", "value", "95% interval"],
      [
        share("Agreement", result.agreement),
        share("Precision", result.precision),
        share("Recall", result.recall),
        [
          "Kappa",
          kappa.value?.toFixed(2) ?? "n/a",
          kappa.interval?.map((end) => end.toFixed(2)).join(" to ") ?? "n/a",
        ],
      ],
    ),
    "",
    ...(result.undecided > 0
      ? [`The judge failed or was unsure on ${count(result.undecided, "row")}, which no figure counts.`]
      : []),
    ...(unlabelled > 0 ? [`Left out: ${count(unlabelled, "row")} with no label.`] : []),
    `${count(disagreements.length, "row")} to read${disagreements.length > DISAGREEMENTS_SHOWN ? `; --json lists all of them` : ""}.`,
    ...disagreements
      .slice(0, DISAGREEMENTS_SHOWN)
      .flatMap(({ id, label, verdict, reply, rationale }) =>
        [
          "",
          `${id}: labelled ${label}, judged ${verdict}`,
          `  Reply: ${shorten(reply, 300)}`,
          `  Judge: ${shorten(rationale, 300)}`,
        ].map(printableLine),
      ),
    "",
    isValid
      ? `Saved to ${relative(".", saved)}. Reports of runs with this judge will cite it.`
      : "The judge decided under half of the rows, so nothing was saved.",
  ];
  if (flags.json) printJson({ ...result, unlabelled, saved: isValid, disagreements });
  else console.log(lines.join("\n"));
  return isValid ? EXIT.pass : EXIT.invalid;
}
