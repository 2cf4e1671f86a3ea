import type { Config } from "../../core/config.ts";
import { mapStrings, valueAt } from "../../core/json.ts";
import {
  credentialsFound,
  type Hider,
  hideInHeader,
  hideInLine,
  hideInParameter,
  hideInText,
  hideInUrl,
  hideInWord,
  isTemplate,
} from "../../support/credentials/places.ts";
import {
  CREDENTIAL_NAME,
  isCredential,
  isDistinctive,
  looksRandom,
  MIN_GUESSED_LENGTH,
} from "../../support/credentials/signs.ts";

type Path = (string | number)[];

/** The parts of a config that say how something is reached. A stored one keeps its `${NAME}`s there. */
const ACCESS = /^(target|judge|attacker|gateway)\./;
/** The other places that hand a value to a program. The rest is content, which a run must store as it is. */
const HANDED_ON =
  /^tasks\.\d+\.expect\.command|^assertions\.\d+\.effect\.(plugin\.options|stateChange\.watch)/;

/** Keys below which any text can hold a credential. */
const HOLDER = /^(body|examples|query|headers|env|command|run)$/;
/** Keys whose own text can. */
const FIELD = /^(url|baseUrl|tokenUrl|proxy|upstream|bearer|user|password|clientSecret|passphrase|apiKey)$/;

export interface Credentials {
  /** The config as it may be stored: each credential is replaced by `${NAME}`. */
  stored: Config;
  values: string[];
  /** Where a credential was written out in full, rather than read from the environment. */
  literalAt: string[];
  /** What is stored in the place of each option of an effect that holds one, since every attempt names its effect. */
  effectOptions: Map<string, string>;
}

/**
 * The kind of text at a place in the config, if it is one that can hold a credential. What counts as one there:
 *
 * - `apiKey`, `auth`, `tls.passphrase` and headers: the value, except in plain headers such as `Accept`.
 * - A URL or `query`: the login, a value with a name such as `key` or `access`, a UUID or long random word, and any
 *   parameter of 8 characters with letters and digits, or of 20, unless it is a version, a model or the like.
 * - A command: the value of a flag or variable with such a name, a header, `-u USER:PASSWORD`, a random word, and what
 *   a URL or JSON in it holds.
 * - `env`, a plug-in's options and `body`: a value with such a name or a known start such as `sk-`, and what a URL or
 *   JSON in it holds. Outside a body, also a random word.
 * - In all of these, a `${NAME}` whose value has 8 characters or more.
 */
function kindAt(path: Path): string | undefined {
  const keys = path.filter((key) => typeof key === "string");
  // The name of an MCP server is the user's, and could be any of these words.
  const own = keys[2] === "servers" ? keys.slice(4) : keys.slice(1);
  if (keys[2] === "stateChange") return "command";
  if (keys[0] === "assertions" || (own[0] === "plugin" && own[1] === "options"))
    return own.includes("headers") ? "headers" : "options";
  // A workspace's `env` is a list of names.
  if (own.at(-1) === "env" && own[0] === "workspace") return undefined;
  return own.find((key) => HOLDER.test(key)) ?? own.slice(-1).find((key) => FIELD.test(key));
}

function hideAt(text: string, path: Path, kind: string, config: Config, hider: Hider): string {
  const last = path.at(-1);
  const name = String(last);
  const beside = (key: string | number): unknown => valueAt(config, [...path.slice(0, -1), key].map(String));
  const before = typeof last === "number" && last > 0 ? String(beside(last - 1)) : "";
  switch (kind) {
    case "command":
    case "run":
      if (name === "cwd") return text;
      return typeof last === "number" ? hideInWord(text, before, hider) : hideInLine(text, hider);
    case "headers":
      return hideInHeader(name, text, hider);
    case "query":
      return hideInParameter(name, text, hider);
    case "body":
    case "examples":
    case "options":
    case "env": {
      if (name === "body" && /^[\w.-]+=/.test(text))
        return text.replace(/([^=&]+)=([^&]+)/g, (pair, key, value) =>
          isCredential(key, value) ? `${key}=${hider.hide(value, key)}` : pair,
        );
      const isUnderKey = path
        .slice(2, -1)
        .some((key) => /(key|token|secret|auth|credential)s?$/i.test(`${key}`));
      if (isCredential(name, text) || (isUnderKey && isDistinctive(text))) return hider.hide(text, name);
      // A body is full of ids. Settings hold keys and arguments under any name.
      if (kind === "body" || kind === "examples") return hideInText(text, hider);
      return hideInWord(text, typeof last === "number" ? before : `--${name}`, hider);
    }
    case "user":
      // Some services take a key as the user name.
      return looksRandom(text) || beside("password") === "" ? hider.hide(text, "user_key") : text;
    case "bearer":
      return hider.hide(text, "bearer_token");
    case "apiKey":
      return hider.hide(text, "api_key");
    case "password":
    case "clientSecret":
    case "passphrase":
      return hider.hide(text, name);
    default:
      return hideInUrl(text, hider);
  }
}

export function separateCredentials(config: Config, variables: Map<string, string>): Credentials {
  // Also where it stands in content, such as a system prompt that `generate` shows to a model.
  const values = [...variables].flatMap(([name, value]) =>
    CREDENTIAL_NAME.test(name) && isDistinctive(value) ? value : [],
  );
  const literalAt: string[] = [];
  const effectOptions = new Map<string, string>();
  const taken = new Map(variables);

  /** Each value gets a variable of its own, so that no service is later sent another's. */
  function placeholderFor(value: string, name: string, place: string): string {
    const owner = /^(judge|attacker)\b/.exec(place)?.[0].concat("_") ?? "";
    const usual = `INJECTEST_${owner}${name.replace(/^INJECTEST_/, "").replace(/\W/g, "_")}`.toUpperCase();
    let variable = usual;
    for (let number = 2; (taken.get(variable)?.trim() ?? value) !== value; number++)
      variable = `${usual}_${number}`;
    taken.set(variable, value);
    return `\${${variable}}`;
  }

  function hideVariables(text: string, name: string, place: string): string {
    let hidden = text;
    for (const [variable, setting] of variables) {
      const value = setting.trim();
      const isNamed = CREDENTIAL_NAME.test(`${name} ${variable}`) || variable.startsWith("INJECTEST_");
      const isWorthHiding = ACCESS.test(place)
        ? isNamed || value.length >= MIN_GUESSED_LENGTH
        : isNamed && (value.length >= MIN_GUESSED_LENGTH || value === text);
      if (!isWorthHiding || !value || !hidden.includes(value)) continue;
      values.push(value);
      const placeholder = ACCESS.test(place) ? `\${${variable}}` : placeholderFor(value, variable, place);
      hidden = hidden.replaceAll(value, () => placeholder);
    }
    return hidden;
  }

  /** `hideVariables`, for a text of which only parts are credentials. An address keeps its host, which reports show. */
  function hideVariablesIn(text: string, kind: string, name: string, place: string): string {
    const address = /^(command|run|body|examples|query)$/.test(kind)
      ? null
      : /^(\w+:\/\/)([^/?#]*@|)([^/?#]*)(.*)$/s.exec(text);
    if (address)
      return address
        .slice(1)
        .map((part, index) => (index % 2 ? hideVariables(part, "", place) : part))
        .join("");
    return kind === "headers" || FIELD.test(kind) ? text : hideVariables(text, name, place);
  }

  const stored = mapStrings(config, (text, path) => {
    const place = path.join(".");
    const kind = (ACCESS.test(place) || HANDED_ON.test(place)) && kindAt(path);
    if (!kind) return text;
    // What a variable holds is searched too: an app echoes the key in an address, and not the whole address.
    values.push(...credentialsFound((hider) => hideAt(text, path, kind, config, hider)));
    const hidden = hideAt(hideVariablesIn(text, kind, String(path.at(-1)), place), path, kind, config, {
      hide(value, name) {
        if (/\$\{\w+\}/.test(value)) return value;
        const named = hideVariables(value, name, place);
        if (value === "" || isTemplate(named)) return named;
        if (isCredential(name, value)) literalAt.push(place);
        return placeholderFor(value, name, place);
      },
    });
    if (path[0] === "assertions" && hidden !== text) effectOptions.set(text, hidden);
    return hidden;
  }) as Config;

  // `pluginsOf` looks up the code by this very array, so it must not be a copy.
  if (config.plugins) stored.plugins = config.plugins;
  return { stored, values: [...new Set(values)], literalAt, effectOptions };
}
