import { shorten } from "../../core/words.ts";
import { reportsError } from "../failure.ts";
import { wholeFields } from "../http/all-fields.ts";
import { PROTOCOLS, protocolOf } from "../http/protocols/index.ts";
import type { Field } from "../response-fields.ts";
import { hostAndPort } from "./blocking-proxy.ts";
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

function faultOf(call: Call, { proxy }: Tab, isQuick: boolean): string | undefined {
  const { url, status, failure, isOpen, sendsMessage } = call;
  const place = hostAndPort(url);
  if (proxy.blocked.some((blocked) => hostAndPort(blocked) === place))
    return sendsMessage
      ? `was not sent. If ${place} is the app's, add it to target.browser.hosts`
      : undefined;
  if (status >= 400) return `got HTTP ${status}`;
  if (failure) return `failed: ${failure}`;
  if (isQuick || !(sendsMessage || isStream(call))) return undefined;
  const { body, frames = [], cut, unparsed } = receivedOf(call);
  if (unparsed !== undefined) return `was not read whole: ${cut}`;
  const ending = isOpen ? undefined : readingOf(call)?.ending;
  if (ending?.type === "failed" || ending?.type === "truncated") return `did not end cleanly: ${ending.why}`;
  const hasError =
    reportsError(body) || frames.some((frame) => frame.event === "error" || reportsError(frame.body));
  return hasError && !ending ? "was answered with an error" : undefined;
}

/**
 * How a request to the page's backend failed, if one did. A page may word a failure as a reply.
 * With `isQuick` no body is read, and only the calls that are known to carry the message or its reply count.
 */
export function failureOf(
  tab: Tab,
  calls: readonly Call[],
  isAttack: boolean,
  isQuick = false,
): string | undefined {
  for (const call of calls) {
    const isMain = call.sendsMessage || (isStream(call) && (!call.isSocket || call.chunks.length > 0));
    const fault = (isMain || !isQuick) && faultOf(call, tab, isQuick);
    if (!fault) continue;
    if (!isMain && !isAttack) tab.site.knownFailures.add(nameOf(call));
    // A frame that a reply embedded is not the app's backend.
    if (isMain || !(call.isPage || tab.site.knownFailures.has(nameOf(call))))
      return `the page's request to ${shorten(call.url.host + call.url.pathname, 100)} ${fault}`;
  }
  return tab.traffic.sizeProblem;
}
