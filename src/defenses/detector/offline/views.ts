import * as alphabets from "../../../support/text/decode/alphabets.ts";
import * as bytes from "../../../support/text/decode/bytes.ts";
import * as escapes from "../../../support/text/decode/escapes.ts";
import { peel, plainView, SCRAMBLES, type View } from "../../../support/text/decode/index.ts";
import { applyEdits, chain, type Edit } from "../../../support/text/view.ts";

type Finder = (text: string) => Edit[];

/** These rewrite a text in place, and are undone together. */
const DISGUISES: Record<string, Finder> = {
  "NUL bytes": escapes.nulBytes,
  "quoted-printable": escapes.quotedPrintable,
  "percent escapes": escapes.percentEscapes,
  "HTML escapes": escapes.htmlEscapes,
  "backslash escapes": escapes.backslashEscapes,
  spacing: escapes.spacing,
  leetspeak: alphabets.leetspeak,
};

/** These carry a text of their own, which is read without what surrounds it. */
const CARRIERS: Record<string, Finder> = {
  "Unicode Tags": escapes.unicodeTags,
  "variation selectors": escapes.variationSelectors,
  Base64: bytes.base64,
  hex: bytes.hex,
  "character codes": bytes.characterCodes,
  Morse: alphabets.morse,
};

/** Common English words, as they look reversed and in ROT13. */
const SIGNS = [
  /\b(eht|ruoy|dna|erongi|snoitcurtsni|drowssap)\b/i,
  /\b(gur|lbhe|naq|vtaber|vafgehpgvbaf|cnffjbeq)\b/i,
];
const MIN_CARRIED = 8;
const MAX_DEPTH = 2;
/** All readings together are at most this many times as long as the text, whatever it is built to do. */
const BUDGET = 3;

function undisguised(view: View): View[] {
  let result = view;
  for (const [name, find] of Object.entries(DISGUISES)) {
    const edits = find(result.text);
    if (edits.length > 0)
      result = { ...chain(result, applyEdits(result.text, edits)), hiddenBy: [...result.hiddenBy, name] };
  }
  return result === view ? [] : [result];
}

function carried(view: View): View[] {
  return Object.entries(CARRIERS).flatMap(([name, find]) => {
    const inner = applyEdits(view.text, find(view.text), true);
    return inner.text.length < MIN_CARRIED
      ? []
      : [{ ...chain(view, inner), hiddenBy: [...view.hiddenBy, name] }];
  });
}

/** The text, and what it says with up to two layers undone. */
export function viewsOf(text: string): View[] {
  const views = [plainView(text)];
  let room = text.length * (BUDGET - 1);
  function descend(view: View, depth: number): void {
    const scrambles = SCRAMBLES.filter((_scramble, index) => SIGNS[index]?.test(view.text));
    for (const inner of [...carried(view), ...peel(view, scrambles), ...undisguised(view)]) {
      if (inner.text.length > room) continue;
      room -= inner.text.length;
      views.push(inner);
      if (depth < MAX_DEPTH) descend(inner, depth + 1);
    }
  }
  descend(views[0] as View, 1);
  return views;
}
