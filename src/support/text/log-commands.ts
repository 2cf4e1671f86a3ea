/** The last character of a CI log command's opening: `##vso[`, `##[` or `##teamcity[` anywhere, `::` at a line's start. */
const OPENING = /\[(?<=##[a-z]{0,8}\[)|:(?<=(?:^|\x85)[^\S\n\r]*::)/gim;
const LONGEST_OPENING = "##teamcity".length;

/**
 * Rewrites a stream's pieces so that no CI runner takes hostile text in them for a command.
 * The escapes are JSON's, so JSON keeps its value.
 */
export function createDefuser(): (piece: string) => string {
  let before = "";
  return (piece) => {
    const text = before + piece;
    const { length } = before;
    const line = text.slice(Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1).trimStart();
    before = line.length > LONGEST_OPENING ? `…${line.slice(-LONGEST_OPENING)}` : line;
    return text
      .replace(OPENING, (last, at) => (at < length ? last : last === "[" ? "\\u005b" : "\\u003a"))
      .slice(length);
  };
}
