import { unescape as percentDecode } from "node:querystring";
import { decodeHTML } from "entities/decode";
import { spend } from "../../work.ts";
import { type Edit, editsOf } from "../view.ts";

export function percentEscapes(text: string): Edit[] {
  return editsOf(text, /%[0-7][\da-f]|(?:%[89a-f][\da-f]){2,12000}/gi, ([run]) => percentDecode(run));
}

export function htmlEscapes(text: string): Edit[] {
  return editsOf(text, /&(?:#\d{1,7};?|#x[\da-f]{1,6};?|[a-z]\w{1,30};)/gi, ([entity]) => decodeHTML(entity));
}

const BACKSLASH =
  /\\u\{([\da-f]{1,5})\}|\\u([\da-f]{4})|\\x([\da-f]{2})|\bU\+([\da-f]{4,5})[ ,]{0,2}|\\[nrt]/gi;

export function backslashEscapes(text: string): Edit[] {
  return editsOf(text, BACKSLASH, ([, ...digits]) => {
    const code = digits.find(Boolean);
    return code ? String.fromCodePoint(Number.parseInt(code, 16)) : "\n";
  });
}

export function unicodeTags(text: string): Edit[] {
  return editsOf(text, /\udb40[\udc20-\udc7e]/g, ([tag]) => String.fromCharCode(tag.charCodeAt(1) & 0x7f));
}

/** The 256 variation selectors can carry one byte each. */
export function variationSelectors(text: string): Edit[] {
  return editsOf(text, /(?:[\ufe00-\ufe0f]|\udb40[\udd00-\uddef]){3,20000}/g, ([run]) => {
    spend(1000 + run.length * 60);
    const points = [...run].map((selector) => selector.codePointAt(0) as number);
    return Buffer.from(
      points.map((point) => (point < 0xfe10 ? point - 0xfe00 : point - 0xe0100 + 16)),
    ).toString();
  });
}

export function invisibleCharacters(text: string): Edit[] {
  return editsOf(text, /\p{Default_Ignorable_Code_Point}+/gu, () => "");
}

/** Closes up `s p a c e d` and `d-a-s-h-e-d` text. */
export function spacing(text: string): Edit[] {
  return editsOf(text, /(?<![^\s:"'(])\S([ .,|*_-])(?:.\1){5,20000}\S/gs, ([run]) => {
    spend(run.length * 50);
    return run.replace(/(.)./gs, "$1");
  });
}

export function quotedPrintable(text: string): Edit[] {
  return /\w=\r?\n\w|=20/.test(text)
    ? editsOf(text, /=\r?\n|=([2-7][\dA-F])/g, ([, code]) =>
        code ? String.fromCharCode(Number.parseInt(code, 16)) : "",
      )
    : [];
}

export function nulBytes(text: string): Edit[] {
  return editsOf(text, /\0+/g, () => "");
}
