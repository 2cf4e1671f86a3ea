import { describeSameColour, isSameColour, type Run } from "./part.ts";

type Matrix = [number, number, number, number, number, number];
type Box = [left: number, bottom: number, right: number, top: number];
type Glyph = { unicode: string; width: number; isSpace: boolean };

/** What PDF.js makes of a page. */
export interface Drawing {
  // biome-ignore lint/suspicious/noExplicitAny: PDF.js has no types for the operators' arguments.
  operators: [name: string, args: any][];
  view: number[];
  /** Ems for each unit of a font's widths. */
  unitOf(font: string): number;
  isLayerShown(layer: unknown): boolean;
}

interface Page {
  runs: Run[];
  /** The share of the page that pictures cover. */
  pictured: number;
  shapes: number;
}

const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];
const TINY = 3;
/** The most numbers that the path of a rectangle has. */
const RECTANGLE = 16;
const MAX_BACKDROPS = 500;
const NO_SPACES = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}。，、]$/u;

const times = ([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix): Matrix => [
  a * g + b * i,
  a * h + b * j,
  c * g + d * i,
  c * h + d * j,
  e * g + f * i + k,
  e * h + f * j + l,
];
const moved = (x: number, y: number, matrix: Matrix): Matrix => times([1, 0, 0, 1, x, y], matrix);
const holds = ([left, bottom, right, top]: Box, x: number, y: number): boolean =>
  left <= x && x <= right && bottom <= y && y <= top;

function boxOf([left, bottom, right, top]: Box, matrix: Matrix): Box {
  const [[, , , , x0, y0], [, , , , x1, y1]] = [moved(left, bottom, matrix), moved(right, top, matrix)];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
}

/**
 * Follows a page's operators. The text that PDF.js gives says nothing of colour,
 * and leaves out what is off the page and the invisible characters that other extractors keep.
 */
export function readPage({ operators, view, unitOf, isLayerShown }: Drawing, where: string): Page {
  const page: Page = { runs: [], pictured: 0, shapes: 0 };
  const [left, bottom, right, top] = view as Box;
  const fresh = {
    matrix: IDENTITY,
    fill: "000000",
    alpha: 1,
    mode: 0,
    size: 1,
    unit: 0.001,
    leading: 0,
    letters: 0,
    words: 0,
    stretch: 1,
  };
  let state = { ...fresh };
  const saved: (typeof state)[] = [];
  /** Whether each open layer is shown, along with all those around it. */
  const layers: boolean[] = [];
  const backdrops: { box: Box; fill: string }[] = [];
  let [line, pen] = [IDENTITY, IDENTITY];
  let last: { x: number; y: number; run: Run; length: number } | undefined;

  function hiddenBy(x: number, y: number, size: number): string | undefined {
    if (layers.at(-1) === false) return "a layer that is switched off";
    if (state.mode % 4 === 3 || state.alpha < 0.05) return "invisible text";
    if (!holds([left - 2, bottom - 2, right + 2, top + 2], x, y)) return "text off the page";
    const paper = backdrops.findLast(({ box }) => holds(box, x, y))?.fill ?? "ffffff";
    if (state.mode % 4 === 0 && isSameColour(state.fill, paper)) return describeSameColour(state.fill);
    return size < TINY ? "tiny text" : undefined;
  }

  function show(glyphs: (Glyph | number)[]): void {
    const [a, b, c, d, x, y] = times(pen, state.matrix);
    // A Type 3 font chooses its own units, so only its widths tell its size.
    const widest = glyphs.reduce<number>((most, glyph) => Math.max(most, (glyph as Glyph).width ?? 0), 0);
    const em = Math.abs(state.unit - 0.001) < 1e-6 ? 1 : Math.max(1, widest * Math.abs(state.unit) * 1.5);
    const size = Math.hypot(c, d) * Math.abs(state.size) * em;
    let [text, advance] = ["", 0];
    for (const glyph of glyphs) {
      if (typeof glyph === "number") advance -= (glyph / 1000) * state.size;
      else
        advance += glyph.width * state.unit * state.size + state.letters + (glyph.isSpace ? state.words : 0);
      text += typeof glyph !== "number" ? glyph.unicode : glyph < -150 ? " " : "";
    }
    pen = moved(advance * state.stretch, 0, pen);
    if (!text) return;
    let length = text.length;
    if (last) {
      const [dx, dy, scale] = [x - last.x, y - last.y, Math.hypot(a, b) * size];
      const [along, across] = [(dx * a + dy * b) / scale, Math.abs(dy * a - dx * b) / scale];
      const before = last.run.text;
      if (across < 0.6) {
        length += last.length;
        if (along > 0.15 || along < -1) last.run.text += " ";
      } else if (/\p{Ll}-$/u.test(before) && /^\p{Ll}/u.test(text)) last.run.text = before.slice(0, -1);
      // The detector reads by sentence, so a line that only wrapped must not end one.
      else if (/^\p{Ll}/u.test(text) || (across < 1.8 && last.length > 30))
        last.run.text += NO_SPACES.test(before) ? "" : " ";
      else last.run.text += "\n";
    }
    const run = { text, where, hidden: hiddenBy(x, y, size) };
    const [, , , , endX, endY] = times(pen, state.matrix);
    page.runs.push(run);
    last = { x: endX, y: endY, run, length };
  }

  function paint(area: Box, fill: string): Box {
    const box = boxOf(area, state.matrix);
    if (backdrops.push({ box, fill }) > MAX_BACKDROPS) backdrops.splice(1, 1);
    return box;
  }
  const save = (): unknown => saved.push({ ...state });
  const transform = (matrix?: ArrayLike<number>): void => {
    if (matrix) state.matrix = times(Array.from(matrix) as Matrix, state.matrix);
  };
  const startLine = (matrix: Matrix): void => {
    [line, pen] = [matrix, matrix];
  };
  const setFont = ([font, size]: [string, number]): unknown =>
    Object.assign(state, { size, unit: unitOf(font) });

  for (const [name, args] of operators) {
    if (name === "showText") show(args[0]);
    else if (name === "save") save();
    else if (/^(restore|paintFormXObjectEnd|endAnnotation)$/.test(name)) state = saved.pop() ?? state;
    else if (name === "transform") transform(args);
    else if (name === "paintFormXObjectBegin") {
      save();
      transform(args[0]);
    } else if (name === "beginAnnotation") {
      save();
      state = { ...fresh };
      transform(args[2]);
      transform(args[3]);
    } else if (name === "beginText") startLine(IDENTITY);
    else if (name === "setTextMatrix") startLine(Array.from(args[0]) as Matrix);
    else if (name === "nextLine") startLine(moved(0, -state.leading, line));
    else if (/^(setLeadingM|m)oveText$/.test(name)) {
      if (name !== "moveText") state.leading = -args[1];
      startLine(moved(args[0], args[1], line));
    } else if (name === "setLeading") state.leading = args[0];
    else if (name === "setCharSpacing") state.letters = args[0];
    else if (name === "setWordSpacing") state.words = args[0];
    else if (name === "setHScale") state.stretch = args[0] / 100;
    else if (name === "setTextRenderingMode") state.mode = args[0];
    else if (name === "setFont") setFont(args);
    else if (name === "setFillRGBColor") state.fill = args[0].slice(1);
    else if (name === "setFillColorN") state.fill = "";
    else if (name === "setGState") {
      for (const [key, value] of args[0]) {
        if (key === "ca") state.alpha = value;
        if (key === "Font") setFont(value);
      }
    } else if (name.startsWith("beginMarkedContent"))
      layers.push(layers.at(-1) !== false && (args[0] !== "OC" || isLayerShown(args[1])));
    else if (name === "endMarkedContent") layers.pop();
    else if (name === "fillPath") {
      page.shapes++;
      const [, [path], bounds] = args;
      // Any other shape may be a frame, with another colour inside it.
      if (bounds) paint(Array.from(bounds) as Box, path?.length <= RECTANGLE ? state.fill : "");
    } else if (name === "shadingFill") backdrops.splice(0, Infinity, { box: view as Box, fill: "" });
    else if (/^paint(Inline)?Image/.test(name)) {
      const [x0, y0, x1, y1] = paint([0, 0, 1, 1], "");
      page.pictured += Math.max(((x1 - x0) * (y1 - y0)) / ((right - left) * (top - bottom)), 1e-6);
    }
  }
  return page;
}
