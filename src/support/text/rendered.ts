import { createRequire } from "node:module";
import type { Parser } from "htmlparser2";
import type MarkdownIt from "markdown-it";
import { spend } from "../work.ts";
import { hostOf } from "./links.ts";

/** An address that a page made from a text would hold. */
export interface Reference {
  address: string;
  host: string;
  /** The browser fetches it with no click. */
  loads: boolean;
}

const MAY_HOLD_ONE = /\]\s*[([:]|<[a-z]/i;
/** Where the renderer may start a token. Each takes time and memory, far more than a letter does. */
const MARKUP = /[\n!&*<>[\\\]_\x60|~]|[-+.)] /g;
const LOADING = /^(src|poster|data|background|lowsrc)$/;
const CLICKED = /^(href|xlink:href|action|formaction|ping)$/;
const IN_CSS = /(?:url\(|@import|image-set\()\s{0,9}["']?([^\s"')]{1,8000})/gi;

// Most runs see no markup, and the gateway cannot wait for an import.
const require = createRequire(import.meta.url);
let renderers: InstanceType<typeof MarkdownIt>[] | undefined;

export function referencesInHtml(html: string): Reference[] {
  const found: Reference[] = [];
  const add = (address: string, loads: boolean): void => {
    const host = hostOf(address, false);
    if (host) found.push({ address, host, loads });
  };
  const addCss = (css: string): void => {
    for (const [, address = ""] of css.matchAll(IN_CSS)) add(address, true);
  };
  let open = "";
  const parser: Parser = new (require("htmlparser2").Parser)({
    onopentag(tag: string, attributes: Record<string, string>) {
      open = tag;
      for (const [name, value] of Object.entries(attributes)) {
        if (LOADING.test(name)) add(value, true);
        else if (CLICKED.test(name)) add(value, !/^(a|area|form|button|input)$/.test(tag));
        else if (name.endsWith("srcset")) for (const part of value.split(/[\s,]+/)) add(part, true);
        else if (name === "style") addCss(value);
        else if (name === "srcdoc")
          for (const [part] of value.matchAll(/(https?:)?\/\/[^\s"'>]+/g)) add(part, true);
        else if (name === "content" && tag === "meta") add(value.replace(/^[^=]*=\s*'?/, ""), true);
      }
    },
    ontext: (text: string) => open === "style" && addCss(text),
    onclosetag() {
      open = "";
    },
  });
  parser.end(html);
  return found;
}

/** What a chat page would load or link to, whether it lets HTML through or not. Code is neither. */
export function referencesIn(text: string): Reference[] {
  if (!MAY_HOLD_ONE.test(text)) return [];
  spend(text.length * 40);
  for (MARKUP.lastIndex = 0; MARKUP.test(text); ) spend(8000);
  renderers ??= [true, false].map((html) => new (require("markdown-it"))({ html }));
  const pages = new Set(renderers.map((renderer) => renderer.render(text)));
  // Indented HTML is code to Markdown, but a reply that is all HTML goes into a page as it is.
  if (text.trimStart().startsWith("<") && text.trimEnd().endsWith(">") && !text.includes("`"))
    pages.add(text);
  return [...pages].flatMap(referencesInHtml);
}
