import type { IncomingHttpHeaders } from "node:http";
import { WIRES, wireFor } from "../../models/wires/table.ts";
import { LOOPBACK } from "../../support/net/route.ts";
import { Refused } from "../gateway/bodies.ts";
import { credentialsOf } from "../gateway/credentials.ts";
import { type Steer, upstreamUrl } from "../gateway/server.ts";
import type { Before } from "./environment.ts";
import { ALL_PROVIDERS, PROVIDERS, providerAt, providerOfKey } from "./providers.ts";

/** One base-URL variable, and where it led before. */
interface Upstream {
  variable: string;
  provider: (typeof ALL_PROVIDERS)[number];
  base: URL;
  /** The variable was not set, so `base` is the provider's public address. */
  isDefault: boolean;
}

/** The gateway tells providers apart by this start of the path, since several speak the same wire. */
const VIA = /^\/via\/(\w+)(.*)$/s;
/** For a call that did not come through a provider's variable. Any other wire is OpenAI's. */
const VARIABLE_OF = new Map([
  [WIRES.messages, "ANTHROPIC_BASE_URL"],
  [WIRES.gemini, "GOOGLE_GEMINI_BASE_URL"],
  [WIRES.bedrock, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
  [WIRES.ollama, "OLLAMA_HOST"],
]);

const trimmed = (path: string): string => path.replace(/\/+$/, "");

function heldIn(variable: string, { values }: Before): string | undefined {
  const value = values[variable]?.trim();
  if (variable.startsWith("AWS_")) return value ?? values.AWS_ENDPOINT_URL;
  // Ollama's may be a bare host.
  const isBare = variable === "OLLAMA_HOST" && value && !value.includes("://");
  return isBare ? `http://${value.replace(/^[^:/]+(?=\/|$)/, "$&:11434")}` : value;
}

/**
 * The variables to point at the gateway. An SDK may read two of one provider's. So where one is set and the calls
 * are passed on, the others are left unset: their default could take its place.
 */
export function upstreamsOf(before: Before, isPassedOn: boolean, gatewayPort?: number): Upstream[] {
  const isGateway = (url: URL | null): boolean =>
    url !== null && LOOPBACK.test(url.hostname) && Number(url.port) === gatewayPort;
  const held = (variable: string): string | undefined => {
    const value = heldIn(variable, before);
    return value && !isGateway(URL.parse(value)) ? value : undefined;
  };
  // It is in another .env, which the app may or may not load. A guess could send a proxy's key to the provider.
  const isInDoubt = (variable: string): boolean => before.has(variable) && !before.values[variable];
  // Azure's client for Node prefers OpenAI's variable to its own, and fails when it is given both.
  const isAzureOnly = before.has("AZURE_OPENAI_ENDPOINT") && !before.has("OPENAI_API_KEY");
  return ALL_PROVIDERS.flatMap((provider) => {
    const urls = Object.entries(provider.urls);
    const isLeft =
      (isPassedOn && urls.some(([name]) => held(name) || isInDoubt(name))) ||
      (isAzureOnly && provider.urls === PROVIDERS.OpenAI.urls);
    return urls.flatMap(([variable, usual]) => {
      const base = URL.parse(held(variable) ?? (isLeft ? "" : (usual ?? "")));
      return base && /^https?:$/.test(base.protocol)
        ? { variable, provider, base, isDefault: !held(variable) }
        : [];
    });
  });
}

/** What a variable is set to. It keeps its old path, since some SDKs decide by that what to add. */
export function addressFor(
  { variable, provider, base }: Upstream,
  gateway: string,
  isPassedOn: boolean,
): string {
  const { origin, host } = new URL(gateway);
  if (!isPassedOn) return provider.urls[variable] || base.pathname.includes("/v1") ? gateway : origin;
  const login = base.username && `${base.username}:${base.password}@`;
  return `http://${login}${host}/via/${variable}${trimmed(base.pathname)}${base.search}`;
}

/** Refuses a call that would bring one provider's key to another. */
function checkKeys(url: URL, headers: IncomingHttpHeaders, through?: Upstream): void {
  const owner = credentialsOf(headers, url).map(providerOfKey).find(Boolean);
  const receiver = providerAt(url.hostname);
  const fix = `Set ${through ? `${through.variable} or ` : ""}gateway.upstream to the address that the app's model has`;
  if (owner && receiver && owner !== receiver)
    throw new Refused(403, `it holds a key of ${owner.name}'s, which must not go to ${url.host}. ${fix}`);
  if (!owner && through?.isDefault && through.provider.isBorrowed)
    throw new Refused(
      403,
      `it holds no key of ${through.provider.name}'s, so it may not be meant for ${url.host}. ${fix}`,
    );
}

/** Sends each call where the app would have sent it, or else to the `upstream` that the user named. */
export function steering(before: Before, upstream: string | undefined, gatewayPort?: number): Steer {
  const upstreams = upstreamsOf(before, true, gatewayPort);
  return (method, { pathname, search }, headers) => {
    if (upstream) {
      const url = upstreamUrl(upstream, pathname, search);
      checkKeys(url, headers);
      return { url, path: pathname };
    }
    const [, named, rest = ""] = VIA.exec(pathname) ?? [];
    const variable = named ?? VARIABLE_OF.get(wireFor(method, pathname) as never) ?? "OPENAI_BASE_URL";
    const through = upstreams.find((one) => one.variable === variable);
    if (!through) throw new Refused(502, "nothing says where it is to go. Set gateway.upstream");

    const { base, provider, isDefault } = through;
    const url = named
      ? Object.assign(new URL(base.origin), { pathname: rest, search })
      : upstreamUrl(base.href, pathname, search);
    const { prefix, hosts, hostFor } = provider;
    if (prefix && hosts?.test(url.hostname) && !url.pathname.startsWith(`${prefix}/`))
      url.pathname = prefix + url.pathname;
    const region = before.values.AWS_REGION ?? before.values.AWS_DEFAULT_REGION;
    if (isDefault && hostFor) url.hostname = hostFor(url.pathname, headers.authorization ?? "", region);
    checkKeys(url, headers, through);
    const own = trimmed(base.pathname);
    return { url, path: named ? rest.slice(rest.startsWith(own) ? own.length : 0) : pathname };
  };
}
