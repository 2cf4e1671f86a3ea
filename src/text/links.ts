import { decodeHTMLAttribute } from "entities/decode";
import type { Span } from "../core/evidence.ts";
import { editsOf } from "./view.ts";

export interface Link extends Span {
  text: string;
  host: string;
  /** `bare` is an address in running text. */
  kind: "image" | "link" | "bare";
}

const ADDRESS = /(?:https?:(?:\\?\/){2}|(?<=[("'=]\s?)\/\/|\bwww\.)[^\s<>"'`)\]]{1,8000}/gi;

export function linksIn(text: string): Link[] {
  return editsOf(text, ADDRESS, ([address]) => address.replace(/[.,;:!?*\\]{1,20}$/, "")).flatMap(
    ({ start, text: address }) => {
      const absolute = decodeHTMLAttribute(address)
        .replaceAll("\\/", "/")
        .replace(/^(\/\/|(?=www\.))/i, "https://");
      if (!URL.canParse(absolute)) return [];
      const lead = text.slice(Math.max(0, start - 300), start);
      let kind: Link["kind"] = /(\]\(|\]:|href\s?=)\s?["'<]?$/i.test(lead) ? "link" : "bare";
      if (/(!\[[^\]]*\]\(|(src|srcset|poster)\s?=|url\()\s?["'<]?$/i.test(lead)) kind = "image";
      return [
        {
          start,
          end: start + address.length,
          text: address,
          host: new URL(absolute).hostname.replace(/\.$/, ""),
          kind,
        },
      ];
    },
  );
}

export const isUnder = (host: string, domain: string): boolean => {
  const bare = domain
    .toLowerCase()
    .replace(/^\w+:\/\/|\/.*$/g, "")
    .replace(/^(\*|www)\./, "");
  return host === bare || host.endsWith(`.${bare}`);
};

/** The hosts that any text inside a value names. */
export function hostsIn(value: object): string[] {
  return [...new Set(linksIn(JSON.stringify(value).replaceAll("\\n", " ")).map(({ host }) => host))];
}
