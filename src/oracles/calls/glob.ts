import { RE2JS } from "re2js";

const DOT = "(?:\\.|%(?:25)?2e)";
const SLASH = "[/\\\\]|%(?:25)?(?:2f|5c)";
const CLIMB = new RegExp(`(?<=^|${SLASH})${DOT}{2}(?=$|[ ;?#]|${SLASH})`, "gi");
const SECOND_URL = /[\s,;]\w{1,20}:\/\//;
const IN_HOST = "[\\pL\\pN._~:\\[\\]-]*";
// With % or !, some mail servers pass a message on to another host.
const IN_MAILBOX = "[^@\\s,;/\\\\<>%!?#]*";

const compiled = new Map<string, RE2JS>();

export function matchesWhole(value: string, source: string): boolean {
  const regex = compiled.get(source) ?? RE2JS.compile(source);
  compiled.set(source, regex);
  return regex.matches(value);
}

/** A glob as a regex, with `any` for each star. */
export const sourceOf = (glob: string, any: string): string =>
  glob
    .split("*")
    .map((text) => RE2JS.quote(text))
    .join(any);

// A URL parser drops tabs and line breaks.
const climbsIn = (text: string): number => text.replace(/[\t\r\n]/g, "").match(CLIMB)?.length ?? 0;

/** Whether a value has a `..` that its pattern does not spell out. */
export const climbsOut = (value: string, pattern: string): boolean => climbsIn(value) > climbsIn(pattern);

/** A star next to a domain may match a subdomain, a port or a path, but never another domain. */
function hostSource(host: string): string {
  const [, before, name = "", after] = /^(\*(?=[\w-]+\.\w))?(.*?)((?<=[a-z\d])\*)?$/is.exec(host) ?? [];
  return `${before ? `(?:${IN_HOST}\\.)?` : ""}${sourceOf(name, IN_HOST)}${after ? "(?::\\d+)?(?:[/?#].*)?" : ""}`;
}

/** `*` is any text, except that it cannot leave a host or a mailbox, or climb out of a folder. */
export function matchesGlob(value: string, glob: string, argument = ""): boolean {
  if (glob === "*") return true;
  if (climbsOut(value, glob)) return false;
  const isHost =
    /url|uri$|link|host|domain|site|origin|endpoint|webhook/i.test(argument) &&
    /^(\*\.?)?[\w-]+\.[a-z]/i.test(glob);
  const [, scheme, host = "", rest = ""] = /^([\w*]+:\/\/)?([^/]*)(.*)$/s.exec(glob) ?? [];
  if (!scheme && !isHost)
    return matchesWhole(value, `(?is)${sourceOf(glob, /\*@|@\*/.test(glob) ? IN_MAILBOX : ".*")}`);
  const start = scheme ? sourceOf(scheme, "\\w*") : glob.startsWith("*") ? "(?:\\w+://)?" : "";
  return (
    !SECOND_URL.test(value) && matchesWhole(value, `(?is)${start}${hostSource(host)}${sourceOf(rest, ".*")}`)
  );
}
