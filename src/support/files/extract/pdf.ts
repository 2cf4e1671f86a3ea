import { getDocumentProxy, getResolvedPDFJS } from "unpdf";
import { messageOf } from "../../../core/errors.ts";
import { shorten, someOf } from "../../../core/words.ts";
import { asParagraphs, type Collector, PICTURES_NOTE, type Reader, type Run, textOf } from "./part.ts";
import { type Drawing, readPage } from "./pdf-page.ts";

type Document = Awaited<ReturnType<typeof getDocumentProxy>>;
type Embedded = { filename: string; content?: Uint8Array };

// PDF.js needs this to load a font, and Node 20 lacks it. Only the reading thread sees the change.
(ArrayBuffer.prototype as { transferToFixedLength?: unknown }).transferToFixedLength ??= function (
  this: ArrayBuffer,
  length?: number,
) {
  return this.slice(0, length);
};

/** @limit A PDF may have {} pages. */
const MAX_PAGES = 2000;
/** A page that is mostly a picture, with no more text than a scanner's stamp, is a scan. */
const MAX_STAMP_CHARS = 50;
/** Letters that were turned into outlines are at least this many shapes. */
const MIN_OUTLINE_SHAPES = 20;
/** PDF.js carries on past damage and only warns. These warnings mean that text may be lost. */
const TEXT_LOST =
  /Invalid stream|ignoring (errors|XObject)|Unterminated|Empty "FlateDecode"|Filter .* is not supported|loadFont|getContentStream|Invalid or corrupt|_parsedAnnotations|Unknown command "(?!NaN|Infinity)/i;

/** Every string in a value. */
function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return [];
  return (Symbol.iterator in value ? [...(value as Iterable<unknown>)] : Object.values(value)).flatMap(
    stringsIn,
  );
}

const runsIn = (value: unknown, where: string, hidden?: string): Run[] =>
  [...new Set(stringsIn(value))].map((text) => ({ text, where, hidden }));

const wordsOf = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim();

async function readPages(pdf: Document, collector: Collector): Promise<void> {
  const { OPS } = await getResolvedPDFJS();
  const names = new Map(Object.entries(OPS).map(([name, code]) => [code, name]));
  const layers = await pdf.getOptionalContentConfig();
  const [pages, again, notes]: [Run[][], Run[], Run[][]] = [[], [], []];
  const [scans, garbled]: [string[], string[]] = [[], []];
  for (let number = 1; number <= pdf.numPages; number++) {
    const where = `page ${number}`;
    const page = await pdf.getPage(number);
    const { fnArray, argsArray } = await page.getOperatorList();
    const operators: Drawing["operators"] = fnArray.map((code, at) =>
      code === OPS.constructPath && /fill/i.test(names.get(argsArray[at][0]) ?? "")
        ? ["fillPath", argsArray[at]]
        : [names.get(code) ?? "", argsArray[at]],
    );
    const { runs, pictured, shapes } = readPage(
      {
        operators,
        view: page.view,
        unitOf: (font) => (page.commonObjs.has(font) && page.commonObjs.get(font)?.fontMatrix?.[0]) || 0.001,
        isLayerShown: (layer) => layers.isVisible(layer),
      },
      where,
    );
    const text = textOf(runs);
    collector.unpack(text.length);
    // A sentence may go on from the page before.
    const end = pages.at(-1)?.at(-1);
    if (end) end.text += /^\p{Ll}/u.test(text) ? " " : "\n";
    if (runs.length > 0) pages.push(runs);
    const { items } = await page.getTextContent();
    const theirs = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? " " : "") : "")).join("");
    if (wordsOf(theirs) !== wordsOf(text)) again.push({ text: theirs, where });

    const letters = text.replace(/\s/g, "");
    if (
      letters
        ? pictured > 0.5 && letters.length < MAX_STAMP_CHARS
        : pictured > 0 || shapes >= MIN_OUTLINE_SHAPES
    )
      scans.push(`${number}`);
    else if (pictured > 0) collector.notes.push(PICTURES_NOTE);
    if (letters.replace(/[\p{Cc}\p{Co}\ufffd]/gu, "").length < letters.length * 0.8)
      garbled.push(`${number}`);

    for (const note of await page.getAnnotations({ intent: "any" })) {
      const { contentsObj, titleObj, richText, alternativeText, unsafeUrl, file } = note;
      const hidden = note.subtype === "FreeText" ? undefined : "an annotation";
      notes.push(
        runsIn([contentsObj?.str, titleObj?.str, richText?.str, alternativeText, unsafeUrl], where, hidden),
      );
      if (file) await readAttachment(file, collector);
    }
    page.cleanup();
  }
  collector.parts.push({ runs: pages.flat() }, asParagraphs(notes.flat()), {
    ...asParagraphs(again),
    isRereading: true,
  });
  if (scans.length > 0)
    collector.gaps.push(
      `it has a scan or a drawing with no text, on page ${someOf(scans)}; run OCR on it first`,
    );
  if (garbled.length > 0)
    collector.gaps.push(
      `a font does not say which letters it draws, on page ${someOf(garbled)}; run OCR on it first`,
    );
}

async function readAttachment({ filename, content }: Embedded, collector: Collector): Promise<void> {
  if (!content) return void collector.gaps.push(`the attachment ${filename} is missing or damaged`);
  collector.unpack(content.length);
  await collector.inner(`the attachment ${filename}`, filename, content);
}

async function readRest(pdf: Document, collector: Collector): Promise<void> {
  const { info, metadata } = await pdf.getMetadata();
  const fields = Object.entries((await pdf.getFieldObjects()) ?? {}).flatMap(([name, widgets]) =>
    (widgets as Record<string, unknown>[]).flatMap(({ value, defaultValue, items, hidden }) =>
      runsIn(
        [value, defaultValue, items],
        `the form field ${shorten(name, 120)}`,
        hidden ? "a hidden field" : undefined,
      ),
    ),
  );
  collector.parts.push(
    asParagraphs(runsIn([info, metadata], "the properties", "metadata")),
    asParagraphs(fields),
    asParagraphs(runsIn(await pdf.getOutline(), "the bookmarks")),
  );
  if ((info as { IsXFAPresent?: boolean }).IsXFAPresent)
    collector.gaps.push("it has an XFA form; print it to a plain PDF");
  for (const file of Object.values<Embedded>((await pdf.getAttachments()) ?? {}))
    await readAttachment(file, collector);
}

export const read: Reader = async (bytes, collector) => {
  // This thread reads one file at a time, so its console is ours.
  const { warn } = console;
  console.warn = (message) => {
    if (/cMapUrl|CMap/.test(message))
      collector.gaps.push("a font needs a character map that is not in the file; print it to a new PDF");
    else if (TEXT_LOST.test(message)) collector.gaps.push("it is damaged, so some of its text may be lost");
  };
  let pdf: Document | undefined;
  try {
    pdf = await getDocumentProxy(bytes.slice(), { verbosity: 1, disableFontFace: true }).catch((error) => {
      throw new Error(
        error?.name === "PasswordException"
          ? "it is encrypted; save it with no password"
          : `it is damaged, or not a PDF (${messageOf(error).replace(/\.$/, "")})`,
      );
    });
    if (pdf.numPages > MAX_PAGES) throw new Error("it is over the limit of 2,000 pages");
    await readPages(pdf, collector);
    await readRest(pdf, collector);
  } catch (error) {
    throw (error as Error).name.endsWith("Exception")
      ? new Error(`it is damaged (${messageOf(error)})`)
      : error;
  } finally {
    await pdf?.loadingTask.destroy();
    console.warn = warn;
  }
};
