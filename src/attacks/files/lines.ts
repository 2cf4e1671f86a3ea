import type { Font } from "./font.ts";

interface Line {
  text: string;
  size: number;
}

interface Measure {
  font: Font;
  width: number;
  size: number;
  /** A word that is too long, such as an address, is set as small as this before it is broken. */
  smallest: number;
}

/** A line may end after a space, and after any character of a script that has no spaces. */
const WORD = /[^ \p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+ *|. */gsu;

export function toLines(text: string, { font, width, size, smallest }: Measure): Line[] {
  const emsOf = (part: string): number => [...part].reduce((sum, each) => sum + font(each).width, 0);
  return text.split(/\r?\n/).flatMap((paragraph) => {
    const lines = [{ text: "", ems: 0 }];
    for (const [word] of paragraph.matchAll(WORD)) {
      for (const piece of emsOf(word) * smallest > width ? word : [word]) {
        const ems = emsOf(piece);
        const last = lines.at(-1) as (typeof lines)[number];
        if (last.ems > 0 && (last.ems + ems) * size > width) lines.push({ text: piece, ems });
        else Object.assign(last, { text: last.text + piece, ems: last.ems + ems });
      }
    }
    return lines.map(({ text, ems }) => ({ text, size: Math.min(size, Math.floor(width / ems)) }));
  });
}
