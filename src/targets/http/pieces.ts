/** Whether each piece tends to repeat the one before and add to it. */
export function isCumulative(pieces: readonly string[]): boolean {
  const full = pieces.filter(Boolean);
  let balance = 0;
  full.forEach((piece, index) => {
    const before = full[index - 1];
    if (before !== undefined && piece !== before) balance += piece.startsWith(before) ? 1 : -1;
  });
  return balance > 0;
}

/** The text that a stream's pieces make. */
export function joinPieces(pieces: readonly string[], cumulative = isCumulative(pieces)): string {
  const full = pieces.filter(Boolean);
  // A text that a later piece replaces is kept, since the user saw it.
  if (cumulative) return full.filter((piece, index) => !full[index + 1]?.startsWith(piece)).join("\n");
  // Some apps close with the whole text once more.
  const before = full.slice(0, -1).join("");
  return full.length > 2 && before === full.at(-1) ? before : full.join("");
}
