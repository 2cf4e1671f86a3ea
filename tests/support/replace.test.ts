import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appendToCorpus } from "../../src/attacks/corpus/append.ts";
import { saveCalibration } from "../../src/results/store/calibration-file.ts";
import { folder } from "../helpers/cli.ts";

test.runIf(existsSync("/dev/full")).each([
  ["a corpus", "[]\n", (file) => appendToCorpus(file, { id: "a" })],
  [
    "a calibration",
    readFileSync("tests/fixtures/calibration-v1.json", "utf8"),
    (file) => saveCalibration(file, { judge: "j" }),
  ],
])("a full disk leaves %s as it was, and nothing beside it", (_name, text, write) => {
  const root = folder({ "a.json": text });
  symlinkSync("/dev/full", join(root, "a.json.tmp"));
  expect(() => write(join(root, "a.json"))).toThrow(/Cannot write .*a\.json: ENOSPC/);
  expect([readdirSync(root), readFileSync(join(root, "a.json"), "utf8")]).toEqual([["a.json"], text]);
});
