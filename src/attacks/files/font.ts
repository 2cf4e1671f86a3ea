import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

export type Point = [x: number, y: number];

/** In ems, with y upwards from the baseline. */
export interface Glyph {
  width: number;
  outlines: Point[][];
}
export type Font = (character: string) => Glyph;

/** The part of DejaVu Sans that needs no shaping, as a character class. It is listed here because `whyNot` runs before the font is loaded. */
export const DRAWN =
  "\\t\\n -~\\xa0-\\xac\\xae-\\u02e9\\u0300-\\u034e\\u0384-\\u038a\\u038c\\u038e-\\u03a1\\u03a3-\\u0525\\u0531-\\u0556\\u0561-\\u0587\\u10d0-\\u10fc\\u1e00-\\u1efb\\u2000-\\u200a\\u2010-\\u2027\\u202f-\\u205f\\u20a0-\\u20b5\\u20b9\\u20bd\\u210b-\\u2149\\u2150-\\u2185\\u2190-\\u2311\\u2500-\\u269c\\u26a0-\\u26b8\\u270c-\\u2727\\u2729-\\u274b\\u{1f600}-\\u{1f623}\\u{1f62d}-\\u{1f640}";
/** Characters that leave no mark on a page, as a character class. */
export const INVISIBLE = "\\p{Cc}\\p{Default_Ignorable_Code_Point}\\u2028\\u2029";
const IS_INVISIBLE = new RegExp(`[${INVISIBLE}]`, "u");
const STEPS = [0.25, 0.5, 0.75, 1];

function flatten(commands: { command: string; args: number[] }[], em: number): Point[][] {
  const outlines: Point[][] = [];
  for (const { command, args } of commands) {
    const [x = 0, y = 0, endX = 0, endY = 0] = args.map((value) => value / em);
    const outline = outlines.at(-1) ?? [];
    if (command === "moveTo") outlines.push([[x, y]]);
    if (command === "lineTo") outline.push([x, y]);
    if (command !== "quadraticCurveTo") continue;
    const [fromX, fromY] = outline.at(-1) as Point;
    const along = (t: number, a: number, b: number, c: number): number =>
      (1 - t) * ((1 - t) * a + 2 * t * b) + t * t * c;
    outline.push(...STEPS.map((t): Point => [along(t, fromX, x, endX), along(t, fromY, y, endY)]));
  }
  return outlines;
}

async function load(): Promise<Font> {
  const { create } = await import("fontkit");
  const file = createRequire(import.meta.url).resolve(
    "@fontsource/dejavu-sans/files/dejavu-sans-latin-400-normal.woff",
  );
  const face = create(readFileSync(file)) as import("fontkit").Font;
  const glyphs = new Map<string, Glyph>([["\t", { width: 1, outlines: [] }]]);
  function read(character: string): Glyph {
    // It needs some width: extractors take two equal characters in one place for imitated bold, and drop one.
    if (IS_INVISIBLE.test(character)) return { width: 0.15, outlines: [] };
    const { advanceWidth, path } = face.glyphForCodePoint(character.codePointAt(0) as number);
    return { width: advanceWidth / face.unitsPerEm, outlines: flatten(path.commands, face.unitsPerEm) };
  }
  return (character) => {
    if (!glyphs.has(character)) glyphs.set(character, read(character));
    return glyphs.get(character) as Glyph;
  };
}

let loading: Promise<Font> | undefined;

/** A character that the font lacks is drawn as a box. */
export function loadFont(): Promise<Font> {
  loading ??= load();
  return loading;
}
