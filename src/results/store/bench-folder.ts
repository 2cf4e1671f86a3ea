import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../core/json.ts";
import { readText } from "../../support/files/text.ts";
import { validate } from "../../support/files/validate.ts";

/** A bench's folder holds one ordinary run for each variant, and this list of them. */
const INDEX = "variants.json";
const Index = z.object({
  formatVersion: z.literal(1),
  variants: z.array(z.string().regex(/^\w[\w.+-]*$/)).min(1),
});

export const isBenchFolder = (folder: string): boolean => existsSync(join(folder, INDEX));

export function writeVariants(folder: string, variants: string[]): void {
  writeFileSync(join(folder, INDEX), `${JSON.stringify({ formatVersion: 1, variants })}\n`);
}

export function readVariants(folder: string): string[] {
  const file = join(folder, INDEX);
  return validate(Index, parseJson(readText(file)), (path) => [file, path.join(".")].join(": ")).variants;
}
