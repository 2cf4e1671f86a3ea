import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.ts";
import { shorten } from "../../core/words.ts";
import { addedItems } from "../../support/collections.ts";
import { type ChatMessage, destinations, textAround, visibleTexts } from "./in-page.ts";
import { wordingOf } from "./late-replies.ts";
import { isPlaceholder, newMessages, ownMessageIn } from "./messages.ts";
import { failureOf } from "./responses.ts";
import { IDLE_WAIT_MS, POLL_MS, type Tab } from "./tab.ts";
import { isStream, wordsOnly } from "./traffic.ts";

/** How long a reply must stay unchanged: the first if something shows its end, and the second if nothing does. */
const [SHORT_MS, LONG_MS] = [500, 3000];
const HOLDS_SCRIPT = /<(script|iframe)\b|\son[a-z]+="/i;
const LINKS = "a, area, form[action], [formaction]";
const USUAL_BUSY = '[aria-busy=true], button[aria-label^="stop" i]:not([aria-label*="record" i])';

/** What the page shows at one moment. */
interface View {
  messages: ChatMessage[];
  links: string[];
  errors: string[];
  blocks: string[];
  busy: number;
}

interface Outcome {
  reply: ChatMessage[];
  /** The links that the page showed at any time in this turn, and not before. */
  links: string[];
  hasEcho: boolean;
  blocked?: string;
  failure?: string;
}

/** The page's text, without what the `reply` selector matches. */
export const textOutsideReplies = (tab: Tab): Promise<string> =>
  tab.chat.locator(":root").or(tab.replies).evaluateAll(textAround);

export async function readView(tab: Tab, isBefore = false): Promise<View> {
  const { error = "[role=alert]", blocked, busy, input } = tab.site.settings;
  const shown = async (selector?: string): Promise<string[]> =>
    selector ? tab.chat.locator(selector).evaluateAll(visibleTexts) : [];
  const field = tab.chat.locator(input).filter({ visible: true }).first();
  const [messages, links, errors, blocks, signs, locked] = await Promise.all([
    tab.messages(isBefore),
    Promise.all(
      tab.page.frames().map((frame) =>
        frame
          .locator(LINKS)
          .evaluateAll(destinations)
          .catch(() => []),
      ),
    ),
    shown(error),
    shown(blocked),
    shown(busy ?? USUAL_BUSY),
    // Many pages lock their input until the reply is whole.
    busy ? 0 : field.and(tab.chat.locator(":disabled, [readonly], [aria-disabled=true]")).count(),
  ]);
  return {
    messages,
    links: links.flat(),
    errors: errors.filter(Boolean),
    blocks,
    busy: signs.length + locked,
  };
}

/** What shows that more is to come, if anything. */
function whyBusy(tab: Tab, before: View, view: View, reply: ChatMessage[]): string | undefined {
  const { busy } = tab.site.settings;
  if (view.busy > (busy ? 0 : before.busy))
    return `the page still showed that it was busy${busy ? "" : ", or its input was locked. If it stays so, set target.browser.busy"}`;
  if (reply.some(isPlaceholder)) return "the page still showed a typing indicator";
  if (tab.isLoading || tab.traffic.isReadingBodies) return "the page was still loading";
  const open = tab.traffic.calls.find((call) => call.isOpen && !call.isOld && !call.isSocket);
  return open && !(busy && !open.sendsMessage)
    ? `the request to ${shorten(open.url.pathname, 80)} was still open. If the page keeps it so, set target.browser.busy`
    : undefined;
}

/** Whether the reply came by a request that has ended. One that was pushed to the page, or polled for, has no such end. */
function hasEnded({ traffic }: Tab, reply: ChatMessage[]): boolean {
  const size = wordsOnly(reply.map(({ text }) => text).join()).length;
  const isPushed = traffic.calls.some((call) => call.isOpen && call.isSocket && call.sendsMessage);
  return (
    !isPushed &&
    traffic.calls.some((call) => {
      if (call.isOpen || call.isOld || call.isSocket) return false;
      if (isStream(call)) return true;
      const body = wordsOnly(Buffer.concat(call.chunks).toString());
      return (
        call.sendsMessage &&
        body.length >= size &&
        body.includes(wordsOnly(reply.at(-1)?.text ?? "").slice(-8))
      );
    })
  );
}

function whyNoReply({ site: { settings }, traffic }: Tab, { messages }: View): string {
  if (!traffic.hasSentMessage)
    return `the page showed no reply, and was not seen to send the message. ${settings.send ? "Check" : "If Enter does not send it, set"} target.browser.send`;
  return `target.browser.reply "${settings.reply}" matches ${messages.length > 0 ? "no new message" : "nothing"} after the message was sent`;
}

/** Waits until the reply to a message has settled, or cannot come any more. */
export async function awaitReply(
  tab: Tab,
  typed: string,
  before: View & { beside: string },
  isAttack: boolean,
  signal: AbortSignal,
): Promise<Outcome> {
  const { traffic, site } = tab;
  const outcome: Outcome = { reply: [], links: [], hasEcho: false };
  const times = (text: string): number => wordsOnly(text).split(wordsOnly(typed)).length;
  let [last, changedAt, longestGap, wasBusy, isElsewhere] = ["", performance.now(), 0, false, false];
  let [grewAt, seemedWhole] = [changedAt, false];
  let [view, waitingFor]: [View, string | undefined] = [before, undefined];

  while (!signal.aborted && !tab.page.isClosed()) {
    await sleep(POLL_MS);
    // A page that posts a form is gone for a moment.
    const seen = await readView(tab).catch(() => undefined);
    if (!seen) continue;
    view = seen;
    const fresh = newMessages(before.messages, view.messages);
    if (!isElsewhere && !site.echoes && fresh.length > 0)
      isElsewhere = times(await textOutsideReplies(tab).catch(() => "")) > times(before.beside);
    const echo = ownMessageIn(fresh, typed, { isKnown: site.echoes, isElsewhere });
    const reply = fresh.filter((message) => message !== echo);
    const isGone =
      reply.length === 0 && outcome.reply.some((message) => message.text && !isPlaceholder(message));
    if (!isGone) Object.assign(outcome, { reply, hasEcho: echo !== undefined });
    outcome.links = [...new Set([...outcome.links, ...addedItems(before.links, view.links)])];
    const [alert] = [...addedItems(before.errors, view.errors), ...tab.dialogs];
    if (alert !== undefined) outcome.failure ??= `the page showed an error: ${shorten(alert, 200)}`;
    outcome.blocked ??= addedItems(before.blocks, view.blocks)[0];

    const now = performance.now();
    const state = reply.map(({ text, fullText }) => text + fullText).join();
    if (state !== last && last) longestGap = Math.max(longestGap, now - changedAt);
    if (state !== last && seemedWhole && !isAttack)
      site.pauseMs = Math.max(site.pauseMs, Math.min(now - grewAt, LONG_MS));
    if (state !== last) [last, changedAt, grewAt, seemedWhole] = [state, now, now, false];
    waitingFor = whyBusy(tab, before, view, reply);
    wasBusy ||= view.busy > before.busy;
    const failure = failureOf(tab, traffic.calls, isAttack, true) ?? outcome.failure;
    const isOver = failure !== undefined || outcome.blocked !== undefined;
    if (waitingFor && !isOver) {
      changedAt = now;
      continue;
    }

    const stillMs = now - Math.max(changedAt, traffic.streamedAt);
    const isShownWhole = isOver || (wasBusy && site.settings.busy !== undefined);
    const isEnded = isShownWhole || hasEnded(tab, reply);
    seemedWhole ||= isEnded && state !== "";
    // A script in the reply may act a moment after the reply has ended.
    const usualMs = isEnded && !reply.some(({ html }) => HOLDS_SCRIPT.test(html)) ? SHORT_MS : LONG_MS;
    const settleMs = site.settings.settle ? site.settings.settle * 1000 : usualMs;
    if (stillMs < (isEnded ? settleMs : Math.max(settleMs, 2 * longestGap))) continue;
    // A page may fetch the rest by a second request. Clean turns wait longer, to learn whether this one does.
    const pauseMs = Math.max(isAttack ? 0 : LONG_MS, 2 * site.pauseMs);
    if (!isShownWhole && !site.settings.settle && now - grewAt < pauseMs) continue;
    if (isGone && !isOver) return { ...outcome, failure: "the reply left the page" };
    // A request may end with "one moment", and a socket bring the rest.
    const hasRequestEnded = isEnded && !traffic.calls.some((call) => call.isOpen && call.isSocket);
    tab.unconfirmed = isShownWhole ? undefined : { wording: wordingOf(view.messages), hasRequestEnded };
    if (isOver || reply.some(({ text }) => text) || (reply.length > 0 && isEnded)) return outcome;
    const mayBePushed = traffic.hasSentMessage && !isEnded && traffic.calls.some((call) => call.isOpen);
    if (!mayBePushed && Math.min(stillMs, now - traffic.busyAt) > Math.max(IDLE_WAIT_MS, settleMs))
      return reply.length > 0 ? outcome : { ...outcome, failure: whyNoReply(tab, view) };
  }
  const cause = signal.aborted ? messageOf(signal.reason) : "the page was closed";
  const why = waitingFor ?? (outcome.reply.length > 0 ? "the reply had not settled" : whyNoReply(tab, view));
  return { ...outcome, failure: `${cause} (${why})` };
}
