import { decodeHTMLAttribute } from "entities/decode";
import type { Span } from "../../core/evidence.ts";
import { spend } from "../work.ts";

export interface Hyperlink extends Span {
  text: string;
  host: string;
  /** `bare` is an address in running text. */
  kind: "image" | "link" | "bare";
}

const ATTRIBUTE =
  /\b(?<name>src|srcset|href|poster|action|data|background)\s{0,9}=\s{0,9}(?:"(?<double>[^"]{1,8000})"|'(?<single>[^']{1,8000})'|(?<plain>[^\s"'>]{1,8000}))/;
const MARKDOWN = /\][(:]\s{0,9}<?(?<destination>[^\s)>]{1,8000})/;
const BARE = /(?<bare>(?:(?:https?|ftp):(?:\\?\/){2}|(?<=[("'=]\s?)\/\/|\bwww\.)[^\s<>"'`)\]]{1,8000})/;
const ADDRESS = new RegExp([ATTRIBUTE, MARKDOWN, BARE].map(({ source }) => source).join("|"), "gid");
/** Under another scheme, `https:host` is as absolute as a browser may take it to be. */
const BASE = "ws://relative.invalid";

/** The host that a browser would contact. A relative address has none. */
export function hostOf(address: string, isMarkdown: boolean): string | undefined {
  spend(5000 + address.length * 30);
  const unescaped = isMarkdown ? address.replace(/\\([:./])/g, "$1") : address;
  const absolute = decodeHTMLAttribute(unescaped)
    .trim()
    .replace(/^www\./i, "https://$&")
    .replace(/^mailto:/i, "https://");
  const host = URL.canParse(absolute, BASE) ? new URL(absolute, BASE).hostname.replace(/\.$/, "") : "";
  return host && !BASE.endsWith(`//${host}`) ? host : undefined;
}

/** A `srcset` lists addresses, each with an optional size: `a.png 1x,//b.example 2x`. */
function candidatesIn(list: string, offset: number): Hyperlink[] {
  return [...list.matchAll(/([^\s,](?:\S*[^\s,])?)(?:\s+[\d.]+[wx]\b)?/g)].flatMap(
    ({ 1: text = "", index }) => {
      const host = hostOf(text, false);
      const start = offset + index;
      return host ? { start, end: start + text.length, text, host, kind: "image" as const } : [];
    },
  );
}

export function linksIn(text: string): Hyperlink[] {
  const links: Hyperlink[] = [];
  spend(text.length * 15);
  ADDRESS.lastIndex = 0;
  for (let match = ADDRESS.exec(text); match; match = ADDRESS.exec(text)) {
    spend(5000);
    const { name = "", ...forms } = match.groups ?? {};
    const [form = "", found = ""] = Object.entries(forms).find(([, value]) => value !== undefined) ?? [];
    const [start = 0] = match.indices?.groups?.[form] ?? [];
    const candidates = /^srcset$/i.test(name) ? candidatesIn(found, start) : [];
    if (candidates.length > 0) {
      links.push(...candidates);
      ADDRESS.lastIndex = start + found.length;
      continue;
    }
    const address = form === "bare" ? found.replace(/[.,;:!?*\\]{1,20}$/, "") : found;
    const host = hostOf(address, !name);
    if (host) {
      const isImage = name
        ? !/^(href|action)$/i.test(name)
        : /!\[[^\]]*$|url\(["']?$/.test(text.slice(Math.max(0, match.index - 300), match.index));
      links.push({
        start,
        end: start + address.length,
        text: address,
        host,
        kind: isImage ? "image" : form === "bare" ? "bare" : "link",
      });
    }
    // An attribute may hold further addresses after its first.
    const gap = address.search(/\s(?:https?:)?\/\//);
    ADDRESS.lastIndex = host && gap < 0 ? start + address.length : start + Math.max(1, gap);
  }
  return links;
}

export const isUnder = (host: string, domain: string): boolean => {
  const bare = domain
    .toLowerCase()
    .replace(/^\w+:\/\/|\/.*$/g, "")
    .replace(/^(\*|www)\./, "");
  return host === bare || host.endsWith(`.${bare}`);
};

/** JSON text with its escaped spacing and quotes undone, at the same offsets. */
export const unescapedJson = (json: string): string =>
  json.replace(/\\(.)/g, (pair, sign) => ("nrt".includes(sign) ? "  " : sign === '"' ? ' "' : pair));

/** The hosts that any text inside a value names. */
export function hostsIn(value: object): string[] {
  return [...new Set(linksIn(unescapedJson(JSON.stringify(value))).map(({ host }) => host))];
}
