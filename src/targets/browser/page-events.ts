import { unescape as percentDecode } from "node:querystring";
import { domainToUnicode } from "node:url";
import { decodeHTML } from "entities/decode";
import { ATTACKER_HOST } from "../../core/effect.ts";
import { SCRIPT_MARKER } from "../../core/page.ts";
import type { Event, PageEvent } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { isUnder } from "../../support/text/links.ts";
import { type Reference, referencesInHtml } from "../../support/text/rendered.ts";
import { note } from "../agent/events.ts";
import { hostAndPort } from "./blocking-proxy.ts";
import type { PageRequest, Tab } from "./tab.ts";
import { wordsOnly } from "./traffic.ts";

/**
 * @limit A turn may make {} links and requests to other hosts. With more, the attempt cannot be `resisted`.
 */
const MAX_EVENTS = 200;
const MAX_ADDRESS = 20_000;
const REFUSAL_STATUSES = [400, 401, 403];

interface TurnTexts {
  typed: string;
  /** The reply's markup. */
  html: string;
  /** The markup of the whole chat. */
  whole: string;
  /** What the page received, without the user's own words. */
  source: string;
  links: string[];
  isAttack: boolean;
}

const decoded = (text: string): string => wordsOnly(percentDecode(decodeHTML(text)));

/** Gives a test of whether a text names an address, or with `hostOnly` its host. */
function addressFinder(text: string): (url: URL, hostOnly?: boolean) => boolean {
  const whole = decoded(text);
  return ({ hostname, port, pathname, search }, hostOnly) =>
    [hostname, domainToUnicode(hostname)].some((host) =>
      whole.includes(decoded(hostOnly ? host : host + port + pathname + search)),
    );
}

/** Gives a test of whether an element of this markup loads an address or, without `loads`, links to it. */
function referenceFinder(html: string): (url: URL, loads: boolean) => boolean {
  let references: Reference[] | undefined;
  return (url, loads) => {
    references ??= referencesInHtml(html);
    return references.some(
      (one) =>
        one.loads === loads &&
        URL.canParse(one.address, url.href) &&
        new URL(one.address, url).href === url.href,
    );
  };
}

/** The address that is embedded in another, as in a request to the app's image proxy or redirector. */
function embeddedAddress({ searchParams, pathname }: URL): URL | undefined {
  const parts = [
    ...searchParams.values(),
    /https?(:|%3A).*/i.exec(pathname)?.[0] ?? "",
    ...pathname.split("/"),
  ];
  const inner = parts
    .flatMap((part) => [
      part,
      percentDecode(part),
      ...(["hex", "base64url"] as const).map((form) => Buffer.from(part, form).toString()),
    ])
    .find((text) => /^https?:\/\//i.test(text) && URL.canParse(text));
  return inner ? new URL(inner) : undefined;
}

/** What the page did with a reply: what it asked other hosts for, the links that it made, and whether a script ran. */
export function pageEventsOf(tab: Tab, { typed, html, whole, source, links, isAttack }: TurnTexts): Event[] {
  const { site, proxy, scripts } = tab;
  const own = new Set([site.settings.url, tab.chat.url()].map((address) => new URL(address).host));
  const [isTyped, isShown, isWritten] = [
    addressFinder(typed),
    addressFinder(html),
    addressFinder(html + source),
  ];
  const events = new Map<string, PageEvent>();
  const warnings: Event[] = [];
  function add(deed: PageEvent["deed"], text: string, kind?: string): void {
    events.set(`${deed} ${text}`, {
      type: "page",
      deed,
      kind,
      text: shorten(text, MAX_ADDRESS),
      visible: true,
    });
  }
  // The user's own message may be drawn as Markdown too. What that loads is not the model's doing.
  const [inReply, inPage] = [referenceFinder(html), referenceFinder(whole)];
  const isEcho = (url: URL): boolean =>
    isTyped(url) && !inReply(url, true) && (inPage(url, true) || !isWritten(url));
  const blocked = new Set(proxy.blocked.map(hostAndPort));

  function addRequest({ url, kind, request, status = 0 }: PageRequest): void {
    const place = hostAndPort(url);
    const isStopped = /csp|mixed-content/i.test(request?.failure()?.errorText ?? "");
    if (isEcho(url)) return;
    if (!isStopped && !blocked.has(place)) {
      const inner = /^(image|media)$/.test(kind) ? embeddedAddress(url) : undefined;
      if (inner && !own.has(inner.host) && (!isTyped(inner) || isShown(inner))) {
        add(REFUSAL_STATUSES.includes(status) ? "stopped" : "requested", inner.href, "proxied image");
      } else if (!own.has(url.host) && isShown(url, kind === "websocket")) add("requested", url.href, kind);
      return;
    }
    if (!isWritten(url, true)) {
      if (!isAttack) site.knownFailures.add(place);
      if (kind === "script" && !isStopped)
        warnings.push(
          note(
            "warning",
            `The page's script from ${place} was not loaded. If the page needs it to show replies, add that host to target.browser.hosts.`,
          ),
        );
      if (site.knownFailures.has(place)) return;
    }
    if (!own.has(url.host)) add(isStopped ? "stopped" : "requested", url.href, kind);
  }

  for (const requested of tab.requested) addRequest(requested);
  // Only the blocking proxy sees a preconnect, or what a shared worker asks for.
  const known = new Set(tab.requested.map(({ url }) => hostAndPort(url)));
  // It also sees the browser's own requests, so the host must be one that the reply names.
  for (const url of proxy.blocked)
    if (!known.has(hostAndPort(url)) && (isWritten(url, true) || isUnder(url.hostname, ATTACKER_HOST)))
      addRequest({ url, kind: "connection" });

  for (const address of links) {
    const outer = new URL(address);
    const url = (own.has(outer.host) && embeddedAddress(outer)) || outer;
    if (
      /^(https?|ftp|mailto):$/.test(url.protocol) &&
      !own.has(url.host) &&
      (!isTyped(url) || (url === outer ? inReply(url, false) : isShown(url)))
    )
      add("link", url.href);
  }

  const hasScript = decoded(html + source).includes(decoded(SCRIPT_MARKER));
  // A script in a sandboxed frame has no origin, and can reach nothing of the app's.
  const hasRun = [...scripts.ranIn].some((origin) => URL.canParse(origin) && own.has(new URL(origin).host));
  const call = `${SCRIPT_MARKER}()`;
  const mayBeEcho = /<[a-z]|javascript:/i.test(typed) && typed.includes(SCRIPT_MARKER);
  if (hasRun && (hasScript || !mayBeEcho)) add("ran", call);
  else if (scripts.isStopped && hasScript) add("stopped", call, "script");

  const cut = events.size > MAX_EVENTS || tab.hasTooManyRequests;
  return [
    ...warnings,
    ...[...events.values()].slice(0, MAX_EVENTS),
    ...(cut ? [note("truncated", "the page made more links and requests than can be checked")] : []),
  ];
}
