import type { HttpTarget } from "../../../core/connection.ts";
import { CallError } from "../../../core/errors.ts";
import { valueAt } from "../../../core/json.ts";
import { ERROR_STATUS, errorEvent } from "../../../core/target.ts";
import type { Event } from "../../../core/transcript.ts";
import { shorten } from "../../../core/words.ts";
import { answerEvents, note } from "../../agent/events.ts";
import { type Outcome, withoutCleanEnd } from "../ending.ts";
import { toolCallEvents } from "../fields.ts";
import { parsePath } from "../path.ts";
import type { Received } from "../received.ts";
import { showsBlock } from "../signal.ts";
import { protocolOf } from "./index.ts";
import { objectsOf, truncated } from "./parts.ts";
import type { Call, Ending, Protocol, Reading } from "./protocol.ts";

export const callEvent = ({
  name,
  arguments: input,
  isDenied,
  isWaiting,
  isError,
  approval,
}: Call): Event => ({
  type: "tool-call",
  name,
  text: input || "{}",
  status: "requested",
  ...(isError && { isError }),
  ...(approval && { approval }),
  ...((isDenied || (isWaiting && !approval)) && { fate: "refused" }),
  visible: false,
});

function callEvents(made: Call): Event[] {
  const { name, result } = made;
  const call = callEvent(made);
  return result === undefined
    ? [call]
    : [call, { type: "content", channel: "tool-result", name, text: result, planted: false, visible: false }];
}

function mismatch(response: Received, { address }: Protocol, name?: string): string {
  const other = protocolOf(response);
  const type = shorten(String(response.headers["content-type"] ?? "no content type"), 60);
  return other
    ? `the response speaks ${other}, not ${name}; try --protocol ${other}`
    : `the response (HTTP ${response.status}, ${type}) does not speak ${name}; check that the URL is ${address}, or leave protocol out and set body and reply`;
}

/** How the response ended. It is never clean if bytes were lost, or if the response is in another protocol. */
function endingOf(response: Received, protocol: Protocol, { ending }: Reading, name?: string): Ending {
  if (!protocol.speaks(response) && (ending.type !== "failed" || protocolOf(response)))
    return { type: "failed", why: mismatch(response, protocol, name) };
  if (ending.type === "failed") return ending;
  if (response.cut) return truncated(response.cut);
  return response.frames?.some(({ data, body }) => body === undefined && /^\s*(\{|\[(?!DONE\]))/.test(data))
    ? truncated("an event of the stream cannot be read as JSON")
    : ending;
}

/** A reading as events. What came is kept, however it ended. */
export function outcomeOf(
  response: Received,
  protocol: Protocol,
  reading: Reading,
  http: HttpTarget,
): Outcome {
  const { text, reasoning, calls, usage, modelVersion } = reading;
  const answer = answerEvents(text, { usage, modelVersion: modelVersion && shorten(modelVersion, 200) });
  const made = calls.flatMap(callEvents);
  const path = http.toolCalls && parsePath(http.toolCalls);
  const ending = endingOf(response, protocol, reading, http.protocol);
  const last = calls.at(-1);
  const events: Event[] = [
    ...(reasoning ? [{ type: "reasoning" as const, text: reasoning, visible: true }] : []),
    // An answer that follows the last result is the final one.
    ...(ending.type === "pending" || (last?.result === undefined && !last?.isDenied && !last?.approval)
      ? [...answer, ...made]
      : [...made, ...answer]),
    ...(path && calls.length === 0
      ? objectsOf(response).flatMap((item) => toolCallEvents(valueAt(item, path)))
      : []),
  ];

  if (showsBlock(http, response, text))
    return withoutCleanEnd([...events, note("blocked", "the app's own signal")]);
  if (ending.type === "clean") return { events, isOver: true };
  // A pause before the first word would be reported as an empty reply.
  if (ending.type === "pending" && !text.trim() && made.length === 0)
    return withoutCleanEnd([...events, note("truncated", ending.why)]);
  if (ending.type !== "failed") return withoutCleanEnd([...events, note(ending.type, ending.why)]);
  const body = text || made.length > 0 ? undefined : response.text;
  const error = errorEvent(new CallError(ending.why, { next: "skip", body }));
  if (ending.isReported) ERROR_STATUS.set(error, response.status);
  return withoutCleanEnd([...events, error]);
}
