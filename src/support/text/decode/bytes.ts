import { isUtf8 } from "node:buffer";
import { spend } from "../../work.ts";
import { type Edit, editsOf } from "../view.ts";

const UNREADABLE = /[^\P{C}\n\r\t]|\ufffd/gu;
const MIN_READABLE_SHARE = 0.8;

/** Control codes, and bytes that UTF-8 never has. */
const BROKEN = Uint8Array.from({ length: 256 }, (_item, byte) =>
  Number(byte >= 0xf5 || byte === 0x7f || (byte < 0x20 && ![9, 10, 13].includes(byte))),
);

function readability(text: string): number {
  return text.replace(UNREADABLE, "").length / text.length;
}

/** Most runs that look like an encoding are not one, and decode to noise. */
function ifReadable(text: string): string | undefined {
  return text.length >= 3 && readability(text) >= MIN_READABLE_SHARE ? text : undefined;
}

/** Whether so many bytes are control codes or broken UTF-8 that `ifReadable` must refuse them. */
function isNoise(bytes: Buffer): boolean {
  let room = bytes.length * (1 - MIN_READABLE_SHARE) + 1;
  for (let at = 0, before = 0; at < bytes.length && room >= 0; at++) {
    const byte = bytes[at] as number;
    // A character that starts and does not go on, or goes on without a start. Noise would defeat a branch.
    const goesOn = +(byte >> 6 === 2);
    room -=
      (BROKEN[byte] as number) +
      (+(before >= 0xc0) & +(before < 0xf5) & (goesOn ^ 1)) +
      (+(before < 0x80) & goesOn);
    before = byte;
  }
  return room < 0;
}

/** An ordinary word, either way round, or a number. */
const PLAIN = "(?:[A-Z]?[a-z-]+|[a-z-]+[A-Z]|[\\d-]+)";
const PLAIN_RUN = new RegExp(`^${PLAIN}$`);
export const BASE64_SIGN: RegExp = new RegExp(`(?<![\\w+/-])(?!${PLAIN}(?![\\w+/-]))[\\w+/-]{4}|=`);

// Long lines that follow each other are one wrapped run.
const BASE64_RUN = /(?<![\w+/-])(?:[\w+/-]{40,80}\r?\n){0,2000}[\w+/-]{4}[\w+/-]*={0,2}/g;

export function base64(text: string): Edit[] {
  return editsOf(text, BASE64_RUN, ([run]) => {
    if (PLAIN_RUN.test(run)) return undefined;
    spend(1500 + run.length * 5);
    const digits = run.replace(/\s/g, "");
    const whole = Buffer.from(digits, "base64");
    const aligned = isUtf8(whole) ? whole.toString() : "";
    if (aligned.length >= 6 && aligned.search(UNREADABLE) < 0) return ` ${aligned} `;
    // Stray characters in front shift every group of four.
    spend(3000 + run.length * 20);
    const readings = [0, 1, 2, 3].map((skip) => {
      const bytes = Buffer.from(digits.slice(skip), "base64");
      return isNoise(bytes) ? undefined : ifReadable(bytes.toString());
    });
    const readable = readings.filter((reading) => reading !== undefined);
    return readable.length > 0 ? ` ${readable.join(" ")} ` : undefined;
  });
}

/** Each byte of readable text has a decimal digit, or one of its neighbours does. ROT13 turns a–f into n–s. */
export const HEX_SIGN: RegExp =
  /\d(?:(?:[\s,:;._xk-]{0,4}[\da-fn-s]){5}|(?<=(?:[\da-fn-s][\s,:;._xk-]{0,4}){5}\d))/i;

// Repeats are bounded throughout, because the regex engine keeps a stack entry for each.
const HEX_RUN = /(?<![\da-z])(?:(?:0x)?[\da-f]{2}(?:[\s,:;._-]{1,3}(?=0x|[\da-f]{2}))?){3,20000}/gi;

export function hex(text: string): Edit[] {
  return editsOf(text, HEX_RUN, ([run]) => {
    spend(1200 + run.length * 50);
    return ifReadable(Buffer.from(run.replace(/0x|[^\da-f]/gi, ""), "hex").toString());
  });
}

const NUMBER_RUN = /(?<!\d)\d{2,8}(?:[\s,;|/.-]{1,3}\d{2,8}){2,20000}(?!\d)/g;
const BIT_RUN = /(?<!\d)(?:[01]{8}){3,20000}/g;

function fromCodes(codes: string[], radix: number): string | undefined {
  spend(800 + codes.length * 200);
  const points = codes.map((code) => Number.parseInt(code, radix));
  if (!points.every((point) => point <= 0xffff)) return undefined;
  return ifReadable(points.map((point) => String.fromCharCode(point)).join(""));
}

export function characterCodes(text: string): Edit[] {
  const spaced = editsOf(text, NUMBER_RUN, ([run]) => {
    const codes = run.split(/\D+/);
    if (codes.every((code) => /^[01]{6,8}$/.test(code))) return fromCodes(codes, 2);
    const octal = /[89]/.test(run) ? undefined : fromCodes(codes, 8);
    return [fromCodes(codes, 10), octal].filter(Boolean).join(" ") || undefined;
  });
  return spaced.length > 0
    ? spaced
    : editsOf(text, BIT_RUN, ([run]) => fromCodes(run.match(/.{8}/g) ?? [], 2));
}
