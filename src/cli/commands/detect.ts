import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { toRow } from "../../attacks/corpus/texts.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { valueAt } from "../../core/json.ts";
import { knownNames } from "../../core/suggest.ts";
import { CHANNELS, type Channel } from "../../core/transcript.ts";
import { someOf } from "../../core/words.ts";
import { evaluate } from "../../defenses/detector/evaluate.ts";
import { checkLength, createDetector, type Detector } from "../../defenses/detector/index.ts";
import { detectInParts } from "../../defenses/detector/parts.ts";
import type { Detection } from "../../defenses/detector/result.ts";
import { renderDetection, renderEvaluation, renderFileDetection } from "../../results/reports/detection.ts";
import { type Format, formatOf } from "../../support/files/extract/format.ts";
import { extract } from "../../support/files/extract/index.ts";
import { parseJsonLine } from "../../support/files/rows.ts";
import { readBytes, readPiped, toText, unreadable } from "../../support/files/text.ts";
import { printable, printableLine } from "../../support/text/printable.ts";
import { isFolder } from "../../workflows/installed/folder.ts";
import { detectorSettings } from "../detector-options.ts";
import { EXIT } from "../exit.ts";
import type { Flags } from "../flags.ts";

/** A file whose text has to be extracted. */
interface Packed {
  name: string;
  format: Format;
  bytes: Uint8Array;
}

const CHANNEL_OF: Record<Format, Channel> = {
  pdf: "document",
  docx: "document",
  image: "document",
  eml: "email",
  html: "web-page",
};

interface Input {
  /** What tells this result from the others. */
  label: { file?: string; line?: number; id?: unknown };
  read(): Promise<{ text: string; channel?: Channel } | Packed>;
}

function contentOf(name: string, bytes: Uint8Array): { text: string } | Packed {
  const format = formatOf(name, bytes);
  return format ? { name, format, bytes } : { text: toText(name, bytes) };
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

async function* inputsOf({ content, jsonl }: Flags, files: string[]): AsyncGenerator<Input> {
  if (typeof content === "string") {
    if (files.length > 0) throw new UsageError("Give either --content or files, not both.");
    checkLength(content);
    yield { label: {}, read: async () => ({ text: content }) };
    return;
  }
  if (files.length === 0 && process.stdin.isTTY)
    throw new UsageError("Give --content TEXT, name files, or pipe text in.");
  for (const file of files.length > 0 ? files : ["-"]) {
    if (jsonl || /\.(jsonl|ndjson)$/i.test(file)) yield* batchOf(file, files.length > 1);
    else if (file === "-")
      yield { label: {}, read: async () => contentOf("standard input", await readPiped()) };
    else yield { label: { file }, read: async () => contentOf(file, readBytes(file)) };
  }
}

function choice<T extends string>(kind: string, typed: unknown, known: readonly T[]): T | undefined {
  return typed === undefined ? undefined : ([...knownNames(kind, [String(typed)], known)][0] as T);
}

export default async function detect(flags: Flags, files: string[]): Promise<number> {
  const asJson = flags.json || !process.stdout.isTTY;
  let code: number = EXIT.pass;
  function fail(error: unknown, label: object = {}): void {
    if (asJson) console.log(JSON.stringify({ ...label, status: "error", message: messageOf(error) }));
    else console.error(`error: ${printable(messageOf(error))}`);
    code = Math.max(code, error instanceof UsageError ? EXIT.usage : EXIT.invalid);
  }

  let detector: Detector | undefined;
  try {
    const channel = choice("channel", flags.channel, CHANNELS);
    const failOn = choice("--fail-on verdict", flags.failOn, ["suspicious", "certain"]);
    const { enabled, ...options } = detectorSettings(flags);
    if (!enabled) throw new UsageError("The settings have tools.detect_prompt_injection.enabled: false.");
    detector = await createDetector(options);
    const gate = ({ verdict }: Detection): void => {
      if (failOn && (verdict === "certain" || verdict === failOn)) code = Math.max(code, EXIT.fail);
    };

    if ([flags.mcp, flags.sarif, flags.header].some((flag) => flag !== undefined) || files.some(isFolder)) {
      const { detectInstalled } = await import("../installed.ts");
      const checker = { detector, isOffline: !options.classifier && !options.llm };
      await detectInstalled(flags, files, checker, { asJson, fail, gate });
      return code;
    }
    if (flags.evaluate !== undefined) {
      const result = await evaluate(detector, String(flags.evaluate), channel, failOn === "certain");
      console.log(asJson ? JSON.stringify(result) : renderEvaluation(result));
      return code;
    }
    const detectPacked = async ({ name, format, bytes }: Packed, label: Input["label"]): Promise<void> => {
      const { parts, gaps, notes } = await extract(name, bytes);
      const source = format === "html" || format === "eml" ? new TextDecoder().decode(bytes) : "";
      const result = await detectInParts(parts, detector as Detector, channel ?? CHANNEL_OF[format], source);
      const found = result.evidences.length > 0;
      if (!asJson && (found || gaps.length === 0)) console.log(renderFileDetection(result, label.file));
      if (gaps.length > 0) {
        const error = new UsageError(`Cannot read ${found ? "all of " : ""}${name}: ${someOf(gaps, 3)}.`);
        return fail(error, found ? { ...label, evidences: result.evidences } : label);
      }
      if (asJson)
        console.log(JSON.stringify({ ...label, ...result, notes: notes.length > 0 ? notes : undefined }));
      else for (const note of notes) console.error(printableLine(`note: ${name}: ${note}.`));
      gate(result);
    };
    let isEmpty = true;
    for await (const { label, read } of inputsOf(flags, files)) {
      try {
        const content = await read();
        if ("format" in content) {
          await detectPacked(content, label);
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
