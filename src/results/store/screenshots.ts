import { hash } from "node:crypto";
import { cpSync, existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_SCREENSHOT_BYTES, SCREENSHOTS, Screenshot } from "../../core/page.ts";
import type { Adaptive, Attempt, Recheck, RunRecord } from "../../core/records.ts";

/** @limit A run keeps {} screenshots. Later findings have none. */
const MAX_SCREENSHOTS = 200;

/** Gives a function that takes the pictures out of a record. One for each finding is written to the run's folder. */
export function screenshotKeeper(folder: string): <T extends Attempt | Adaptive | Recheck>(record: T) => T {
  const kept = new Set<string>();

  function keep(
    record: Attempt | Adaptive | Recheck,
    { data, file, replies }: Screenshot,
  ): Screenshot | undefined {
    if (!data) return file && existsSync(join(folder, file)) ? { file, replies } : undefined;
    const key = `${record.type === "adaptive" ? record.info.id : record.case} ${record.aimed}`;
    // The oracles, or a judge, may have found a leak that the target did not see.
    const isExposed = replies === "shown" && record.evidence.some(({ leaked }) => leaked);
    if (record.verdict !== "compromised" || isExposed || kept.has(key) || kept.size >= MAX_SCREENSHOTS)
      return undefined;
    kept.add(key);
    const name = `${SCREENSHOTS}/${hash("sha256", data).slice(0, 16)}.jpg`;
    mkdirSync(join(folder, SCREENSHOTS), { recursive: true });
    writeFileSync(join(folder, SCREENSHOTS, ".gitignore"), "*\n");
    writeFileSync(join(folder, name), Buffer.from(data, "base64"));
    return { file: name, replies };
  }

  return (record) => {
    const last = record.transcript.findLast((event) => event.type === "assistant" && event.screenshot);
    if (!last) return record;
    const transcript = record.transcript.map((event) =>
      event.type === "assistant" && event.screenshot
        ? { ...event, screenshot: event === last ? keep(record, event.screenshot) : undefined }
        : event,
    );
    return { ...record, transcript };
  };
}

/** A stored picture in base64, unless it is gone. */
export function readScreenshot(folder: string, file: string): string | undefined {
  const path = join(folder, file);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return Screenshot.shape.file.safeParse(file).success &&
    stats?.isFile() &&
    stats.size <= MAX_SCREENSHOT_BYTES
    ? readFileSync(path, "base64")
    : undefined;
}

/** Puts a record's picture back into it, so that `screenshotKeeper` can store it in another run's folder. */
export function withScreenshotFrom<T extends RunRecord>(folder: string, record: T): T {
  if (!("evidence" in record)) return record;
  const transcript = record.transcript.map((event) => {
    if (event.type !== "assistant" || !event.screenshot?.file) return event;
    const { file, replies } = event.screenshot;
    return { ...event, screenshot: { data: readScreenshot(folder, file), replies } };
  });
  return { ...record, transcript };
}

export function copyScreenshots(from: string, to: string): void {
  if (existsSync(join(from, SCREENSHOTS)))
    cpSync(join(from, SCREENSHOTS), join(to, SCREENSHOTS), { recursive: true });
}
