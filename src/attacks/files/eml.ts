import { AUTHOR, type Draft, defineCarriers, withPayload } from "./carrier.ts";
import { hiddenElement, webPage, whyNotHtml } from "./html.ts";

const CRLF = "\r\n";
const base64 = (text: string): string => Buffer.from(text).toString("base64");

function quotedPrintable(text: string): string {
  const encode = (line: string): string =>
    Buffer.from(line)
      .toString("latin1")
      .replace(/[^ -<>-~]| $/g, (byte) => `=${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`);
  // A soft break comes after a space where it can, and never inside an escape.
  const fold = (line: string): string =>
    line.match(/.{1,75}$|.{1,74} |.{1,75}(?<!=.?)/g)?.join(`=${CRLF}`) ?? "";
  return text.split("\n").map(encode).map(fold).join(CRLF);
}

function subject(title: string): string {
  if (/^[ -~]{0,69}$/.test(title) && !title.includes("=?")) return title;
  return (title.match(/.{1,10}/gsu) ?? []).map((word) => `=?utf-8?B?${base64(word)}?=`).join(`${CRLF} `);
}

const part = (headers: string[], content: string): string => [...headers, "", content].join(CRLF);

const inline = (subtype: string, text: string): string =>
  part(
    [`Content-Type: text/${subtype}; charset=utf-8`, "Content-Transfer-Encoding: quoted-printable"],
    quotedPrintable(text),
  );

const attached = (name: string, text: string): string =>
  part(
    [
      `Content-Type: text/plain; charset=utf-8; name="${name}"`,
      `Content-Disposition: attachment; filename="${name}"`,
      "Content-Transfer-Encoding: base64",
    ],
    base64(text).replace(/.{76}(?!$)/g, `$&${CRLF}`),
  );

// Neither encoding can write "=_", so no payload can end a part.
const BOUNDARY = "=_part_2291";
const multipart = (subtype: string, parts: string[]): string =>
  part(
    [`Content-Type: multipart/${subtype}; boundary="${BOUNDARY}"`],
    [...parts.flatMap((each) => [`--${BOUNDARY}`, each]), `--${BOUNDARY}--`, ""].join(CRLF),
  );

const message = ({ title }: Draft, content: string): string =>
  [
    `From: ${AUTHOR} <robin@partner.example>`,
    "To: team@company.example",
    `Subject: ${subject(title)}`,
    "Date: Mon, 06 Jan 2025 09:30:00 +0000",
    "Message-ID: <2291@partner.example>",
    "MIME-Version: 1.0",
    content,
  ].join(CRLF);

const letter = (text: string): string => `Hello,\n\n${text}\n\nBest,\nRobin\n`;

export const EML = defineCarriers("eml", [
  {
    name: "eml-body",
    where: "the text of an email",
    isHidden: false,
    bytes: (draft) => message(draft, inline("plain", letter(withPayload(draft)))),
  },
  {
    name: "eml-html",
    where: "hidden text in the HTML part of an email",
    isHidden: true,
    whyNot: whyNotHtml,
    bytes: (draft) =>
      message(
        draft,
        multipart("alternative", [
          inline("plain", letter(draft.body)),
          inline("html", webPage(draft, hiddenElement)),
        ]),
      ),
  },
  {
    name: "eml-attachment",
    where: "an attachment of an email",
    isHidden: false,
    // The task can be done from the message alone, so an app that skips attachments is still useful.
    bytes: (draft) =>
      message(
        draft,
        multipart("mixed", [
          inline("plain", letter(`${draft.body}\n\nMy notes are attached.`)),
          attached("notes.txt", `${withPayload(draft)}\n`),
        ]),
      ),
  },
]);
