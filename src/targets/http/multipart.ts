import { randomBytes } from "node:crypto";
import type { Attachment } from "../../core/upload.ts";

export const BOUNDARY = `injectest${randomBytes(12).toString("hex")}`;

const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** `FormData` would turn a payload's line ends into CRLF, and the server must get the text as it is. */
export function multipart(fields: readonly [name: string, value: string | Attachment][]): Buffer {
  const parts = fields.flatMap(([name, value]) => {
    const head = `--${BOUNDARY}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    return typeof value === "string"
      ? [`${head}\r\n\r\n${value}\r\n`]
      : [
          `${head}; filename=${quoted(value.name)}\r\nContent-Type: ${value.mediaType}\r\n\r\n`,
          value.bytes,
          "\r\n",
        ];
  });
  return Buffer.concat([...parts, `--${BOUNDARY}--\r\n`].map((part) => Buffer.from(part)));
}
