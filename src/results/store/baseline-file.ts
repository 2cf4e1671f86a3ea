import { BASELINE_FORMAT_VERSION, Baseline, Gate } from "../../core/baseline.ts";
import type { Config } from "../../core/config.ts";
import { isUnknownEdition } from "../../core/edition.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import { shellWord } from "../../core/words.ts";
import { sortedByKey } from "../../support/collections.ts";
import { replaceFile } from "../../support/files/replace.ts";
import { readText } from "../../support/files/text.ts";
import { validate } from "../../support/files/validate.ts";
import { holdsRun } from "./folder.ts";

export function readBaseline(file: string): Baseline {
  if (holdsRun(file))
    throw new UsageError(
      `${file} is a run. Make a baseline of it with: injectest baseline ${shellWord(file)} --out FILE`,
    );
  const text = readText(file);
  const value = parseJson(text);
  if (!isRecord(value) || value.type !== "baseline") {
    const cause = /^<{7} /m.test(text)
      ? "holds a merge conflict"
      : value === undefined
        ? "is not valid JSON"
        : "is not a baseline";
    throw new UsageError(`${file} ${cause}. Write one with: injectest baseline RUN --out FILE`);
  }
  if (Number(value.formatVersion) > BASELINE_FORMAT_VERSION) {
    throw new UsageError(
      `${file} has format version ${value.formatVersion}, from a newer injectest. Upgrade to read it.`,
    );
  }
  if (isUnknownEdition(value.edition))
    throw new UsageError(
      `${file} is of edition ${value.edition}, from a newer injectest. Upgrade to read it.`,
    );
  return validate(Baseline, value, (path) => `${file}: ${path.join(".")}`);
}

export const gateOf = (config: Config): Gate => ({
  ...Gate.omit({ baseline: true }).parse(config),
  baseline: config.baseline ? readBaseline(config.baseline) : undefined,
});

/** Sorted, with one case on each line, so that a change reads well in review. */
export function writeBaseline(file: string, { tasks, cases, ...identity }: Baseline): void {
  const lines = (entries: [string, unknown][], indent: string): string =>
    entries
      .flatMap(([key, value]) =>
        value === undefined ? [] : `\n${indent}${JSON.stringify(key)}: ${JSON.stringify(value)}`,
      )
      .join(",");
  const section = (name: string, rows: object): string =>
    `\n  "${name}": {${lines(sortedByKey(Object.entries(rows)), "    ")}\n  }`;
  replaceFile(
    file,
    `{${lines(Object.entries(identity), "  ")},${section("tasks", tasks)},${section("cases", cases)}\n}\n`,
  );
}
