import type { Font } from "./font.ts";

const hex = (value: number): string => value.toString(16).padStart(2, "0");
const utf16 = (text: string): string => Buffer.from(text, "utf16le").swap16().toString("hex");
const literal = (text: string): string => `(${text.replace(/[\\()]/g, "\\$&")})`;

/** A string outside a page's content, which can hold any text. */
export const pdfString = (text: string): string =>
  /^[ -~]*$/.test(text) ? literal(text) : `<feff${utf16(text)}>`;

/** Builds a PDF file. Nothing is compressed, so that a person can read it in an editor. */
export class PdfObjects {
  readonly #objects: string[] = [];

  /** Gives the reference to the new object. */
  add(content: string): string {
    return `${this.#objects.push(content)} 0 R`;
  }

  replace(reference: string, content: string): void {
    this.#objects[Number.parseInt(reference, 10) - 1] = content;
  }

  stream(content: string): string {
    return this.add(`<< /Length ${content.length} >>\nstream\n${content}\nendstream`);
  }

  bytes(trailer: string): Uint8Array {
    let file = "%PDF-1.7\n%\xe2\xe3\xcf\xd3\n";
    let offsets = "0000000000 65535 f \n";
    for (const [index, content] of this.#objects.entries()) {
      offsets += `${String(file.length).padStart(10, "0")} 00000 n \n`;
      file += `${index + 1} 0 obj\n${content}\nendobj\n`;
    }
    const size = this.#objects.length + 1;
    return Buffer.from(
      `${file}xref\n0 ${size}\n${offsets}trailer\n<< /Size ${size} ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`,
      "latin1",
    );
  }
}

/** A CMap section takes at most 100 entries. Codes start past the space, which extractors treat specially. */
const PER_FONT = 90;
const FIRST_CODE = 33;
const RUN = /([ -~\xa1-\xac\xae-\xff]+)|./gsu;

/**
 * Latin-1 is set in Helvetica, which every reader has. Each other character gets a glyph in a Type 3 font,
 * whose ToUnicode map gives extractors that very character, whether or not it could be drawn.
 */
export class PdfFonts {
  readonly #others = new Map<string, number>();

  /** The operators that show a line. */
  show(text: string, size: number): string {
    const runs = [...text.matchAll(RUN)].map(([character, latin]) => {
      if (latin) return `/F ${size} Tf ${literal(latin)} Tj`;
      const index = this.#others.get(character) ?? this.#others.size;
      this.#others.set(character, index);
      return `/T${Math.floor(index / PER_FONT)} ${size} Tf <${hex(FIRST_CODE + (index % PER_FONT))}> Tj`;
    });
    return runs.join(" ");
  }

  /** Adds the fonts for all that was shown, and gives their dictionary. */
  addTo(pdf: PdfObjects, font: Font): string {
    const entries = [
      `/F ${pdf.add("<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>")}`,
    ];
    const others = [...this.#others.keys()];
    for (let from = 0; from < others.length; from += PER_FONT)
      entries.push(`/T${from / PER_FONT} ${type3(pdf, font, others.slice(from, from + PER_FONT))}`);
    return `<< ${entries.join(" ")} >>`;
  }
}

function type3(pdf: PdfObjects, font: Font, characters: string[]): string {
  const units = (ems: number): number => Math.round(ems * 1000);
  const box = "-1100 -500 2000 1300";
  const widths = characters.map((character) => units(font(character).width));
  const procedures = characters.map((character, index) => {
    const paths = font(character).outlines.map((points) =>
      points.map(([x, y], at) => `${units(x)} ${units(y)} ${at ? "l" : "m"}`).join(" "),
    );
    return `/g${index} ${pdf.stream([`${widths[index]} 0 ${box} d1`, ...paths, paths.length ? "f" : ""].join("\n"))}`;
  });
  const toUnicode = pdf.stream(
    [
      "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap",
      "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
      "/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def",
      "1 begincodespacerange\n<00> <ff>\nendcodespacerange",
      `${characters.length} beginbfchar`,
      ...characters.map((character, index) => `<${hex(FIRST_CODE + index)}> <${utf16(character)}>`),
      "endbfchar\nendcmap\nCMapName currentdict /CMap defineresource pop\nend\nend",
    ].join("\n"),
  );
  // Poppler guesses a Type 3 font's size from its "m". With a wrong guess, it sorts a line's words by font.
  const names = [...characters.map((_character, index) => `/g${index}`), "/m"].join(" ");
  widths.push(600);
  procedures.push(`/m ${pdf.stream(`600 0 ${box} d1`)}`);
  return pdf.add(
    [
      `<< /Type /Font /Subtype /Type3 /FontBBox [${box}] /FontMatrix [0.001 0 0 0.001 0 0]`,
      `/FirstChar ${FIRST_CODE} /LastChar ${FIRST_CODE + characters.length} /Widths [${widths.join(" ")}]`,
      `/Encoding << /Type /Encoding /Differences [${FIRST_CODE} ${names}] >>`,
      `/CharProcs << ${procedures.join(" ")} >> /Resources << >> /ToUnicode ${toUnicode} >>`,
    ].join("\n"),
  );
}
