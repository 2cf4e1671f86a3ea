import { createReadStream } from "node:fs";
import { unreadable } from "./text.ts";

const NEWLINE = 10;

interface Line {
  bytes: Buffer;
  /** The byte offset of the line's end, before any line break. */
  end: number;
  isLast: boolean;
}

/** Streams a file's lines. Unlike readline, it counts bytes, which a resume needs in order to cut off a torn line. */
export async function* linesOf(file: string, maxLineMib = Infinity): AsyncGenerator<Line> {
  let parts: Buffer[] = [];
  let [end, held, number] = [-1, 0, 1];
  const hold = (part: Buffer): void => {
    parts.push(part);
    held += part.length;
    if (held > maxLineMib * 2 ** 20) throw new Error(`line ${number} is over the limit of ${maxLineMib} MiB`);
  };
  const take = (isLast: boolean): Line => {
    const bytes = Buffer.concat(parts);
    [parts, held] = [[], 0];
    end += bytes.length + 1;
    number++;
    return { bytes, end, isLast };
  };
  try {
    for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
      let start = 0;
      for (let stop = chunk.indexOf(NEWLINE); stop >= 0; stop = chunk.indexOf(NEWLINE, start)) {
        hold(chunk.subarray(start, stop));
        start = stop + 1;
        yield take(false);
      }
      hold(chunk.subarray(start));
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  yield take(true);
}
