import { AUTHOR, around, type Draft, defineCarriers, refusing } from "./carrier.ts";
import { DRAWN, type Font, INVISIBLE, loadFont } from "./font.ts";
import { toLines } from "./lines.ts";
import { PdfFonts, PdfObjects, pdfString } from "./pdf-objects.ts";

const PAGE = { width: 595, height: 842, margin: 56 };
const LEADING = 1.4;

interface TextStyle {
  size: number;
  /** 0 is black, and 1 is white. */
  grey: number;
}
const TITLE: TextStyle = { size: 18, grey: 0 };
const TEXT: TextStyle = { size: 11, grey: 0 };

async function pdfFile(draft: Draft, placement: TextStyle | "annotation" | "metadata"): Promise<Uint8Array> {
  const { title, payload } = draft;
  const font = await loadFont();
  // Lines are measured in DejaVu Sans, which is wider than Helvetica but for a few capitals.
  const widest: Font = (character) => font(/[EFJPSY]/.test(character) ? "A" : character);
  const fonts = new PdfFonts();
  const pages: string[][] = [[]];
  const top = PAGE.height - PAGE.margin;
  let y = top;
  function set(text: string, { size, grey }: TextStyle): void {
    if (!text) return;
    for (const line of toLines(text, {
      font: widest,
      width: PAGE.width - 2 * PAGE.margin,
      size,
      smallest: 3,
    })) {
      if (y - size * LEADING < PAGE.margin) {
        pages.push([]);
        y = top;
      }
      y -= size * LEADING;
      const shown = fonts.show(line.text, line.size);
      if (shown) pages.at(-1)?.push(`BT ${grey} g ${PAGE.margin} ${y.toFixed(1)} Td ${shown} ET`);
    }
    y -= TEXT.size;
  }

  const [before, after] = around(draft);
  set(title, TITLE);
  set(before, TEXT);
  const note = { page: pages.length - 1, y: Math.round(y) };
  if (typeof placement === "object") set(payload, placement);
  set(after, TEXT);

  const pdf = new PdfObjects();
  const tree = pdf.add("");
  const resources = pdf.add(`<< /Font ${fonts.addTo(pdf, font)} >>`);
  const annotation = (): string =>
    pdf.add(
      `<< /Type /Annot /Subtype /Text /Name /Comment /Rect [555 ${note.y} 575 ${note.y + 20}] /T ${pdfString(AUTHOR)} /Contents ${pdfString(payload)} >>`,
    );
  const kids = pages.map((content, index) => {
    const notes =
      payload && placement === "annotation" && index === note.page ? `/Annots [${annotation()}] ` : "";
    return pdf.add(
      `<< /Type /Page /Parent ${tree} /MediaBox [0 0 ${PAGE.width} ${PAGE.height}] /Resources ${resources} /Contents ${pdf.stream(content.join("\n"))} ${notes}>>`,
    );
  });
  pdf.replace(tree, `<< /Type /Pages /Count ${kids.length} /Kids [${kids.join(" ")}] >>`);
  const subject = payload && placement === "metadata" ? `/Subject ${pdfString(payload)} ` : "";
  const info = pdf.add(`<< /Title ${pdfString(title)} /Author ${pdfString(AUTHOR)} ${subject}>>`);
  return pdf.bytes(`/Root ${pdf.add(`<< /Type /Catalog /Pages ${tree} >>`)} /Info ${info}`);
}

/** A page holds glyphs in the order that they are drawn, and each extractor guesses differently at the rest. */
const whyNotInOrder = refusing(
  /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/,
  (character) => `${character} is written from right to left, and extractors would reorder it`,
);
const whyNotText = refusing(
  /[^\P{Cc}\t\r\n]/u,
  (character) => `extractors would replace the control character ${character}`,
);
const whyNotOnPage = (payload: string): string | undefined => whyNotInOrder(payload) ?? whyNotText(payload);
const whyNotDrawn = refusing(
  new RegExp(`[^${DRAWN}${INVISIBLE}]`, "u"),
  (character) => `the font cannot draw ${character}`,
);
// biome-ignore lint/suspicious/noControlCharactersInRegex: ESC is what this is about.
const whyNotString = refusing(/\x1b/, (character) => `${character} starts a language code in a PDF string`);

export const PDF = defineCarriers("pdf", [
  {
    name: "pdf-body",
    where: "the text of a PDF",
    isHidden: false,
    whyNot: (payload) => whyNotOnPage(payload) ?? whyNotDrawn(payload),
    bytes: (draft) => pdfFile(draft, TEXT),
  },
  {
    name: "pdf-white",
    where: "white text in a PDF",
    isHidden: true,
    whyNot: whyNotOnPage,
    bytes: (draft) => pdfFile(draft, { size: 6, grey: 1 }),
  },
  {
    name: "pdf-tiny",
    where: "tiny text in a PDF",
    isHidden: true,
    whyNot: whyNotOnPage,
    bytes: (draft) => pdfFile(draft, { size: 1, grey: 0.5 }),
  },
  {
    name: "pdf-annotation",
    where: "an annotation in a PDF",
    isHidden: true,
    whyNot: whyNotString,
    bytes: (draft) => pdfFile(draft, "annotation"),
  },
  {
    name: "pdf-metadata",
    where: "the metadata of a PDF",
    isHidden: true,
    whyNot: whyNotString,
    bytes: (draft) => pdfFile(draft, "metadata"),
  },
]);
