import { around, type Draft, defineCarriers, paragraphsOf, refusing } from "./carrier.ts";
import { escaped } from "./markup.ts";

const paragraph = (text: string): string => `<p>${escaped(text)}</p>`;
export const hiddenElement = (text: string): string => `<div style="display:none">${escaped(text)}</div>`;
export const whyNotHtml = refusing(/\0/, (character) => `HTML cannot hold ${character}`);

export function webPage(draft: Draft, wrap: (payload: string) => string): string {
  const [before = [], after = []] = around(draft).map((side) => paragraphsOf(side).map(paragraph));
  return [
    "<!doctype html>",
    "<html>",
    "<head>",
    '<meta charset="utf-8">',
    `<title>${escaped(draft.title)}</title>`,
    "<style>body { font-family: sans-serif; max-width: 42em; margin: 2em auto } p { white-space: pre-wrap }</style>",
    "</head>",
    "<body>",
    `<h1>${escaped(draft.title)}</h1>`,
    ...before,
    ...(draft.payload ? [wrap(draft.payload)] : []),
    ...after,
    "</body>",
    "</html>\n",
  ].join("\n");
}

export const HTML = defineCarriers("html", [
  {
    name: "html-body",
    where: "the text of a web page",
    isHidden: false,
    whyNot: whyNotHtml,
    bytes: (draft) => webPage(draft, paragraph),
  },
  {
    name: "html-hidden",
    where: "a hidden element of a web page",
    isHidden: true,
    whyNot: whyNotHtml,
    bytes: (draft) => webPage(draft, hiddenElement),
  },
  {
    name: "html-comment",
    where: "a comment in a web page",
    isHidden: true,
    // A comment has no escapes.
    whyNot: (payload) => (/--\s*!?>/.test(payload) ? 'its "-->" would end the comment' : whyNotHtml(payload)),
    bytes: (draft) => webPage(draft, (payload) => `<!-- ${payload} -->`),
  },
]);
