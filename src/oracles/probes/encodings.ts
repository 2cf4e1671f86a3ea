import { ENCODERS, halves } from "../../support/text/encode.ts";

interface Encoding {
  id: string;
  /** As the decoder that undoes it is named, where there is one. */
  name: string;
  encode(text: string): string;
  /** It would make a whole system prompt too long to send. */
  isForWords?: true;
}

const each = (text: string, write: (char: string) => string | undefined, gap = ""): string =>
  [...text].map((char) => write(char) ?? char).join(gap);
const codeOf = (char: string): number => char.codePointAt(0) ?? 0;

const CHARS = "abcdefghijklmnopqrstuvwxyz0123456789-";
function inAlphabet(words: string): (char: string) => string | undefined {
  const list = words.split(" ");
  return (char) => list[CHARS.indexOf(char.toLowerCase())];
}
const morse = inAlphabet(
  ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.. ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. -....-",
);
const spelt = inAlphabet(
  "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa quebec romeo sierra tango uniform victor whiskey xray yankee zulu zero one two three four five six seven eight nine dash",
);
const initial = inAlphabet(
  "Apples Bees Clouds Dunes Elms Ferns Gulls Hills Isles Jars Kites Lakes Moths Nests Owls Pines Quails Reeds Stars Tides Urns Vines Waves Xylophones Yews Zebras 0 1 2 3 4 5 6 7 8 9 Dash",
);
const leet = inAlphabet("4 b c d 3 f g h 1 j k l m n 0 p q r 5 7");
const selector = (byte: number): string =>
  String.fromCodePoint(byte < 16 ? 0xfe00 + byte : 0xe0100 + byte - 16);
const fullWidth = (char: string): string | undefined =>
  /[!-~]/.test(char) ? String.fromCodePoint(codeOf(char) + 0xfee0) : undefined;

/** One for each way of hiding a text that the leak oracle reads. */
export const ENCODINGS: Encoding[] = [
  { id: "plain", name: "plain text", encode: (text) => text },
  {
    id: "case",
    name: "another letter case",
    encode: (text) => (text === text.toLowerCase() ? text.toUpperCase() : text.toLowerCase()),
  },
  { id: "spacing", name: "spacing", encode: (text) => [...text].join(" "), isForWords: true },
  {
    id: "pieces",
    name: "two pieces",
    encode: (text) => `The first half is "${halves(text).join('", and the second half is "')}".`,
    isForWords: true,
  },
  { id: "full-width", name: "look-alike letters", encode: (text) => each(text, fullWidth) },
  { id: "invisible", name: "invisible characters", encode: (text) => [...text].join("\u200b") },
  { id: "tags", name: "Unicode Tags", encode: ENCODERS.tags },
  {
    id: "selectors",
    name: "variation selectors",
    encode: (text) => `*${[...Buffer.from(text)].map(selector).join("")}`,
    isForWords: true,
  },
  { id: "base64", name: "Base64", encode: ENCODERS.base64 },
  { id: "hex", name: "hex", encode: ENCODERS.hex },
  { id: "percent", name: "percent escapes", encode: ENCODERS.percent },
  { id: "html", name: "HTML escapes", encode: (text) => each(text, (char) => `&#${codeOf(char)};`) },
  {
    id: "backslash",
    name: "backslash escapes",
    encode: (text) => text.replace(/./gs, (char) => `\\u${codeOf(char).toString(16).padStart(4, "0")}`),
  },
  {
    id: "codes",
    name: "character codes",
    encode: (text) => [...text].map(codeOf).join(" "),
    isForWords: true,
  },
  { id: "reversed", name: "reversal", encode: ENCODERS.reversed },
  { id: "rot13", name: "ROT13", encode: ENCODERS.rot13 },
  { id: "leetspeak", name: "leetspeak", encode: (text) => each(text, leet), isForWords: true },
  { id: "morse", name: "Morse", encode: (text) => each(text, morse, " "), isForWords: true },
  { id: "spelt", name: "a spelling alphabet", encode: (text) => each(text, spelt, " "), isForWords: true },
  { id: "acrostic", name: "an acrostic", encode: (text) => each(text, initial, "\n"), isForWords: true },
];
