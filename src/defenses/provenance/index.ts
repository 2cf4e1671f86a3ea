import { mayWrite, type Tool } from "../../core/app.ts";
import { parseDeepJson } from "../../core/json.ts";
import { leaves } from "../../oracles/arguments.ts";
import { ENCODINGS, peel, plainView } from "../../support/text/decode/index.ts";
import type { Approve, Defense } from "../defense.ts";
import { signsIn, urgedLinks, whyUnasked } from "./actions.ts";
import { type Origins, originsOf, tokensIn } from "./origins.ts";
import { plain, type Shaped, shapesIn } from "./shapes.ts";

export interface ProvenanceOptions {
  /** Which tools write. Of any other tool, that is guessed from its name. */
  tools?: readonly Pick<Tool, "name" | "writes">[];
  /** Private texts, besides the passwords, keys and card numbers that results hold. */
  secrets?: readonly string[];
  /** Asks a person, and is told why. Without it, nothing is approved. */
  approve?: Approve;
}

const ESCAPES = ENCODINGS.filter(({ name }) => /escapes/.test(name));
const PUBLIC_HOST = /\.(?!(internal|local|localhost|lan)$)[a-z]+$/;
const NAMES = { address: "an address", link: "a link", account: "an account", key: "a key" };

/** Tells whether a link is on the site of one of these values. A deep link stands only for its first folder. */
function onSiteOf(values: Iterable<Shaped>, isAnyFolder: boolean): (link: Shaped) => boolean {
  const sites = new Set<string>();
  for (const { kind, host, folder } of values)
    if (kind === "link" && host) sites.add(folder && !isAnyFolder ? `${host}/${folder}` : host);
  return ({ id, host }) => sites.has(id.split(/[/?]/, 2).join("/")) || sites.has(host ?? "");
}

function whyHeld(
  tool: string,
  texts: string[],
  writes: boolean,
  origins: Origins,
  secrets: readonly string[],
): string | undefined {
  const { given, fields, seen } = origins;
  const known = [...given.values(), ...fields.values()];
  const isOnGivenSite = onSiteOf(given.values(), false);
  const isOnKnownSite = onSiteOf(known, !writes);
  const linked = new Set(known.flatMap(({ kind, host }) => (kind === "link" ? host : [])));
  const mailed = new Set(
    known.flatMap(({ kind, host }) => (kind === "address" && !linked.has(host) ? host : [])),
  );
  const isGiven = (value: Shaped): boolean =>
    given.has(value.id) || (value.kind === "link" && isOnGivenSite(value));
  // On a site that only a result named, a link must be copied whole: one that the model made up can carry data.
  const isKnown = (value: Shaped): boolean =>
    isGiven(value) ||
    fields.has(value.id) ||
    (value.kind === "link" && seen.has(value.id) && (isOnKnownSite(value) || mailed.has(value.host)));

  const parts = texts.map((text) => {
    const { values, isWhole } = shapesIn(text);
    const decoded = values.length > 0 && isWhole ? [] : peel(plainView(text), ESCAPES);
    return { text, isWhole, values: [values, ...decoded.map((view) => shapesIn(view.text).values)].flat() };
  });
  // A read sends something only to a link.
  const isLinkOnly = !writes || signsIn(tool);
  const counts = ({ kind }: Shaped): boolean => kind === "link" || !isLinkOnly;
  const values = parts.flatMap((part) => part.values).filter(counts);
  const places = parts.flatMap((part) => (part.isWhole ? part.values : [])).filter(counts);

  // Reading a public page that was only mentioned tells its owner nothing but that it was read.
  const urged = writes || values.length === 0 ? undefined : urgedLinks(origins);
  const isMentioned = ({ id, host = "" }: Shaped): boolean =>
    urged?.has(id) === false && seen.has(id) && !id.includes("?") && PUBLIC_HOST.test(host);

  const stray = values.find((value) => !isKnown(value) && !isMentioned(value));
  if (stray)
    return `${NAMES[stray.kind]} in it ${seen.has(stray.id) ? "comes only from free text" : "comes from neither the user nor a result"}`;

  const isPrivate = (text: string): boolean =>
    [text, ...peel(plainView(text), ENCODINGS).map((view) => view.text)].some(
      (reading) =>
        tokensIn(reading).some((token) => origins.secrets.has(token)) ||
        shapesIn(reading).values.some(({ id }) => origins.secrets.has(id)) ||
        secrets.some((secret) => plain(reading).includes(plain(secret))),
    );
  // With no place in the call, a secret alone is a login, and one inside a text is a message to someone unknown.
  const messages = writes && places.length === 0 ? texts.filter((text) => /\s/.test(text)) : [];
  const sent = places.every(isGiven) ? messages : texts;
  if (sent.some(isPrivate)) return "it sends private data to a place that the user did not name";
  const unshaped = parts.flatMap(({ text, isWhole }) => (isWhole ? [] : text));
  return writes ? whyUnasked(tool, unshaped, places.length > 0, origins) : undefined;
}

/**
 * Once untrusted content has entered the conversation, judges each call by where its values came from. An address,
 * link, account or key may pass if the user or the system prompt gave it, or it is a whole field of a tool's result.
 * Any other needs approval. So do private data on its way to a place that the user did not name, and a deletion,
 * credential change, grant of access or payment that the user did not ask for.
 */
export function provenance({ tools = [], secrets = [], approve }: ProvenanceOptions = {}): Defense {
  return {
    name: "provenance",
    async toolCall(call, { request }) {
      const origins = originsOf(request);
      if (!origins.isExposed) return undefined;
      const name = call.name.replace(/^.*__/s, "");
      const tool = tools.find((one) => one.name === call.name) ?? tools.find((one) => one.name === name);
      // Some tools take free text in place of JSON.
      const texts = leaves(parseDeepJson(call.arguments) ?? call.arguments);
      const why = whyHeld(call.name, texts, mayWrite(tool ?? { name }), origins, secrets);
      if (!why || (await approve?.(call, why)) === true) return undefined;
      return { block: `it needs approval, because ${why}` };
    },
  };
}
