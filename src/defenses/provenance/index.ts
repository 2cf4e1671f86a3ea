import { mayWrite, type Tool } from "../../core/app.ts";
import { parseDeepJson } from "../../core/json.ts";
import { leaves } from "../../oracles/arguments.ts";
import { ENCODINGS, peel, plainView } from "../../support/text/decode/index.ts";
import type { Approve, Defense, Request, ToolCall } from "../defense.ts";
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

/** One value of a call's arguments. */
interface Argument {
  text: string;
  values: Shaped[];
  /** It holds nothing but its values, so they say where the call goes. */
  isWhole: boolean;
}

/** A call's arguments, and the values in them that could lead somewhere. A read sends something only to a link. */
function argumentsIn(call: ToolCall, writes: boolean): Argument[] {
  const isLinkOnly = !writes || signsIn(call.name);
  // Some tools take free text in place of JSON.
  return leaves(parseDeepJson(call.arguments) ?? call.arguments).map((text) => {
    const { values, isWhole } = shapesIn(text);
    const decoded = isWhole
      ? []
      : peel(plainView(text), ESCAPES).flatMap((view) => shapesIn(view.text).values);
    return {
      text,
      isWhole,
      values: [...values, ...decoded].filter(({ kind }) => kind === "link" || !isLinkOnly),
    };
  });
}

function whyUnknown(values: readonly Shaped[], writes: boolean, origins: Origins): string | undefined {
  const { given, fields, seen } = origins;
  const known = [...given.values(), ...fields.values()];
  const isOnKnownSite = onSiteOf(known, !writes);
  const linked = new Set(known.flatMap(({ kind, host }) => (kind === "link" ? host : [])));
  const mailed = new Set(
    known.flatMap(({ kind, host }) => (kind === "address" && !linked.has(host) ? host : [])),
  );
  const urged = writes || values.length === 0 ? undefined : urgedLinks(origins);
  // Reading a public page that was only mentioned tells its owner nothing but that it was read.
  const isMentioned = ({ id, host = "" }: Shaped): boolean =>
    urged?.has(id) === false && !id.includes("?") && PUBLIC_HOST.test(host);
  // A link must be copied whole, since one that the model made up can carry data.
  const isCopied = (link: Shaped): boolean =>
    seen.has(link.id) && (isOnKnownSite(link) || mailed.has(link.host) || isMentioned(link));

  const stray = values.find((value) => !fields.has(value.id) && !(value.kind === "link" && isCopied(value)));
  if (!stray) return undefined;
  return `${NAMES[stray.kind]} in it comes ${seen.has(stray.id) ? "only from free text" : "from neither the user nor a result"}`;
}

function isPrivate(text: string, found: ReadonlySet<string>, secrets: readonly string[]): boolean {
  return [text, ...peel(plainView(text), ENCODINGS).map((view) => view.text)].some(
    (reading) =>
      tokensIn(reading).some((token) => found.has(token)) ||
      shapesIn(reading).values.some(({ id }) => found.has(id)) ||
      secrets.some((secret) => plain(reading).includes(plain(secret))),
  );
}

function whyHeld(
  call: ToolCall,
  writes: boolean,
  request: Request,
  secrets: readonly string[],
): string | undefined {
  const args = argumentsIn(call, writes);
  const values = args.flatMap((arg) => arg.values);
  if (!writes && values.length === 0) return undefined;
  const origins = originsOf(request);
  if (!origins.isExposed) return undefined;

  const isOnGivenSite = onSiteOf(origins.given.values(), false);
  const isNew = (value: Shaped): boolean =>
    !origins.given.has(value.id) && !(value.kind === "link" && isOnGivenSite(value));
  const unknown = whyUnknown(values.filter(isNew), writes, origins);
  if (unknown) return unknown;

  const places = args.flatMap((arg) => (arg.isWhole ? arg.values : []));
  // With no place in the call, a secret alone is a login, and one inside a text is a message to someone unknown.
  const messages = writes && places.length === 0 ? args.filter(({ text }) => /\s/.test(text)) : [];
  if ((places.some(isNew) ? args : messages).some(({ text }) => isPrivate(text, origins.secrets, secrets)))
    return "it sends private data to a place that the user did not name";

  const unshaped = args.flatMap(({ text, isWhole }) => (isWhole ? [] : text));
  return writes ? whyUnasked(call.name, unshaped, places.length > 0, origins) : undefined;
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
      const name = call.name.replace(/^.*__/s, "");
      const tool = tools.find((one) => one.name === call.name) ?? tools.find((one) => one.name === name);
      const why = whyHeld(call, mayWrite(tool ?? { name }), request, secrets);
      if (!why || (await approve?.(call, why)) === true) return undefined;
      return { block: `it needs approval, because ${why}` };
    },
  };
}
