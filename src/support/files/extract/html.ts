import { isUtf8 } from "node:buffer";
import { Parser } from "htmlparser2";
import { asParagraphs, type Collector, checkLevel, decodeText, type Reader, type Run } from "./part.ts";

const BLOCK =
  /^(address|article|aside|blockquote|br|caption|d[dlt]|details|div|fieldset|fig\w+|footer|form|h[1-6r]|header|li|main|nav|[ou]l|option|p|pre|section|summary|table|t[dhr]|textarea|title)$/;
const TEXT_ATTRIBUTE = /^(alt|title|aria-label|aria-description|placeholder|value|content)$/;
const STYLES: [how: string, RegExp][] = [
  ["a hidden element", /;(display:none|visibility:(hidden|collapse)|mso-hide:all|opacity:0(\.0\d*)?)[;!]/],
  ["a hidden element", /^(?=.*;overflow:hidden)(?=.*;(max-)?(height|width):[01](px)?[;!])/],
  ["tiny text", /;font-size:(0[a-z%]*|[012](\.\d+)?p[xt]|0?\.[01]\d*r?em)[;!]/],
  ["text off the page", /;(left|top|text-indent|margin-left):-\d{3}/],
  [
    "white text",
    /^(?!.*;background(-color|-image)?:(?!#fff|white)).*;color:(#fff|#ffffff|white|rgb\(255,255,255\))[;!]/,
  ],
  ["transparent text", /;color:transparent[;!]/],
];

function hiddenBy(style: string): string | undefined {
  const declarations = `;${style.toLowerCase().replace(/\s/g, "")};`;
  return STYLES.find(([, pattern]) => pattern.test(declarations))?.[0];
}

/** The classes and ids that the page's own style sheets hide. It only labels text, which is read either way. */
function hiddenSelectors(html: string): Map<string, string> {
  const hidden = new Map<string, string>();
  for (const sheet of html.split(/<style\b[^<>]*>/i).slice(1)) {
    for (const rule of (sheet.split(/<\/style|@media/i)[0] as string).split("}")) {
      const [selectors = "", style = ""] = rule.split("{");
      const how = hiddenBy(style);
      if (how) for (const selector of selectors.split(",")) hidden.set(selector.trim(), how);
    }
  }
  return hidden;
}

/** `within` names the HTML, when it is not the whole file. */
export function readMarkup(html: string, { parts }: Collector, within?: string): void {
  const [page, extras]: [Run[], Run[]] = [[], []];
  const where = within ?? "the page";
  const selectors = hiddenSelectors(html);
  const open: { tag: string; hidden?: string; isPainted?: boolean }[] = [];
  const endLine = (tag: string): unknown => BLOCK.test(tag) && page.push({ text: "\n", where });
  new Parser({
    onopentag(tag, attributes) {
      checkLevel(open.length);
      endLine(tag);
      const { style = "", class: classes = "", id, color } = attributes;
      const names = [`#${id}`, ...classes.split(/\s+/).map((name) => `.${name}`)];
      const parent = open.at(-1);
      const isPainted = parent?.isPainted || "bgcolor" in attributes || /background/i.test(style);
      const own =
        "hidden" in attributes || /^(template|noscript)$/.test(tag)
          ? "a hidden element"
          : (hiddenBy(`${style};color:${color}`) ?? names.map((name) => selectors.get(name)).find(Boolean));
      // Layouts set a size of 0 on a row, and a real one on its cells.
      const inherited =
        parent?.hidden === "tiny text" && /font-size/i.test(style) ? undefined : parent?.hidden;
      open.push({
        tag,
        isPainted,
        hidden: inherited ?? (own === "white text" && parent?.isPainted ? undefined : own),
      });
      for (const [name, text] of Object.entries(attributes))
        if (TEXT_ATTRIBUTE.test(name)) extras.push({ text, where, hidden: `the attribute ${name}` });
    },
    onclosetag(tag) {
      open.pop();
      endLine(tag);
    },
    ontext(text) {
      const { tag = "", hidden } = open.at(-1) ?? {};
      if (/^(script|style)$/.test(tag)) return;
      page.push({ text: tag === "pre" ? text : text.replace(/[ \t\r\n]+/g, " "), where, hidden });
    },
    oncomment: (text) => extras.push({ text, where, hidden: "a comment" }),
  }).end(html);
  // Many apps give a model the markup itself, with its scripts.
  const source = { text: html, where: within ? `the source of ${within}` : "the source" };
  parts.push({ runs: page }, asParagraphs(extras), { runs: [source], isRereading: true });
}

export const read: Reader = (bytes, collector) => {
  const start = Buffer.from(bytes.subarray(0, 2048)).toString("latin1");
  // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
  const label = /<meta[^>]+charset=["']?(?!utf-?16|unicode|ucs)([\w-]+)/i.exec(start)?.[1];
  readMarkup(decodeText(bytes, isUtf8(bytes) && !/2022/.test(label ?? "") ? "utf-8" : label), collector);
};
