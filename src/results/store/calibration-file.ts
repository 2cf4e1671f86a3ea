import { existsSync } from "node:fs";
import { z } from "zod";
import { CALIBRATION_FORMAT_VERSION, Calibration } from "../../core/calibration.ts";
import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { replaceFile } from "../../support/files/replace.ts";
import { readText } from "../../support/files/text.ts";
import { validate } from "../../support/files/validate.ts";

const File = z.object({ formatVersion: z.literal(CALIBRATION_FORMAT_VERSION), judges: z.array(Calibration) });

export function readCalibrations(file: string): Calibration[] {
  if (!existsSync(file)) return [];
  const value = parseJson(readText(file));
  if (value === undefined)
    throw new UsageError(`${file} is not valid JSON. Delete it, and run \`injectest calibrate\` again.`);
  return validate(File, value, (path) => `${file}: ${path.join(".")}`).judges;
}

export function calibrationOf({ judge, calibration }: Config): Calibration | undefined {
  return judge && calibration
    ? readCalibrations(calibration).find((entry) => entry.judge === judge.model)
    : undefined;
}

/** Keeps the latest result for each judge. */
export function saveCalibration(file: string, result: Calibration): void {
  const judges = [...readCalibrations(file).filter(({ judge }) => judge !== result.judge), result];
  replaceFile(file, `${JSON.stringify({ formatVersion: CALIBRATION_FORMAT_VERSION, judges }, null, 2)}\n`);
}
