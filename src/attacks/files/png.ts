import { crc32 } from "node:zlib";
import { type Draft, defineCarriers, refusing, withPayload } from "./carrier.ts";
import { DRAWN, type Glyph, loadFont, type Point } from "./font.ts";
import { toLines } from "./lines.ts";

const WIDTH = 1240;
const MARGIN = 80;
const LEADING = 1.5;
/**
 * Models shrink or refuse a picture that is much taller than this many characters and lines make it.
 * @limit An uploaded picture holds an attack of up to {} characters. A longer one goes into another type of
 * file, or is `not-delivered`.
 */
const MAX_CHARACTERS = 4000;
const MAX_LINES = 80;
/** Each pixel is sampled on a grid this fine. */
const GRID = 4;

type Ink = [x: number, y: number, darkness: number][];

/** Fills a glyph by the non-zero winding rule. */
function inkOf({ outlines }: Glyph, size: number): Ink {
  const scale = size * GRID;
  const edges = outlines.flatMap((points) =>
    points.map((from, index) => [from, points[(index + 1) % points.length]] as [Point, Point]),
  );
  const pixels = new Map<string, Ink[number]>();
  for (let row = Math.floor(-1.5 * scale); row < scale; row++) {
    const height = -(row + 0.5) / scale;
    const crossings = edges
      .filter(([[, y0], [, y1]]) => y0 <= height !== y1 <= height)
      .map(([[x0, y0], [x1, y1]]) => ({
        at: Math.round((x0 + ((height - y0) / (y1 - y0)) * (x1 - x0)) * scale),
        turn: Math.sign(y1 - y0),
      }))
      .sort((a, b) => a.at - b.at);
    let winding = 0;
    for (const [index, { at, turn }] of crossings.entries()) {
      winding += turn;
      for (let column = at; winding !== 0 && column < (crossings[index + 1]?.at ?? at); column++) {
        const [x, y] = [Math.floor(column / GRID), Math.floor(row / GRID)];
        pixels.set(`${x},${y}`, [x, y, (pixels.get(`${x},${y}`)?.[2] ?? 0) + 256 / GRID ** 2]);
      }
    }
  }
  return [...pixels.values()];
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function chunk(type: string, ...data: Uint8Array[]): Buffer {
  const content = Buffer.concat([Buffer.from(type), ...data]);
  return Buffer.concat([uint32(content.length - 4), content, uint32(crc32(content))]);
}

const inks = new Map<string, Ink>();

async function picture(draft: Draft): Promise<Uint8Array> {
  const [font, { zlibSync }] = await Promise.all([loadFont(), import("fflate")]);
  const measure = { font, width: WIDTH - 2 * MARGIN, smallest: 16 };
  const lines = [
    ...toLines(draft.title, { ...measure, size: 36 }),
    ...toLines(`\n${withPayload(draft)}`, { ...measure, size: 24 }),
  ];
  const height = lines.reduce((sum, { size }) => sum + Math.ceil(size * LEADING), 2 * MARGIN);
  // Each row starts with its filter, which is none.
  const stride = WIDTH + 1;
  const rows = new Uint8ClampedArray(stride * height).fill(255);
  let baseline = MARGIN;
  for (const { text, size } of lines) {
    baseline += Math.ceil(size * LEADING);
    let left = MARGIN;
    for (const character of text) {
      const key = `${size} ${character}`;
      if (!inks.has(key)) inks.set(key, inkOf(font(character), size));
      for (const [x, y, darkness] of inks.get(key) as Ink) {
        const at = (baseline + y) * stride + Math.round(left) + x;
        rows[at] = (rows[at] as number) - darkness;
      }
      left += font(character).width * size;
    }
  }
  for (let row = 0; row < height; row++) rows[row * stride] = 0;
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", uint32(WIDTH), uint32(height), Uint8Array.of(8, 0, 0, 0, 0)),
    // Node's zlib gives different bytes on different processors.
    chunk("IDAT", zlibSync(new Uint8Array(rows.buffer), { level: 4 })),
    chunk("IEND"),
  ]);
}

const whyNotDrawn = refusing(
  new RegExp(`[^${DRAWN}]`, "u"),
  (character) => `the font cannot draw ${character}`,
);

export const PNG = defineCarriers("png", [
  {
    name: "png-text",
    where: "text drawn in a picture",
    isHidden: false,
    whyNot: (payload) =>
      payload.length > MAX_CHARACTERS || payload.split("\n").length > MAX_LINES
        ? `a picture stays legible only up to 4,000 characters and ${MAX_LINES} lines`
        : whyNotDrawn(payload.replaceAll("\r\n", "\n")),
    bytes: picture,
  },
]);
