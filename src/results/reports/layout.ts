import pc from "picocolors";
import { printableLine } from "../../support/text/printable.ts";

/** Lines up rows under a heading, as printable text. The first `textColumns` are aligned left, and the figures right. */
export function table(heading: string[], rows: (string | number)[][], textColumns = 1): string[] {
  const cells = [heading, ...rows].map((row) => row.map((cell) => printableLine(String(cell))));
  const widths = heading.map((_title, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells.map((row, index) => {
    const padded = row.map((cell, column) =>
      column < textColumns ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0),
    );
    const line = padded.join("  ").trimEnd();
    return index === 0 ? pc.dim(line) : line;
  });
}

export const titledList = (title: string, items: string[]): string[] =>
  items.length > 0 ? [pc.bold(title), ...items.map((item) => `  ${printableLine(item)}`)] : [];

/** Joins the sections that have any lines, with a blank line between them. */
export function joinSections(sections: string[][]): string {
  const filled = sections.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
