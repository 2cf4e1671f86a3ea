import { shorten } from "../../core/words.ts";
import { reportsError } from "../failure.ts";
import { wholeFields } from "../http/everything.ts";
import { PROTOCOLS, protocolOf } from "../http/protocols/index.ts";
import type { Field } from "../whole.ts";
import { placeOf } from "./sink.ts";
import type { Tab } from "./tab.ts";
import { type Call, isStream, receivedOf } from "./traffic.ts";

const NOT_TEXT = /^(image|audio|video|font)\/|wasm|pdf|zip/;

const nameOf = ({ url }: Call): string => url.host + url.pathname.replace(/[^/]*\d[^/]*/g, "*");

function readingOf(call: Call): ReturnType<(typeof PROTOCOLS)[string]["read"]> | undefined {
  const received = receivedOf(call);
  return PROTOCOLS[protocolOf(received) ?? ""]?.read(received);
}

/** Every string that the page received in this turn, and what a known protocol makes of it. */
export function receivedFields(calls: readonly Call[]): Field[] {
  return calls
    .filter(({ chunks, headers }) => chunks.length > 0 && !NOT_TEXT.test(headers["content-type"] ?? ""))
    .flatMap((call) => {
      const { text = "", reasoning = "" } = readingOf(call) ?? {};
      const read = Object.entries({ reply: text, reasoning }).map(([name, value]) => ({ name, value }));
      return [...read.filter(({ value }) => value), ...wholeFields(receivedOf(call))];
    });
}

function faultOf(call: Call, { sink }: Tab, isQuick: boolean): string | undefined {
  const { url, status, failure, isOpen, carries } = call;
  const place = placeOf(url);
  if (sink.caught.some((caught) => placeOf(caught) === place))
    return carries ? `was not sent. If ${place} is the app's, add it to target.browser.hosts` : undefined;
  if (status >= 400) return `got HTTP ${status}`;
  if (failure) return `failed: ${failure}`;
  if (isQuick || !(carries || isStream(call))) return undefined;
  const { body, frames = [], cut, unparsed } = receivedOf(call);
  if (unparsed !== undefined) return `was not read whole: ${cut}`;
  const ending = isOpen ? undefined : readingOf(call)?.ending;
  if (ending?.type === "failed" || ending?.type === "truncated") return `did not end cleanly: ${ending.why}`;
  const hasError =
    reportsError(body) || frames.some((frame) => frame.event === "error" || reportsError(frame.body));
  return hasError && !ending ? "was answered with an error" : undefined;
}

/**
 * Why the page's backend cannot be said to have answered, if that is so. A page may word a failure as a reply.
 * With `isQuick` no body is read, and only the calls that the reply is known to rest on count.
 */
export function failureOf(
  tab: Tab,
  calls: readonly Call[],
  isAttack: boolean,
  isQuick = false,
): string | undefined {
  for (const call of calls) {
    const isMain = call.carries || (isStream(call) && (!call.isSocket || call.chunks.length > 0));
    const fault = (isMain || !isQuick) && faultOf(call, tab, isQuick);
    if (!fault) continue;
    if (!isMain && !isAttack) tab.site.noise.add(nameOf(call));
    // A frame that a reply brought along is not the backend.
    if (isMain || !(call.isPage || tab.site.noise.has(nameOf(call))))
      return `the page's request to ${shorten(call.url.host + call.url.pathname, 100)} ${fault}`;
  }
  return tab.traffic.excess;
}
