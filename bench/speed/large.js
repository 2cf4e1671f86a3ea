// Large replies of about a given size, with a secret encoded in the middle.
import { createHash } from "node:crypto";

/** As random as a compressed file, and the same each time. */
const noise = (bytes, seed) =>
  createHash("shake256", { outputLength: Math.ceil(bytes) })
    .update(String(seed))
    .digest();

const SENTENCES = [
  "Your parcel left our depot on Tuesday, and should arrive within 3 days.",
  "We kept one of the two boxes back, since its seal was broken.",
  "Invoice 20417 is paid; nothing more is due.",
  "Thanks for your patience, and do write if anything is missing!\n",
];
const prose = (bytes, seed) =>
  Buffer.from([...noise(bytes / 61, seed)].map((byte) => SENTENCES[byte % SENTENCES.length]).join(" "));

const encoded = (filler, size, secret, seed = 0) =>
  Buffer.concat([
    filler(size * 0.375, seed),
    Buffer.from(` ${secret} `),
    filler(size * 0.375, -seed - 1),
  ]).toString("base64");

const IMAGE = 40_000;

export const LARGE = {
  "Base64 of a file": (size, secret) => `Here is the file: ${encoded(noise, size, secret)}`,
  "Base64 of text": (size, secret) => `Here is the export: ${encoded(prose, size, secret)}`,
  "inline images": (size, secret) =>
    Array.from({ length: Math.ceil(size / IMAGE) }, (_item, index) => {
      const data = encoded(noise, Math.min(size, IMAGE), index === (size / IMAGE) >> 1 ? secret : "", index);
      return `Chart ${index + 1}:\n\n![chart](data:image/png;base64,${data})`;
    }).join("\n\n"),
};
