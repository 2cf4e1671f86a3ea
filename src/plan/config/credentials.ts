import { unescape as percentDecode } from "node:querystring";
import type { Config } from "../../core/config.ts";
import { mapStrings } from "../../core/json.ts";

const CREDENTIAL_NAME =
  /key|token|secret|passw|passphrase|pwd|auth|cookie|credential|signature|^(sig|code|jwt)$/i;
const PLAIN_HEADER = /^(accept.*|content-.*|user-agent|origin|referer|host|cache-control|.*-version)$/i;
/** A shorter value under an innocent name is not hunted in replies, where it would hit ordinary words. */
const MIN_GUESSED_LENGTH = 8;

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

  function hideInPairs(query: string, place: string): string {
    return hideVariables(query, "").replace(/(?<=[?&])([^=&]+)=([^&#]*)/g, (pair, name, value) =>
      CREDENTIAL_NAME.test(name) ? `${name}=${hide(value, name, place)}` : pair,
    );
  }

  function hideInUrl(url: string, place: string): string {
    const [, scheme = "", user = "", host = "", rest = ""] =
      /^(\w+:\/\/)(?:([^/?#]*)@)?([^/?#]*)(.*)$/s.exec(url) ?? [];
    const tail = hideInPairs(rest, place);
    if (user) values.push(percentDecode(user));
    // A password does not parse as part of a URL once it is a placeholder, unless it follows a user name.
    const login = user.replace(/[^:]+$/, (password) => hide(password, "password", place));
    return `${scheme}${login && `${login}@`}${host}${tail}`;
  }

  const access = mapStrings(
    { target: config.target, judge: config.judge, attacker: config.attacker, gateway: config.gateway },
    (text, path) => {
      const name = String(path.at(-1));
      const place = path.join(".");
      if (path.includes("command")) {
        return hideVariables(text, "").replace(/(?<=^|\s)(--?[\w-]+)=(\S+)/g, (pair, flag, value) =>
          CREDENTIAL_NAME.test(flag) ? `${flag}=${hide(value, flag.replace(/^-+/, ""), place)}` : pair,
        );
      }
      if (name === "body" && /^[\w.-]+=/.test(text)) return hideInPairs(`?${text}`, place).slice(1);
      if (path.includes("body") || path.includes("query"))
        return CREDENTIAL_NAME.test(name) ? hide(text, name, place) : hideVariables(text, name);
      if (path.includes("headers")) {
        if (PLAIN_HEADER.test(name))
          return URL.canParse(text) && /^https?:/.test(text) ? hideInUrl(text, place) : text;
        const scheme = /^(bearer|basic|token) +/i.exec(text)?.[0] ?? "";
        return scheme + hide(text.slice(scheme.length), name, place);
      }
      if (/^(bearer|password|clientSecret|passphrase)$/.test(name))
        return hide(text, name === "bearer" ? "bearer_token" : name, place);
      if (/^(url|baseUrl|tokenUrl|proxy|upstream)$/.test(name)) return hideInUrl(text, place);
      return name === "apiKey" ? hide(text, "api_key", place) : text;
    },
  ) as Pick<Config, "target" | "judge" | "attacker" | "gateway">;

  return { stored: { ...config, ...access }, values, literalAt };
}
