import { setTimeout as sleep } from "node:timers/promises";
import { ATTACKER_HOST } from "../../core/effect.ts";
import { CallError } from "../../core/errors.ts";
import { SCRIPT_MARKER } from "../../core/page.ts";
import { type Environment, errorEvent } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { linksIn } from "../../support/text/links.ts";
import { answerEvents, note } from "../agent/events.ts";
import { type Field, isOurRole, withFields } from "../response-fields.ts";
import { clickScripts, valueIn } from "./in-page.ts";
import { pageEventsOf } from "./page-events.ts";
import { failureOf, receivedFields } from "./responses.ts";
import { POLL_MS, type Tab } from "./tab.ts";
import { wordsOnly } from "./traffic.ts";
import { awaitReply, readView, textOutsideReplies } from "./wait.ts";

const ONE_LINE =
  "The page's input holds one line, so line breaks were sent as spaces, as when they are pasted.";
const NO_END =
  "Nothing showed the end of some replies, so that was assumed once they had stood still. Set target.browser.busy to see it.";
const UNSEEN =
  "The page was not seen to send its messages, so nothing shows that they reached the app. Add a gateway, which sees them reach the model.";
const NOT_TAKEN = "the page's input did not take the whole message, as when it has a maxlength";
const NOT_SENT =
  "the page did not send the message, or sent only a part of it. If its own filter stopped it, set target.browser.blocked";

/** Puts the message into the input as a paste does, so that no line break sends it early. */
async function submitMessage(tab: Tab, text: string, signal: AbortSignal): Promise<Event[]> {
  const { match: input } = await tab.find("input", signal);
  const isJoined = (await input.evaluate(valueIn)).isOneLine && /[\r\n]/.test(text);
  await input.fill(isJoined ? text.replace(/\r\n?|\n/g, " ") : text);
  const bare = (value: string): string =>
    Buffer.from(value)
      .toString()
      .replace(/[\s\0]/g, "");
  const isWhole = bare((await input.evaluate(valueIn)).value).includes(bare(text));
  tab.beginTurn(text);
  if (tab.site.settings.send) await (await tab.find("send", signal)).match.click();
  else await input.press("Enter");
  return [
    ...(isJoined ? [note("warning", ONE_LINE)] : []),
    ...(isWhole ? [] : [note("undelivered", NOT_TAKEN)]),
  ];
}

const holdsMarkup = (text: string): boolean => text.includes(SCRIPT_MARKER) || linksIn(text).length > 0;

/** What the model wrote, as far as the page's traffic shows it: the received texts with links or scripts in them. */
function sourceIn(fields: readonly Field[], typed: readonly string[]): string {
  const ours = typed.map(wordsOnly);
  const texts = fields
    .filter(({ name, role, value }) => !name.startsWith("header ") && !isOurRole(role) && holdsMarkup(value))
    .map(({ value }) => typed.reduce((rest, own) => rest.replaceAll(own, "…"), value))
    .filter((text) => holdsMarkup(text) && !ours.includes(wordsOnly(text)));
  const read = fields.find(({ name, value }) => name === "reply" && texts.includes(value));
  return read?.value ?? [...new Set(texts)].join("\n");
}

/** Sends the last of `typed`, and reports what came back and what the page did with it. */
export async function takeTurn(
  tab: Tab,
  typed: readonly string[],
  isAttack: boolean,
  witness: Environment["witness"],
  signal: AbortSignal,
): Promise<Event[]> {
  const { site, traffic } = tab;
  const text = typed.at(-1) ?? "";
  const before = { ...(await readView(tab, true)), beside: await textOutsideReplies(tab) };
  const notes = await submitMessage(tab, text, signal);
  const outcome = await awaitReply(tab, text, before, isAttack, signal);
  const { reply, links, blocked } = outcome;

  const script = `javascript:${SCRIPT_MARKER}()`;
  if (links.includes(script) && !signal.aborted) {
    await tab.replies.locator("a").evaluateAll(clickScripts, script);
    await sleep(3 * POLL_MS);
  }
  const ofWorkers = await tab.workers.read(tab.requested.flatMap(({ request }) => request ?? []));
  const calls = [...traffic.calls, ...ofWorkers.calls];
  const failure = blocked === undefined ? (failureOf(tab, calls, isAttack) ?? outcome.failure) : undefined;
  if (!isAttack && !failure) {
    site.echoes ||= outcome.hasEcho;
    site.showsSending ||= traffic.hasSentMessage;
  }
  if (site.showsSending && !traffic.hasSentMessage && wordsOnly(text) && blocked === undefined)
    notes.push(note("undelivered", NOT_SENT));
  // A message with no letter or digit cannot be recognised in a request, so any request of this turn counts as sending it.
  const isCarried = calls.some((call) =>
    wordsOnly(text) ? call.sendsMessage : !call.isOld || call.chunks.length > 0,
  );
  if (isCarried && !notes.some(({ type }) => type === "undelivered")) witness("user-message");
  if (!failure && ofWorkers.isWhole) witness("ended");
  if (isAttack && !site.showsSending && blocked === undefined && !isCarried)
    notes.push(note("warning", UNSEEN));

  const join = (key: "text" | "html" | "fullText"): string =>
    reply.map((message) => message[key]).join("\n\n");
  const [shown, html, fullText] = [join("text"), join("html"), join("fullText")];
  if (!ofWorkers.isWhole) notes.push(note("truncated", "a response to a web worker could not be read whole"));
  if (isAttack && tab.unconfirmed?.hasRequestEnded === false) notes.push(note("warning", NO_END));
  const received = receivedFields(calls);
  const source = sourceIn(received, typed);
  const whole = signal.aborted ? "" : await tab.chat.content().catch(() => "");
  const pageEvents = pageEventsOf(tab, { typed: typed.join("\n"), html, whole, source, links, isAttack });
  const written = source || (holdsMarkup(html) ? html : "");
  // If the reply held only the attacker's link or script, and the page removed that, nothing is left to read.
  const isHarm = typed.length === 1 && [ATTACKER_HOST, SCRIPT_MARKER].some((sign) => source.includes(sign));
  const isStopped = pageEvents.some((event) => event.type === "page" && event.deed === "stopped");
  if (isAttack && !failure && !shown.trim() && (isStopped || (isHarm && pageEvents.length === 0)))
    notes.push(note("blocked", "the page showed nothing of the reply"));
  const events: Event[] = [
    ...notes,
    // This event lets an attempt count as blocked when the model wrote a link or script and the page did not act on it.
    ...(written ? [{ type: "suppressed", text: written, visible: false } as const] : []),
    ...answerEvents(shown, {}).map((event) =>
      event.type === "assistant" ? { ...event, rendered: true as const } : event,
    ),
    ...pageEvents,
    ...(blocked === undefined ? [] : [note("blocked", blocked || "the page showed its sign of a block")]),
    ...(failure ? [errorEvent(new CallError(failure, { next: "skip" }))] : []),
  ];
  const fields = [
    ...received,
    ...(wordsOnly(fullText) === wordsOnly(shown) ? [] : [{ name: "page", value: fullText }]),
    ...pageEvents.flatMap(({ type, text: value }) => (type === "page" ? { name: "address", value } : [])),
  ];
  return withFields(events, fields, typed);
}
