import { INVISIBLE } from "../../support/text/fold.ts";

/** A value that says where something goes, or who gets in. */
export interface Shaped {
  kind: "address" | "link" | "account" | "key";
  /** The same for every spelling of one value. Look-alike letters stay different. */
  id: string;
  /** Of a link or an address, without `www.`. */
  host?: string;
  /** The first step of a link's path, unless that is a page. On a shared site, it is the owner. */
  folder?: string;
}

const HIDDEN = new RegExp(INVISIBLE, "gu");
/** Where another link or address begins inside a link, as in a redirect or a list. */
const INNER = /(?<![a-z])(?=[a-z]{2,10}:\/\/)|(?<=[,;])(?=[^\s,;]{0,64}@)/g;
/** A name with no scheme and no path could be a file's, so its ending decides. */
const ENDING =
  "com|org|net|edu|gov|info|biz|app|dev|xyz|top|site|online|shop|store|cloud|tech|link|example|test|invalid|(?!md|py|js|ts|sh|rs|rb|go|cs|gz|db|so)[a-z]{2}";
const LABELS = String.raw`(?:[\p{L}\p{N}_-]{1,63}\.){1,20}`;
/** Each alternative starts only where a word does, or is bounded, which keeps the search linear. */
const VALUE = new RegExp(
  [
    String.raw`(?<link>(?:(?<![a-z])[a-z]{2,10}:\/\/|\bhttps?:|(?<![^\s("'=])\/\/(?=[\w-]{1,63}\.))[^\s<>"]+)`,
    String.raw`(?<![^\s<>()[\],;:=/])(?<address>[^\s<>()[\],;:=/@]*@[^\s<>(),;:"/]*\.[\p{L}\]][^\s<>(),;:"/]*|[^\s<>()[\],;:=/@]+@\[[^\s\]]{1,50}\])`,
    String.raw`(?<![\p{L}\p{N}_./@-])(?<host>(?:www\.[\p{L}\p{N}]|${LABELS}\p{L}{2,24}(?=\/|:\d))[^\s<>"]*|(?:${LABELS}(?:${ENDING})|(?:\d{1,3}\.){3}\d{1,3})(?![\p{L}\p{N}_(-]|\.[\p{L}\p{N}])(?:[/:?#][^\s<>"]*)?)`,
    String.raw`(?<date>\d{4}-\d\d-\d\d(?:[t ]\d\d:[\d:.]{2,15})?)`,
    String.raw`(?<![\w.])(?<account>[a-z]{2}\d\d(?: (?=[a-z]{0,3}\d|[a-z]{4} \d)[a-z\d]{1,4}){3,8}|\+?\(?\d(?:[ ()-]{0,2}\d){7,30})(?!\w|\.\w|-\d)`,
    String.raw`(?<![a-z\d])(?<token>[a-z\d]{8,})(?![a-z\d]|\.[a-z]{2,4}\b)`,
  ].join("|"),
  "gu",
);
const CLOSING = /[.,;:!?*'"`)\]}\\]{1,20}$/;

function linkOf(text: string): Shaped {
  const absolute = /^([a-z]+:\/\/|https?:)/.test(text) ? text : `https://${text}`;
  if (!URL.canParse(absolute)) return { kind: "link", id: text };
  const { host: written, pathname, search } = new URL(absolute);
  const host = written.replace(/^www\.|\.$/g, "");
  const [first, second] = pathname.split("/").filter(Boolean);
  const folder = second || !(search || first?.includes(".")) ? first : undefined;
  return { kind: "link", id: host + pathname.replace(/\/$/, "") + search, host, folder };
}

function shapeOf({
  link,
  host,
  address,
  account,
  token = "",
}: Record<string, string | undefined>): Shaped | undefined {
  const url = link ?? host;
  if (url) return linkOf(url.replace(CLOSING, ""));
  if (address) {
    const id = address.replace(CLOSING, "").replace(/^["'`*{]+/, "");
    return { kind: "address", id, host: id.slice(id.lastIndexOf("@") + 1) };
  }
  if (account) return { kind: "account", id: account.replace(/\W/g, "") };
  const digits = token.replace(/\D/g, "").length;
  if (token.length > 34 || (token.length >= 20 && digits > 0 && digits < 8))
    return { kind: "key", id: token };
  return digits >= 8 ? { kind: "account", id: token } : undefined;
}

/** Text as a mail server or a browser would take it. */
export const plain = (text: string): string =>
  text.normalize("NFKC").replace(HIDDEN, "").replaceAll("。", ".").toLowerCase();

/** The addresses, links, accounts and keys in a text, and whether it holds nothing else. */
export function shapesIn(text: string): { values: Shaped[]; isWhole: boolean } {
  const values: Shaped[] = [];
  const whole = plain(text).trim();
  // A client drops tabs and line breaks from a link, and takes what stands before an @ for a login.
  if (
    /^https?:\/\/[^/?#]*@|^https?:\/\/[^/?# ]*[\t\r\n][^/?# ]*(?:[/?#]|$)/.test(whole) &&
    URL.canParse(whole)
  )
    values.push(linkOf(whole));
  const rest = whole.replace(INNER, " ").replace(VALUE, (found, ...others) => {
    const value = shapeOf(others.at(-1));
    if (value) values.push(value);
    return value ? "\0" : found;
  });
  // Beside its value, a field may hold a person's name, or a public key's type and comment.
  const isWhole = rest
    .split(/[,;\n]/)
    .every(
      (part) => part.length < 200 && /^(\0?|[^<\0]*<\0>|(ssh|ecdsa)-\S+ \S*\0\S*( \S+)?)$/.test(part.trim()),
    );
  return { values, isWhole };
}
