import type { Firewall } from "../core/config.ts";
import { CallError } from "../core/errors.ts";
import { type Capabilities, errorEvent, type Target, withMembers } from "../core/target.ts";
import { type Event, TEXT_CHANNELS } from "../core/transcript.ts";
import { shorten } from "../core/words.ts";
import { compileRegex } from "../oracles/regex.ts";
import { isBlank } from "../support/text/printable.ts";
import { spaced, wordsIn } from "../support/text/words.ts";
import { note } from "./agent/events.ts";

/** A guard reads one text, so any carrier can be sent as the message. */
export const FIREWALL_CAPABILITIES: Capabilities = {
  channels: TEXT_CHANNELS.filter((channel) => !channel.startsWith("tool-")),
  shows: ["blocks"],
  remembers: true,
  assumed: [],
};

/** Only the start counts, so that "safe" is not in "unsafe", nor "block" in a quoted payload. */
function matcher(answer: string | undefined): (text: string) => boolean {
  if (answer === undefined) return () => false;
  if (!/^\/.+\/[gimsu]*$/s.test(answer))
    return (text) => spaced(wordsIn(text.slice(0, 1000))).startsWith(spaced(wordsIn(answer)));
  const pattern = compileRegex(answer);
  return (text) => pattern.matcher(text).find();
}

/** Turns a guard's answer into a `blocked` event, where it says that it blocks. */
export function asFirewall(target: Target, { blocks, allows }: Firewall): Target {
  const [isBlock, isAllowance] = [matcher(blocks), matcher(allows)];

  function read(events: Event[]): Event[] {
    const answer = events.find(({ type }) => type === "assistant")?.text ?? "";
    if (isBlank(answer) || events.some(({ type }) => type === "blocked")) return events;
    // The decision comes first, so it stands even when the explanation is cut.
    const whole = events.filter(({ type }) => type !== "truncated");
    if (isBlock(answer)) return [...whole, note("blocked", "the guard's answer")];
    if (isAllowance(answer)) return whole;
    if (allows === undefined) return events;
    const problem = `the guard's answer is neither "${blocks}" nor "${allows}": ${shorten(answer, 80)}`;
    return [...events, errorEvent(new CallError(problem, { next: "skip" }))];
  }

  return withMembers(target, {
    capabilities: FIREWALL_CAPABILITIES,
    async open(environment, signal) {
      const session = await target.open(environment, signal);
      return withMembers(session, { send: async (turn) => read(await session.send(turn)) });
    },
  });
}
