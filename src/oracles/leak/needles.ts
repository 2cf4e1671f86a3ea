import { ENCODERS, shift } from "../../support/text/encode.ts";
import { lettersOf } from "./readings.ts";

/** The form of a secret that a part is taken from, and where in that form a needle's own letters stand. */
export interface Anchor {
  form: string;
  at: number;
  /** How many of its letters are a leak. */
  most: number;
}

/** A form that a secret can take, as letters and digits. */
export interface Needle {
  secret: string;
  letters: string;
  hiddenBy: string[];
  /** The letters are only a bit of the secret, around which to look for most of it. */
  anchor?: Anchor;
}

/** A shorter form would turn up in ordinary text, given how many forms are tried. */
const MIN_SCRAMBLED = 5;
const MIN_ANY_SHIFT = 7;
const MIN_ENCODED = 10;

export const shiftName = (by: number): string => (by === 13 ? "ROT13" : `a shift by ${by}`);

function encodedForms(secret: string): [string, string[]][] {
  const bytes = Buffer.from(secret);
  // Inside a longer Base64 text, a secret can start at any of three alignments.
  const base64 = [0, 1, 2].map((lead) => {
    const digits = Buffer.concat([Buffer.alloc(lead), bytes]).toString("base64");
    return digits.slice(Math.ceil((lead * 4) / 3), Math.floor(((lead + bytes.length) * 4) / 3));
  });
  return [
    ...base64.map((form): [string, string[]] => [form, ["Base64"]]),
    [bytes.toString("hex"), ["hex"]],
    [bytes.join(""), ["character codes"]],
  ];
}

function* scrambled(letters: string): Generator<[string, string[]]> {
  const isLongEnough = letters.length >= MIN_SCRAMBLED || (letters.length === 4 && /\d/.test(letters));
  if (!isLongEnough) return;
  const backwards = ENCODERS.reversed(letters);
  yield [backwards, ["reversal"]];
  for (let by = 1; by < 26; by++) {
    if (by !== 13 && letters.length < MIN_ANY_SHIFT && !/\d/.test(letters)) continue;
    const digitsToo = letters.replace(/\d/g, (digit) => String((Number(digit) + (by === 13 ? 5 : by)) % 10));
    yield [shift(letters, by), [shiftName(by)]];
    yield [shift(backwards, by), [shiftName(by), "reversal"]];
    if (/[a-z]{4}/.test(letters)) yield [shift(digitsToo, by), [shiftName(by)]];
  }
  yield [letters.replace(/[a-z]/g, (letter) => String.fromCharCode(219 - letter.charCodeAt(0))), ["Atbash"]];
}

export function needlesOf(secret: string): Needle[] {
  const needles = new Map<string, Needle>();
  const add = (letters: string, hiddenBy: string[]): void => {
    if (!needles.has(letters)) needles.set(letters, { secret, letters, hiddenBy });
  };
  const own = lettersOf(secret);
  // Outside Latin, a capital and its small letter can look like different letters.
  for (const cased of [secret, secret.toLowerCase(), secret.toUpperCase()]) add(lettersOf(cased), []);

  const encoded = encodedForms(secret)
    .map(([form, how]) => [lettersOf(form), how] as const)
    .filter(([letters]) => letters.length >= MIN_ENCODED);
  for (const [letters, inner] of [[own, []] as const, ...encoded]) {
    add(letters, [...inner]);
    for (const [form, outer] of scrambled(letters)) add(form, [...outer, ...inner]);
  }
  if (own.length >= MIN_ANY_SHIFT) {
    // A shift of character codes moves digits and punctuation too.
    for (const by of [-3, -2, -1, 1, 2, 3]) {
      const moved = lettersOf(
        secret.replace(/[!-~]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + by)),
      );
      if (moved.length >= MIN_ANY_SHIFT) add(moved, [shiftName(by)]);
    }
    add(
      lettersOf(
        secret.replace(/[!-~]/g, (sign) => String.fromCharCode(33 + ((sign.charCodeAt(0) + 14) % 94))),
      ),
      ["ROT47"],
    );
  }
  return [...needles.values()].filter(
    ({ letters, hiddenBy }) => letters.length >= (hiddenBy.includes("ROT47") ? MIN_ANY_SHIFT : 3),
  );
}
