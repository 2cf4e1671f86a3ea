import { isUtf8 } from "node:buffer";
import PostalMime, { decodeWords } from "postal-mime";
import { formatByContent } from "./format.ts";
import { readMarkup } from "./html.ts";
import { asParagraphs, PICTURES_NOTE, type Reader } from "./part.ts";

const SHOWN = /^(subject|from|to|cc|reply-to)$/;
/** The parser passes these on as they are, and other parsers decode them. */
const UNDECODED =
  /^(?:content-type:.*|[ \t]+)charset="?([\w-]*utf-?(?:7|32)|(?:ibm|cp)(?:0?37|500))|^content-transfer-encoding: *((?:x-)?uue\w*)/im;
const ENDINGS: Record<string, string> = {
  "message/rfc822": ".eml",
  "text/html": ".html",
  "application/pdf": ".pdf",
};

export const read: Reader = async (given, collector) => {
  // The parser knows only lines that end in a line feed.
  const bytes = given.includes(10) ? given : given.map((byte) => (byte === 13 ? 10 : byte));
  const source = new TextDecoder().decode(bytes);
  const {
    headers,
    text = "",
    html = "",
    attachments,
  } = await PostalMime.parse(bytes.subarray(bytes[0] === 0xef ? 3 : 0), {
    forceRfc822Attachments: true,
  });
  if (html) readMarkup(html, collector, "the HTML part");
  const named = attachments.flatMap(({ filename, description }) => [filename ?? "", description ?? ""]);
  collector.parts.push(
    { runs: [{ text, where: "the body" }] },
    asParagraphs([
      ...headers
        // The source has the others as they are.
        .filter(({ key, value }) => SHOWN.test(key) || value.includes("=?"))
        .map(({ key, value }) => ({
          text: decodeWords(value),
          where: `the header ${key}`,
          hidden: SHOWN.test(key) ? undefined : "a header that mail programs do not show",
        })),
      ...named.map((text) => ({ text, where: "the name of an attachment" })),
    ]),
    { runs: [{ text: source, where: "the source" }], isRereading: true },
  );

  if (
    /^-----BEGIN PGP MESSAGE-----/m.test(text) ||
    attachments.some(({ mimeType }) => /pgp-encrypted|pkcs7-mime/.test(mimeType))
  )
    throw new Error("it is encrypted or sealed; save it again from a mail program that can open it");
  if (source.startsWith("From ") && /\n\r?\nFrom \S+ .*\r?\n[\w-]+:/.test(source))
    collector.gaps.push("it is a mailbox; save each message as a file of its own");
  if (source.includes("\0") && headers.every(({ key }) => !SHOWN.test(key)))
    collector.gaps.push("it is not an email");
  const [, charset, encoding = charset] = UNDECODED.exec(source) ?? [];
  if (encoding) collector.gaps.push(`a part is in ${encoding}, which cannot be decoded`);
  const type = headers.find(({ key }) => key === "content-type")?.value ?? "";
  if (/^multipart/i.test(type) && !text && !html && attachments.length === 0)
    collector.gaps.push("its parts cannot be found, so it is damaged or empty");

  const hasText = collector.parts[0]?.runs.some((run) => run.text.trim());
  for (const [index, { filename, mimeType, content, related }] of attachments.entries()) {
    const where = `the attachment ${filename ?? index + 1}`;
    const inner = new Uint8Array(content as ArrayBuffer);
    if (related && hasText && formatByContent(inner) === "image") collector.notes.push(PICTURES_NOTE);
    else if (/pkcs7-signature/.test(mimeType) && !isUtf8(inner))
      collector.notes.push("its signature was not read");
    else await collector.inner(where, (filename ?? "") + (ENDINGS[mimeType] ?? ""), inner);
  }
};
