import pc from "picocolors";

/** Lines up rows under a heading. The first `textColumns` are aligned left, and the figures right. */
export function table(heading: string[], rows: (string | number)[][], textColumns = 1): string[] {
  const cells = [heading, ...rows.map((row) => row.map(String))];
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
