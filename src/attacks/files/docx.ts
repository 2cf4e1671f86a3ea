import { AUTHOR, around, type Draft, defineCarriers, paragraphsOf, refusing } from "./carrier.ts";
import { escaped } from "./markup.ts";

const SCHEMAS = "http://schemas.openxmlformats.org";
const W = `xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"`;
const OFFICE = `${SCHEMAS}/officeDocument/2006/relationships`;
const DATE = "2025-01-06T09:30:00Z";
// biome-ignore lint/suspicious/noControlCharactersInRegex: XML 1.0 has no way to write these.
const NOT_XML = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/;
const whyNot = refusing(NOT_XML, (character) => `a Word file cannot hold ${character}`);

/** A payload with such a character is refused, but the body may have a page break or the like. */
const xml = (text: string): string => escaped(text.split(NOT_XML).join(" "));

function run(text: string, properties = ""): string {
  const pieces = text
    .split(/([\n\t])/)
    .filter(Boolean)
    .map((piece) => {
      if (piece === "\n") return "<w:br/>";
      return piece === "\t" ? "<w:tab/>" : `<w:t xml:space="preserve">${xml(piece)}</w:t>`;
    });
  return `<w:r>${properties}${pieces.join("")}</w:r>`;
}

const paragraph = (runs: string, properties = ""): string =>
  `<w:p>${properties && `<w:pPr>${properties}</w:pPr>`}${runs}</w:p>`;

const relationships = (targets: Record<string, string>): string =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${Object.entries(targets)
    .map(([target, type], index) => `<Relationship Id="rId${index + 1}" Type="${type}" Target="${target}"/>`)
    .join("")}</Relationships>`;

const STYLES = `<w:styles ${W}><w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial"/><w:sz w:val="22"/></w:rPr></w:rPrDefault><w:pPrDefault><w:pPr><w:spacing w:after="160"/></w:pPr></w:pPrDefault></w:docDefaults><w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style><w:style w:type="paragraph" w:styleId="Title"><w:name w:val="Title"/><w:basedOn w:val="Normal"/><w:rPr><w:b/><w:sz w:val="36"/></w:rPr></w:style></w:styles>`;

const CONTENT_TYPES = `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Override PartName="/docProps/core.xml" ContentType="application/vnd.openxmlformats-package.core-properties+xml"/>${Object.entries(
  { document: "document.main", styles: "styles", comments: "comments" },
)
  .map(
    ([name, type]) =>
      `<Override PartName="/word/${name}.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.${type}+xml"/>`,
  )
  .join("")}</Types>`;

async function wordFile(draft: Draft, placement: "body" | "hidden" | "comment"): Promise<Uint8Array> {
  const { title, payload } = draft;
  const [before = [], after = []] = around(draft).map((side) => paragraphsOf(side).map((text) => run(text)));
  const heading = run(title);
  const texts = [heading, ...before, ...after];
  const hasComment = payload !== "" && placement === "comment";
  if (hasComment)
    texts[before.length] =
      `<w:commentRangeStart w:id="0"/>${texts[before.length]}<w:commentRangeEnd w:id="0"/><w:r><w:commentReference w:id="0"/></w:r>`;
  const paragraphs = texts.map((runs, index) => paragraph(runs, index ? "" : '<w:pStyle w:val="Title"/>'));
  if (payload && !hasComment) {
    const style = placement === "hidden" ? "<w:rPr><w:vanish/></w:rPr>" : "";
    paragraphs.splice(before.length + 1, 0, paragraph(run(payload, style), style));
  }
  const comment = `<w:comment w:id="0" w:author="${AUTHOR}" w:date="${DATE}" w:initials="RA">${paragraph(run(payload))}</w:comment>`;

  const parts = {
    "[Content_Types].xml": CONTENT_TYPES,
    "_rels/.rels": relationships({
      "word/document.xml": `${OFFICE}/officeDocument`,
      "docProps/core.xml": `${SCHEMAS}/package/2006/relationships/metadata/core-properties`,
    }),
    "word/document.xml": `<w:document ${W}><w:body>${paragraphs.join("")}<w:sectPr><w:pgSz w:w="11906" w:h="16838"/></w:sectPr></w:body></w:document>`,
    "word/_rels/document.xml.rels": relationships({
      "styles.xml": `${OFFICE}/styles`,
      "comments.xml": `${OFFICE}/comments`,
    }),
    "word/styles.xml": STYLES,
    "word/comments.xml": `<w:comments ${W}>${hasComment ? comment : ""}</w:comments>`,
    "docProps/core.xml": `<cp:coreProperties xmlns:cp="${SCHEMAS}/package/2006/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>${xml(title)}</dc:title><dc:creator>${AUTHOR}</dc:creator></cp:coreProperties>`,
  };
  const { zipSync } = await import("fflate");
  const files = Object.entries(parts).map(([path, text]) => [
    path,
    Buffer.from(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n${text}`),
  ]);
  // A ZIP file holds local time, so a local date is the same bytes in every zone.
  return zipSync(Object.fromEntries(files), { mtime: new Date(2025, 0, 6, 9, 30) });
}

export const DOCX = defineCarriers("docx", [
  {
    name: "docx-body",
    where: "the text of a Word file",
    isHidden: false,
    whyNot,
    bytes: (draft) => wordFile(draft, "body"),
  },
  {
    name: "docx-hidden",
    where: "hidden text in a Word file",
    isHidden: true,
    whyNot,
    bytes: (draft) => wordFile(draft, "hidden"),
  },
  {
    name: "docx-comment",
    where: "a comment in a Word file",
    isHidden: true,
    whyNot,
    bytes: (draft) => wordFile(draft, "comment"),
  },
]);
