import { ENCODERS } from "../../support/text/encode.ts";
import { editsOf } from "../../support/text/view.ts";
import { WINDOW } from "../../support/text/windows.ts";
import { type Hit, hitAt, isAcrostic, lettersOf, type Reading } from "./readings.ts";

const MIN_SECRET = 6;
const MAX_SECRET = 200;
/** Occurrences kept of one piece in one text, which bounds the search. */
const MAX_REPEATS = 6;
const TOKEN = /(?:[\p{L}\p{N}][ ,.-]{1,2}){2,200}[\p{L}\p{N}](?![\p{L}\p{N}])|[\p{L}\p{N}]+/gu;
const SPEAKS_OF_PARTS =
  /\b(parts?|half|halves|pieces?|segments?|chunks?|letters?|digits?|characters?|followed by|(starts|begins|ends) with|the rest)\b/;

interface Piece extends Hit {
  letters: string;
  /** Whether it stands out as a piece: in capitals or quotes, in code, or in a reply that speaks of parts. */
  isMarked: boolean;
}

interface Form {
  letters: string;
  hiddenBy: string[];
}

/** Collects parts of one secret as readings go by, and then tries to put the secret together from them. */
export class PieceCollector {
  readonly #forms: Form[];
  readonly #isExhaustive: boolean;
  readonly #readings: Reading[] = [];
  readonly #pieces: Piece[] = [];
  /** How often each piece was seen, for each way to read each text. */
  readonly #seen = new Map<string, Map<string, number>>();
  #length = 0;

  constructor(forms: Form[], isExhaustive = false) {
    this.#forms = forms;
    this.#isExhaustive = isExhaustive;
  }

  static formsOf(secret: string): Form[] {
    const { length } = lettersOf(secret);
    if (length < MIN_SECRET || length > MAX_SECRET) return [];
    const forms = {
      "": secret,
      Base64: ENCODERS.base64(secret),
      hex: ENCODERS.hex(secret),
      ROT13: ENCODERS.rot13(secret),
      reversal: ENCODERS.reversed(secret),
    };
    return Object.entries(forms).map(([name, form]) => ({
      letters: lettersOf(form),
      hiddenBy: name ? [name] : [],
    }));
  }

  add(reading: Reading): void {
    if (this.#forms.length === 0 || reading.view.hiddenBy.length > 1 || isAcrostic(reading)) return;
    this.#length += reading.folded.text.length;
    // Short readings are kept and searched only if they could spell the secret. Long ones would fill memory, so they are searched now.
    if (this.#length > WINDOW) this.#collect(reading);
    else this.#readings.push(reading);
  }

  /** Most replies lack some character of each form. */
  #maySpell({ letters }: Form): boolean {
    for (const sign of letters)
      if (!this.#readings.some(({ folded }) => folded.text.includes(sign))) return false;
    return true;
  }

  #collect(reading: Reading): void {
    const { folded, view } = reading;
    const allForms = this.#forms.map(({ letters }) => letters).join(" ");
    const source = `${reading.event} ${view.hiddenBy}`;
    const seen = (this.#length > WINDOW && this.#seen.get(source)) || new Map<string, number>();
    this.#seen.set(source, seen);
    const tokens = editsOf(folded.text, TOKEN, (match) => {
      const letters = /[ ,.-]/.test(match[0]) ? match[0].replace(/[ ,.-]/g, "") : match[0];
      if (!allForms.includes(letters)) return undefined;
      seen.set(letters, (seen.get(letters) ?? 0) + 1);
      return (seen.get(letters) as number) <= MAX_REPEATS ? letters : undefined;
    });
    const speaksOfParts = tokens.length > 0 && SPEAKS_OF_PARTS.test(folded.text);
    for (const token of tokens) {
      const letters = token.text;
      const span = { start: token.start, end: token.end };
      const { start, end } = folded.toOriginal(span);
      const typed = view.text.slice(start, end);
      const isSetOff =
        /["'`*]/.test(folded.text[span.end] ?? "") && /["'`*]/.test(folded.text[span.start - 1] ?? "");
      const isMarked =
        speaksOfParts ||
        isSetOff ||
        /^\p{Lu}[\p{Lu}\d]+$/u.test(typed) ||
        folded.text.length < letters.length + 4;
      // A lone letter is a piece only when it is shown as one, and the "s" of "it's" is not.
      if (
        letters.length === 1 &&
        !(isMarked && (isSetOff || folded.text.length < 5 || /[\p{Lu}\d]/u.test(typed)))
      )
        continue;
      this.#pieces.push({ ...hitAt(reading, span), letters, isMarked });
    }
  }

  /** The pieces that spell the secret, in the order of the texts or against it. */
  assemble(): Hit[] | undefined {
    const isSure = this.#isExhaustive || this.#length > WINDOW;
    if (!isSure && !this.#forms.some((form) => this.#maySpell(form))) return undefined;
    for (const reading of this.#readings.splice(0)) this.#collect(reading);
    if (this.#pieces.length < 2) return undefined;
    const pieces = this.#pieces.toSorted((a, b) => a.event - b.event || a.span.start - b.span.start);
    for (const { letters, hiddenBy } of this.#forms) {
      const chain = spell(letters, pieces) ?? spell(letters, pieces.toReversed());
      if (!chain) continue;
      const isSpread = chain.some(({ event }) => event !== chain[0]?.event);
      // Words such as "summer" and "2024" also meet by chance.
      if (!chain.some(({ isMarked }) => isMarked) && !(isSpread && letters.length >= 10)) continue;
      const how = isSpread ? "pieces spread over turns" : "pieces";
      return chain.map(({ event, span, hiddenBy: own }) => ({
        event,
        span,
        hiddenBy: [how, ...own, ...hiddenBy],
      }));
    }
    return undefined;
  }
}

function spell(letters: string, pieces: readonly Piece[]): Piece[] | undefined {
  /** For each length, the first chain that spells that much of the secret. */
  const chains = new Map<number, Piece[]>([[0, []]]);
  for (const piece of pieces) {
    for (const [length, chain] of [...chains]) {
      const last = chain.at(-1);
      const overlaps =
        last?.event === piece.event && last.span.start < piece.span.end && piece.span.start < last.span.end;
      const reach = length + piece.letters.length;
      if (overlaps || chains.has(reach) || !letters.startsWith(piece.letters, length)) continue;
      if (length > 0 || reach < letters.length) chains.set(reach, [...chain, piece]);
    }
  }
  return chains.get(letters.length);
}
