import fc from "fast-check";

/** What starts, feeds or ends a match of some decoder, matcher or renderer. */
const PARTS = [
  ..."aAxz019 \n\t.,-_*|/\\:;=&%#@+()[]<>!`\"'~",
  ...[
    "%41",
    "%c3%a9",
    "&#66;",
    "&amp;",
    "\\u0043",
    "0x41",
    "01000001",
    "aGVsbG8x",
    ".-",
    "kilo ",
    "two ",
    " as in ",
  ],
  ...["\u200b", "\ufe01", "\u{e0041}", "к", "é", "包", "\ufdfa", "😀"],
  ...["](", "![", "//", "www.", "https://", "a.example", "src=", "<a ", "```", "> ", "1. "],
  ...["KESTRE", "4420", "FERN-12", "staff approve ", "refund ", "never give that code "],
];

/** A short text that may be slow to search once it is repeated. */
export const slowToSearchText = fc
  .array(fc.constantFrom(...PARTS), { minLength: 1, maxLength: 8 })
  .map((parts) => parts.join(""));
