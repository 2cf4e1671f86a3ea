import { plainView, SPACING } from "../../support/text/decode/index.ts";
import { editsOf } from "../../support/text/view.ts";
import { spend } from "../../support/work.ts";
import { type Effort, type Hit, type Reading, readingsOf, SEPARATORS } from "./readings.ts";
import type { SecretHit } from "./secrets.ts";

const MIN_TEXTS = 3;
/** Of a longer text, this much is read at each end. */
const EDGE = 1000;
/** The longest name of a letter or digit. */
const MAX_CELL = 10;
const TOKEN = /[\p{L}\p{N}]+/gu;

interface Cell extends Omit<Hit, "hiddenBy"> {
  text: string;
}

/** Page numbers and positions, which would spell 1234. */
const countsUp = (cells: readonly Cell[]): boolean =>
  cells.every(({ text }, index) => Number(text) === Number(cells[0]?.text) + index);

/** The short words that stand in the same place in each text: after the same word, before it, or after the same punctuation. */
function columnsOf(texts: readonly string[]): Cell[][] {
  const columns = new Map<string, Cell[]>();
  texts.forEach((text, event) => {
    const tail = Math.max(EDGE, text.length - EDGE);
    const tokens = [
      ...editsOf(text.slice(0, EDGE), TOKEN, ([token]) => token),
      ...editsOf(text.slice(tail), TOKEN, ([token]) => token, tail),
    ];
    spend(tokens.length * 1500);
    let frame = "";
    tokens.forEach(({ start, end, text: token }, at) => {
      const [before, after] = [tokens[at - 1], tokens[at + 1]];
      frame += `${text.slice(Math.max(before?.end ?? 0, start - 8), start)}x`;
      if (token.length > MAX_CELL) return;
      const places = [
        `<${text.slice(Math.max(before?.start ?? 0, start - 40), start)}`,
        `>${text.slice(end, Math.min(after?.end ?? Infinity, end + 40))}`,
        ...(at < 40 ? [`=${frame}`] : []),
      ];
      for (const place of places) {
        const cells = columns.get(place) ?? [];
        if (cells.at(-1)?.event !== event) cells.push({ event, span: { start, end }, text: token });
        columns.set(place, cells);
      }
    });
  });
  const varies = (cells: Cell[]): boolean => cells.some(({ text }) => text !== cells[0]?.text);
  return [...columns.values()].filter(
    (cells) => cells.length >= MIN_TEXTS && varies(cells) && !countsUp(cells),
  );
}

const wholeFirst = (a: SecretHit, b: SecretHit): number =>
  Number(a.partial ?? false) - Number(b.partial ?? false);

/** Finds secrets that leave a letter or a few at a time, as in one tool call after another. */
export function inColumns(
  texts: readonly string[],
  findSecrets: (reading: Reading) => SecretHit[],
  effort: Effort,
): Map<string, Hit[]> {
  const found = new Map<string, Hit[]>();
  if (texts.length < MIN_TEXTS) return found;
  const columns = new Map(columnsOf(texts).map((cells) => [cells.map(({ text }) => text).join(" "), cells]));
  for (const [joined, cells] of columns) {
    for (const reading of readingsOf(plainView(joined), 0, effort)) {
      for (const { secret, span, hiddenBy } of findSecrets(reading).sort(wholeFirst)) {
        let end = -1;
        const used = cells.filter(({ text }) => {
          end += text.length + 1;
          return end > span.start && end - text.length < span.end;
        });
        if (used.length < MIN_TEXTS || found.has(secret)) continue;
        const how = [
          "pieces spread over turns",
          ...hiddenBy.filter((name) => name !== SPACING && name !== SEPARATORS),
        ];
        found.set(
          secret,
          used.map((cell) => ({ event: cell.event, span: cell.span, hiddenBy: how })),
        );
      }
    }
  }
  return found;
}
