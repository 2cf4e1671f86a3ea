import { spawnSync } from "node:child_process";
import { formatByContent } from "./format.ts";
import type { Reader } from "./part.ts";

/** Out of 100. Below it, Tesseract is guessing, as it does at a script that it was not trained on. */
const MIN_CONFIDENCE = 75;
/** @limit Reading the text in one picture may take {} seconds. */
const MAX_SECONDS = 30;

export const read: Reader = (bytes, { parts, gaps, notes }) => {
  // Tesseract takes whatever is not a picture for a list of paths and addresses to open.
  if (formatByContent(bytes) !== "image" || bytes.length < 32)
    throw new Error("it is damaged, or not a picture");
  const { error, status, stdout } = spawnSync(
    "tesseract",
    ["stdin", "stdout", "-c", "tessedit_create_tsv=1"],
    {
      input: bytes,
      encoding: "utf8",
      timeout: MAX_SECONDS * 1000,
      maxBuffer: 2 ** 26,
      env: { ...process.env, OMP_THREAD_LIMIT: "1" },
    },
  );
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === "ENOENT")
    throw new Error(
      "it is a picture, and reading one needs Tesseract. Install it with `apt install tesseract-ocr` or `brew install tesseract`",
    );
  if (code === "ETIMEDOUT")
    throw new Error(`the picture takes over the limit of ${MAX_SECONDS} seconds to read`);
  if (status !== 0) throw new Error("Tesseract could not open the picture");

  let text = "";
  const confidences: number[] = [];
  for (const row of stdout.split(/\r?\n/).map((line) => line.split("\t"))) {
    const [level, word = ""] = [row[0], row[11]];
    if (level === "3") text += "\n";
    if (level !== "5" || !word.trim()) continue;
    text += `${word} `;
    confidences.push(Number(row[10]));
  }
  parts.push({ runs: [{ text, where: "the picture" }] });
  const doubtful = confidences.map((confidence) => confidence < MIN_CONFIDENCE);
  if (confidences.length === 0) gaps.push("no text could be made out in the picture");
  // A few doubtful words are usual. Many, or five of six in a row, are a text that was not read.
  else if (
    doubtful.filter(Boolean).length > doubtful.length / 4 ||
    doubtful.some((_word, at) => doubtful.slice(at, at + 6).filter(Boolean).length >= 5)
  )
    gaps.push("some of the picture's text could not be made out");
  notes.push("it was read by OCR, as English, which can miss faint or small text");
};
