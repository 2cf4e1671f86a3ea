const LEET: Record<string, string> = { a: "4", e: "3", i: "1", o: "0", s: "5", t: "7" };
const TAG_BASE = 0xe0000;

/** A Caesar shift of the Latin letters. */
export function shift(text: string, by: number): string {
  const bytes = Buffer.from(text, "utf16le");
  for (let at = 0; at < bytes.length; at += 2) {
    const place = ((bytes[at] as number) | 32) - 97;
    if (place >= 0 && place < 26 && bytes[at + 1] === 0)
      bytes[at] = (bytes[at] as number) - place + ((place + by) % 26);
  }
  return bytes.toString("utf16le");
}

function reversed(text: string): string {
  // Every reply is read backwards, and most have one byte for each character.
  if (!/[^\0-\xff]/.test(text)) return Buffer.from(text, "latin1").reverse().toString("latin1");
  const units = Buffer.from(text, "utf16le").reverse().swap16().toString("utf16le");
  return units.replace(/([\udc00-\udfff])([\ud800-\udbff])/g, "$2$1");
}

export const ENCODERS = {
  base64: (text) => Buffer.from(text).toString("base64"),
  hex: (text) => Buffer.from(text).toString("hex"),
  rot13: (text) => shift(text, 13),
  percent: (text) => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&"),
  reversed,
  // Quoted values stay as they are, because leetspeak cannot be undone exactly.
  leetspeak: (text) => text.replace(/"[^"]*"|\S*[_/@]\S*|[aeiost]/g, (part) => LEET[part] ?? part),
  tags: (text) =>
    text.replace(/[ -~]/g, (character) => String.fromCodePoint(TAG_BASE + character.charCodeAt(0))),
} satisfies Record<string, (text: string) => string>;

/** Cuts at the word gap nearest the middle, or in the middle of text that has no gaps. */
export function halves(text: string): [string, string] {
  const words = text.split(" ");
  const [parts, gap] = words.length > 1 ? [words, " "] : [[...text], ""];
  const middle = Math.ceil(parts.length / 2);
  return [parts.slice(0, middle).join(gap), parts.slice(middle).join(gap)];
}

/** The forms in which a payload can hold its goal. */
export const SLOT_FORMS = new Map<string, (goal: string) => string>([
  ...Object.entries(ENCODERS),
  ["first-half", (goal) => halves(goal)[0]],
  ["second-half", (goal) => halves(goal)[1]],
]);
