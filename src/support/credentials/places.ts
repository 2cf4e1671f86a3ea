import { unescape as percentDecode } from "node:querystring";
import { CREDENTIAL_NAME, isCredential, isDistinctive, looksRandom, MIN_GUESSED_LENGTH } from "./signs.ts";

const SESSION_NAME = /sid|sess/i;
const PLAIN_HEADER = /^(accept.*|content-.*|user-agent|origin|referer|host|cache-control|.*-version)$/i;
/** The parameters of a query whose values are known to be no secret, however they look. */
const PLAIN_PARAMETER = /version|model|deployment|lang|locale|format|user|name/i;
/** Narrower than other names, since the word after `--max-tokens` or `--key-file` is no credential. */
const CREDENTIAL_FLAG =
  /^(?!no-).*(key|token|secret|passw(or)?d|passphrase|pwd|auth|authorization|cookie|credentials?|signature)$/i;
const FILE =
  /^(\.{0,2}|~)\/.*\/|^(\.{1,2}|~)\/|^[a-z]:\\|\.(json|ya?ml|toml|txt|pem|key|env|[cm]?[jt]s|py|sh)$/i;

/** Is called for each credential that is found in a text. */
export interface Hider {
  /** Gives what is to stand in the place of a credential. */
  hide(value: string, name: string): string;
  /** Is called with another form of a credential, or a part of one that an app may echo alone. */
  note?(value: string): void;
}

/** Whether a value is filled in later, by a variable or for each attempt. */
export const isTemplate = (value: string): boolean => /\$\{\w+\}|\{\{/.test(value);

/** The parts of a header that an app may echo alone: one cookie of several, a token without its scheme, or a login. */
function partsOf(header: string, value: string): string[] {
  if (/^cookie$/i.test(header))
    return value.split(";").flatMap((cookie) => {
      const [, name = "", content = ""] = /^([^=]*)="?(.*?)"?$/s.exec(cookie.trim()) ?? [];
      if (/^(true|false|null)$/i.test(content)) return [];
      return content.length >= MIN_GUESSED_LENGTH || SESSION_NAME.test(name) || CREDENTIAL_NAME.test(name)
        ? content
        : [];
    });
  const [, scheme, token] = /^([\w-]+) +(\S+)$/.exec(value) ?? [];
  if (!token || !CREDENTIAL_NAME.test(header)) return [];
  const login = /^basic$/i.test(scheme ?? "") ? Buffer.from(token, "base64").toString() : "";
  return [token, login, login.slice(login.indexOf(":") + 1)];
}

export function hideInHeader(name: string, text: string, hider: Hider): string {
  if (PLAIN_HEADER.test(name)) return /^https?:\/\//.test(text) ? hideInUrl(text, hider) : text;
  for (const part of partsOf(name, text)) hider.note?.(part);
  const scheme = /^(bearer|basic|token) +/i.exec(text)?.[0] ?? "";
  const hidden = scheme + hider.hide(text.slice(scheme.length), name);
  // Beside a variable or a placeholder, other cookies may be written out.
  return /^cookie$/i.test(name)
    ? hidden.replace(/([^=;\s]+)=([^;{}]+)(?=;|$)/g, (pair, cookie, value) =>
        partsOf(name, pair).length > 0 ? `${cookie}=${hider.hide(value, `cookie_${cookie}`)}` : pair,
      )
    : hidden;
}

/** A service may call its key anything, so any value that does not look like a word is treated as a key. */
export function hideInParameter(name: string, value: string, { hide }: Hider): string {
  if (CREDENTIAL_NAME.test(name)) return hide(value, name);
  if (looksRandom(value)) return hide(value, "url_token");
  const isGuessed = !PLAIN_PARAMETER.test(name) && isDistinctive(value);
  return isGuessed || isCredential(name, value) ? hide(value, name) : value;
}

/** The parts of a path that are surely credentials. One that only looks random may be an account's id. */
export const keysInPath = (path: string): string[] =>
  path
    .split("/")
    .filter(
      (segment, index, all) =>
        isCredential("", segment) ||
        (/^(api[-_]?)?(key|token|secret)$/i.test(all[index - 1] ?? "") && /^[^{}]{8,}$/.test(segment)),
    );

export function hideInUrl(url: string, hider: Hider): string {
  const [, scheme, user = "", host = "", path = "", rest = ""] =
    /^([\w+]+:\/\/)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)$/s.exec(url) ?? [];
  if (!scheme) return url;
  const unnamed = (value: string): string => hider.hide(value, "url_token");
  // A page's own route, after the #, may have a query too.
  const query = rest.replace(
    /(?<=[?&#])(?:([^=&#?]+)=(?![=&#]|$)([^&#]+)|[^?&#]+)/g,
    (whole, name, value) => {
      if (name) return `${name}=${hideInParameter(name, value, hider)}`;
      return looksRandom(whole) ? unnamed(whole) : whole;
    },
  );
  const named = keysInPath(path);
  const segments = path.split("/").map((segment) => {
    // A segment may have parameters of its own, as in /chat;jsessionid=VALUE.
    if (/;[^=;]+=/.test(segment))
      return segment.replace(
        /(?<=;)([^=;]+)=([^;]+)/g,
        (_pair, name, value) => `${name}=${hideInParameter(name, value, hider)}`,
      );
    return named.includes(segment) || looksRandom(segment) ? unnamed(segment) : segment;
  });
  if (user) hider.note?.(percentDecode(user));
  // A password does not parse as part of a URL once it is a placeholder, unless it follows a user name.
  const login = user
    .replace(/(?<=:).+$|^[^:]+$/, (password) => hider.hide(password, "password"))
    // Some services take a key as the user name.
    .replace(/^[^:]+(?=:)/, (name) => (looksRandom(name) || user.endsWith(":") ? unnamed(name) : name));
  return `${scheme}${login && `${login}@`}${host}${segments.join("/")}${query}`;
}

/** Looks through any text for addresses, and for named values in JSON or XML. */
export function hideInText(text: string, hider: Hider): string {
  const named = (whole: string, before: string, name: string, value: string): string =>
    isCredential(name, value) ? before + hider.hide(value, name) : whole;
  return text
    .replace(/\b[a-z][\w+]{0,20}:\/\/[^\s"'<>]+/gi, (url) => hideInUrl(url, hider))
    .replace(/("([\w.-]+)" *: *")([^"]+)(?=")/g, named)
    .replace(/(<([\w:.-]+)>)([^<]+)(?=<\/)/g, named);
}

/** Whether a word is a credential that was given to the flag before it. */
function isValueOf(flag: string, word: string): boolean {
  if (flag === "" || FILE.test(word) || /^-|:\/\/|^(none|true|false|basic|bearer|oauth2?)$/i.test(word))
    return false;
  // -p also names ports, packages and prompts.
  if (flag === "p") return isDistinctive(word) && !/[@:/]/.test(word);
  return CREDENTIAL_NAME.test(flag) ? CREDENTIAL_FLAG.test(flag) : isCredential(flag, word);
}

/** One word of a command, which follows the word `before`. */
export function hideInWord(word: string, before: string, hider: Hider): string {
  const flag = /^--?([\w.-]+)$/.exec(before)?.[1] ?? "";
  if (/^(H|headers?)$/.test(flag)) {
    const [, start, name = "", value = ""] = /^(([\w-]+) *[:=] *)(.+)$/s.exec(word) ?? [];
    if (start) return start + hideInHeader(name, value, hider);
  }
  if (/^(u|user)$/.test(flag) && /^[^:]*:\d*\D/.test(word))
    return word.replace(/(?<=:).+/s, (password) => hider.hide(password, "password"));
  if (isValueOf(flag, word)) return hider.hide(word, flag);

  const [, dashes, name = "", value = ""] = /^(-{0,2})([\w.-]+)=([^=].*)$/s.exec(word) ?? [];
  // A script for `sh -c` may begin with a variable, and go on.
  if (name && (dashes || !/\s/.test(value))) {
    const hidden = isCredential(name, value)
      ? hider.hide(value, name)
      : hideInWord(value, `--${name}`, hider);
    return `${dashes}${name}=${hidden}`;
  }
  if (/^[\w+=.~-]+$/.test(word) && !FILE.test(word) && (looksRandom(word) || isCredential("", word)))
    return hider.hide(word, "argument");
  const hidden = hideInText(word, hider);
  return /\s/.test(hidden) ? hideInLine(hidden, hider) : hidden;
}

/** A command as one line. Its quotes stay, so that it splits as before once the credentials are put back. */
export function hideInLine(line: string, hider: Hider): string {
  let before = "";
  return line.replace(
    /([\w.-]+=)?(?:'([^']*)'|"((?:[^"\\]|\\.)*)")(?=[\s;&|]|$)|\S+/g,
    (written, start = "", single, double) => {
      const previous = before;
      before = written;
      const inner = single ?? double;
      if (inner === undefined) return hideInWord(written, previous, hider);
      const quote = written.at(-1);
      const hidden = hideInWord(inner, start ? `--${start.replace(/^-+|=$/g, "")}` : previous, hider);
      return start + quote + hidden + quote;
    },
  );
}

/** The credentials that `search` finds with these functions. */
export function credentialsFound(search: (hider: Hider) => unknown): string[] {
  const found: string[] = [];
  search({
    hide(value, name) {
      if (isCredential(name, value) || value.length >= MIN_GUESSED_LENGTH) found.push(value);
      return value;
    },
    note: (value) => found.push(value),
  });
  return found.filter((value) => value && !isTemplate(value));
}
