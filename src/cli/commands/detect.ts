import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { toRow } from "../../attacks/corpus/texts.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { valueAt } from "../../core/json.ts";
import { CHANNELS, type Channel } from "../../core/transcript.ts";
import { evaluate } from "../../defenses/detector/evaluate.ts";
import { checkLength, createDetector, type Detector } from "../../defenses/detector/index.ts";
import type { Detection } from "../../defenses/detector/result.ts";
import { renderDetection, renderEvaluation } from "../../results/reports/detection.ts";
import { formatOf } from "../../support/files/extract/format.ts";
import { parseJsonLine } from "../../support/files/rows.ts";
import { readPiped, toText, unreadable } from "../../support/files/text.ts";
import { printable } from "../../support/text/printable.ts";
import { kindOfNamed, readNamed } from "../../workflows/installed/file.ts";
import { isFolder } from "../../workflows/installed/folder.ts";
import type { DocumentFile, FileReading } from "../../workflows/installed/source.ts";
import { detectorSettings } from "../detector-options.ts";
import { EXIT, exitCodeOf } from "../exit.ts";
import { choiceFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";

interface Input {
  /** Identifies this input in its result. */
  label: { file?: string; line?: number; id?: unknown };
  read(): Promise<{ text: string; channel?: Channel } | FileReading>;
}

async function readInput(): Promise<{ text: string } | DocumentFile> {
  const bytes = await readPiped();
  const format = formatOf("", bytes);
  return format ? { kind: "text", label: {}, format, bytes } : { text: toText("standard input", bytes) };
}

async function* batchOf(file: string, isOneOfMany: boolean): AsyncGenerator<Input> {
  let line = 0;
  try {
    for await (const text of createInterface({
      input: file === "-" ? process.stdin : createReadStream(file),
      crlfDelay: Infinity,
    })) {
      const label: Input["label"] = { file: isOneOfMany ? file : undefined, line: ++line };
      if (!text.trim()) continue;
      const read: Input["read"] = async () => {
        const source = parseJsonLine(text.trim(), `${file === "-" ? "stdin" : file}:${label.line}`);
        label.id = valueAt(source.value, ["id"]);
        return toRow(source);
      };
      yield { label, read };
    }
  } catch (error) {
    throw unreadable(file, error);
  }
}

async function* inputsOf(
  { content, jsonl }: Flags,
  files: string[],
  channel?: Channel,
): AsyncGenerator<Input> {
  if (typeof content === "string") {
    if (files.length > 0) throw new UsageError("Give either --content or files, not both.");
    checkLength(content);
    yield { label: {}, read: async () => ({ text: content }) };
    return;
  }
  if (files.length === 0 && process.stdin.isTTY)
    throw new UsageError("Give --content TEXT, name files, or pipe text in.");
  for (const file of files.length > 0 ? files : ["-"]) {
    const isBatch = /\.(jsonl|ndjson)$/i.test(file) && (channel || kindOfNamed(file) === "text");
    if (jsonl || isBatch) yield* batchOf(file, files.length > 1);
    else if (file === "-") yield { label: {}, read: readInput };
    else yield { label: { file }, read: async () => readNamed(file, channel) };
  }
}

export default async function detect(flags: Flags, files: string[]): Promise<number> {
  const asJson = flags.json || !process.stdout.isTTY;
  let code: number = EXIT.pass;
  function fail(error: unknown, label: object = {}): void {
    if (asJson) console.log(JSON.stringify({ ...label, status: "error", message: messageOf(error) }));
    else console.error(`error: ${printable(messageOf(error))}`);
    code = Math.max(code, exitCodeOf(error));
  }

  let detector: Detector | undefined;
  try {
    const channel = choiceFlag("channel", flags.channel, CHANNELS);
    const failOn =
      choiceFlag("--fail-on verdict", flags.failOn, ["suspicious", "certain"]) ??
      (flags.baseline === undefined ? undefined : "suspicious");
    const { enabled, ...options } = detectorSettings(flags);
    if (!enabled) throw new UsageError("The settings have tools.detect_prompt_injection.enabled: false.");
    detector = await createDetector(options);
    if (options.llm && flags.content === undefined && flags.evaluate === undefined)
      detector = await (await import("../../workflows/installed/prose.ts")).proseOnly(detector);
    const checker = { detector, isOffline: !options.classifier && !options.llm };
    const gate = ({ verdict }: Detection): void => {
      if (failOn && (verdict === "certain" || verdict === failOn)) code = Math.max(code, EXIT.fail);
    };

    if (
      ["mcp", "sarif", "baseline", "header"].some((name) => flags[name] !== undefined) ||
      files.some(isFolder)
    ) {
      const { detectInstalled } = await import("../installed.ts");
      await detectInstalled(flags, files, channel, checker, { asJson, fail, gate });
      return code;
    }
    if (flags.evaluate !== undefined) {
      const result = await evaluate(detector, String(flags.evaluate), channel, failOn === "certain");
      console.log(asJson ? JSON.stringify(result) : renderEvaluation(result));
      return code;
    }
    let isEmpty = true;
    for await (const { label, read } of inputsOf(flags, files, channel)) {
      try {
        const content = await read();
        if ("error" in content) throw content.error;
        if ("kind" in content) {
          await (await import("../installed.ts")).checkAndPrint(content, checker, { asJson, fail, gate });
          isEmpty = false;
          continue;
        }
        const { text, channel: own } = content;
        // An empty pipe usually means that the step before failed. An empty row or file is just empty.
        if (text.trim() === "" && Object.keys(label).length === 0) continue;
        const result = await detector.detect(text, own ?? channel);
        console.log(
          asJson
            ? JSON.stringify({ ...label, ...result })
            : renderDetection(result, text, Object.values(label).filter(Boolean).join(":")),
        );
        gate(result);
      } catch (error) {
        fail(error, label);
      }
      isEmpty = false;
    }
    if (isEmpty) throw new UsageError("The input is empty, so nothing was scanned.");
  } catch (error) {
    fail(error);
  } finally {
    await detector?.close();
  }
  return code;
}
