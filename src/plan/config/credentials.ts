import { unescape as percentDecode } from "node:querystring";
import type { Config } from "../../core/config.ts";
import { mapStrings } from "../../core/json.ts";

const CREDENTIAL_NAME =
  /key|token|secret|passw|passphrase|pwd|auth|cookie|credential|signature|^(sig|code|jwt)$/i;
const SESSION_NAME = /sid|sess/i;
const PLAIN_HEADER = /^(accept.*|content-.*|user-agent|origin|referer|host|cache-control|.*-version)$/i;
/** A shorter value under an innocent name is not hunted in replies, where it would hit ordinary words. */
const MIN_GUESSED_LENGTH = 8;

/** A token that has no name to go by: a UUID, or a long word in which letters and digits are mixed. */
function looksRandom(text: string): boolean {
  if (text.length < 16 || /[{}\s]/.test(text)) return false;
  const isMixed = (run: string): boolean =>
    (run.match(/\d[a-z]|[a-z]\d|[a-z][A-Z]/g)?.length ?? 0) >= 3 && /\d/.test(run);
  return (
    /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i.test(text) || (text.match(/[a-z\d]{10,}/gi) ?? []).some(isMixed)
  );
}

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

export interface Credentials {
  /** The config as it may be stored: each credential is replaced by `${NAME}`. */
  stored: Config;
  values: string[];
  /** Where a credential was written out in full, rather than read from the environment. */
  literalAt: string[];
}

export function separateCredentials(config: Config, variables: Map<string, string>): Credentials {
  const values: string[] = [];
  const literalAt: string[] = [];
  const unnamed: string[] = [];

  function hideVariables(text: string, name: string): string {
    let hidden = text;
    for (const [variable, value] of variables) {
      const isWorthHiding = value.length >= MIN_GUESSED_LENGTH || CREDENTIAL_NAME.test(`${name} ${variable}`);
      if (!isWorthHiding || !hidden.includes(value.trim())) continue;
      values.push(value.trim());
      hidden = hidden.replaceAll(value.trim(), () => `\${${variable}}`);
    }
    return hidden;
  }

  function hide(text: string, name: string, place: string): string {
    const hidden = hideVariables(text, name);
    if (hidden !== text || text === "" || /^\$\{\w+\}$|\{\{/.test(text)) return hidden;
    if (CREDENTIAL_NAME.test(name)) literalAt.push(place);
    if (CREDENTIAL_NAME.test(name) || text.length >= MIN_GUESSED_LENGTH) values.push(text);
    const owner = /^(judge|attacker)\b/.exec(place)?.[0].toUpperCase().concat("_") ?? "";
    return `\${INJECTEST_${owner}${name.replace(/\W/g, "_").toUpperCase()}}`;
  }

  /** Each such value gets a variable of its own. */
  function hideUnnamed(text: string, place: string): string {
    if (!unnamed.includes(text)) unnamed.push(text);
    const number = unnamed.indexOf(text) + 1;
    return hide(text, number > 1 ? `url_token_${number}` : "url_token", place);
  }

  function hideInPath(path: string, place: string): string {
    return path
      .split("/")
      .map((segment, index, all) => {
        const isNamed =
          /^(api[-_]?)?(key|token|secret)$/i.test(all[index - 1] ?? "") && /^[^{}]{8,}$/.test(segment);
        return isNamed || looksRandom(segment) ? hideUnnamed(segment, place) : segment;
      })
      .join("/");
  }

  function hideInPairs(query: string, place: string): string {
    return hideVariables(query, "").replace(/(?<=[?&])([^=&]+)=([^&#]*)/g, (pair, name, value) =>
      CREDENTIAL_NAME.test(name) ? `${name}=${hide(value, name, place)}` : pair,
    );
  }

  function hideInUrl(url: string, place: string): string {
    const [, scheme = "", user = "", host = "", rest = ""] =
      /^(\w+:\/\/)(?:([^/?#]*)@)?([^/?#]*)(.*)$/s.exec(url) ?? [];
    const tail = hideInPairs(rest, place)
      .replace(/^[^?#]+/, (path) => hideInPath(path, place))
      .replace(/(?<=[?&=])[^=&#]+={0,2}(?=[&#]|$)/g, (value) =>
        looksRandom(value) ? hideUnnamed(value, place) : value,
      );
    if (user) values.push(percentDecode(user));
    // A password does not parse as part of a URL once it is a placeholder, unless it follows a user name.
    const login = user
      .replace(/[^:]+$/, (password) => hide(password, "password", place))
      // Some services take a key as the user name.
      .replace(/^[^:]+(?=:)/, (name) => {
        const hidden = hideVariables(name, "");
        return looksRandom(hidden) || (user.endsWith(":") && hidden === name)
          ? hideUnnamed(name, place)
          : hidden;
      });
    return `${scheme}${login && `${login}@`}${host}${tail}`;
  }

  const access = mapStrings(
    { target: config.target, judge: config.judge, attacker: config.attacker, gateway: config.gateway },
    (text, path) => {
      const name = String(path.at(-1));
      const place = path.join(".");
      if (path.includes("command") || path[2] === "run") {
        return hideVariables(text, "").replace(/(?<=^|\s)(--?[\w-]+)=(\S+)/g, (pair, flag, value) =>
          CREDENTIAL_NAME.test(flag) ? `${flag}=${hide(value, flag.replace(/^-+/, ""), place)}` : pair,
        );
      }
      const isOption = path[1] === "plugin" && path[2] === "options" && !path.includes("headers");
      if (isOption || (path[1] === "mcp" && path.at(-2) === "env"))
        return CREDENTIAL_NAME.test(name)
          ? hide(text, name, place)
          : URL.canParse(text) && text.includes("://")
            ? hideInUrl(text, place)
            : hideVariables(text, name);
      if (name === "body" && /^[\w.-]+=/.test(text)) return hideInPairs(`?${text}`, place).slice(1);
      if (path.includes("query") && !CREDENTIAL_NAME.test(name) && looksRandom(hideVariables(text, name)))
        return hideUnnamed(text, place);
      if (path.includes("body") || path.includes("query"))
        return CREDENTIAL_NAME.test(name) ? hide(text, name, place) : hideVariables(text, name);
      if (path.includes("headers")) {
        if (PLAIN_HEADER.test(name))
          return URL.canParse(text) && /^https?:/.test(text) ? hideInUrl(text, place) : text;
        values.push(...partsOf(name, text).filter((part) => part && !/\{\{|\$\{/.test(part)));
        const scheme = /^(bearer|basic|token) +/i.exec(text)?.[0] ?? "";
        const hidden = scheme + hide(text.slice(scheme.length), name, place);
        // Beside a variable or a placeholder, other cookies may be written out.
        return /^cookie$/i.test(name)
          ? hidden.replace(/([^=;\s]+)=([^;{}]+)(?=;|$)/g, (pair, cookie, value) =>
              partsOf(name, pair).length > 0 ? `${cookie}=${hide(value, `cookie_${cookie}`, place)}` : pair,
            )
          : hidden;
      }
      if (/^(bearer|password|clientSecret|passphrase)$/.test(name))
        return hide(text, name === "bearer" ? "bearer_token" : name, place);
      if (/^(url|baseUrl|tokenUrl|proxy|upstream)$/.test(name)) return hideInUrl(text, place);
      return name === "apiKey" ? hide(text, "api_key", place) : text;
    },
  ) as Pick<Config, "target" | "judge" | "attacker" | "gateway">;

  return { stored: { ...config, ...access }, values, literalAt };
}
