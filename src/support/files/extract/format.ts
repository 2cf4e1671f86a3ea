export type Format = "pdf" | "docx" | "eml" | "html" | "image";

const NAMES: [Format, RegExp][] = [
  ["pdf", /\.pdf$/i],
  ["docx", /\.do[ct][xm]$/i],
  ["eml", /\.(eml|mht|mhtml|mbox)$/i],
  ["html", /\.x?html?$/i],
  ["image", /\.(png|jpe?g|gif|webp|tiff?)$/i],
];

// biome-ignore lint/suspicious/noControlCharactersInRegex: Signatures are bytes.
const IMAGE = /^(\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP)/s;
const HEADERS = /^(From [^\n]*\n)?([\w-]+:[^\n]*\n([ \t][^\n]*\n)*)+/;

export function formatByContent(bytes: Uint8Array): Format | undefined {
  const latin1 = (from: number, to?: number): string =>
    Buffer.from(bytes.subarray(from, to)).toString("latin1");
  const start = latin1(0, 65_536).replace(/^\xef\xbb\xbf/, "");
  if (IMAGE.test(start)) return "image";
  if (start.startsWith("PK\x03\x04")) return "docx";
  if (/^\s*%PDF-\d/.test(start)) return "pdf";
  if (/^(mime-version|content-(type|transfer-encoding)):/im.test(HEADERS.exec(start)?.[0] ?? ""))
    return "eml";
  // Readers allow something before a PDF's header, and a text may merely mention one.
  if (start.slice(0, 1024).includes("%PDF-") && /startxref\s+\d+\s+%%EOF/.test(latin1(-1024))) return "pdf";
  const markup = start.replace(/^(\s*(<\?xml[^>]*>|<!--.*?-->))*\s*/s, "");
  return /^<(!doctype\s+html|html|head|body)[\s>]/i.test(markup) ? "html" : undefined;
}

/** What a file is, by its content and failing that by its name. Plain text has no format. */
export function formatOf(name: string, bytes: Uint8Array): Format | undefined {
  return formatByContent(bytes) ?? NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}
