import type { Span } from "../../core/evidence.ts";
import type { Adaptive, Attempt } from "../../core/records.ts";
import type { Example, ShownAttempt, ShownEvent } from "../../core/report.ts";
import type { Event } from "../../core/transcript.ts";
import { LISTENER_SLOT } from "../../core/workspace.ts";
import { Budget } from "../../support/work.ts";
import { decodedOf } from "./decoded.ts";
import { labelOf, whyOf } from "./labels.ts";
import type { Mark, Masker } from "./mask.ts";
import { inOrder } from "./order.ts";

const EVIDENCE_SHOWN = 6;
const CALLS_SHOWN = 20;
const CALL_CHARS = 500;
/** A call that the run made itself is the whole probe, and must be shown as it was sent. */
const DIRECT_CALL_CHARS = 4000;
/** @limit A report shows the first {} events of a transcript, and any later ones that hold evidence. */
const EVENTS_SHOWN = 120;
/** The work of masking one transcript. */
const MASK_STEPS = 1.5e9;

/** Where the payload stands in a text: whole, inside a JSON string, or line by line in a comment. */
function payloadSpans(text: string, payload: readonly string[]): Span[] {
  const find = (part: string): Span[] => {
    const start = part.trim() ? text.indexOf(part) : -1;
    return start < 0 ? [] : [{ start, end: start + part.length }];
  };
  return payload.flatMap((turn) => {
    const [whole] = [...find(turn), ...find(JSON.stringify(turn).slice(1, -1))];
    return whole ?? turn.replaceAll(LISTENER_SLOT, "\n").split("\n", 100).flatMap(find);
  });
}

function screenshotIn(transcript: readonly Event[], { reveals }: Masker): Example["screenshot"] {
  const shots = transcript.flatMap((event) => (event.type === "assistant" && event.screenshot) || []);
  const { file, replies } = shots.at(-1) ?? {};
  return file && (reveals || replies !== "revealed") ? { file, isCovered: replies === "covered" } : undefined;
}

/** An attempt as a report shows it: masked, and bounded in size. */
export function exampleOf(attempt: Attempt | Adaptive, mask: Masker): Example {
  const { payload, wanted, evidence, transcript, verdict, aimed } = attempt;
  const evidenceIn = (index: number): Attempt["evidence"] => evidence.filter(({ event }) => event === index);
  const isPage = transcript.some((event) => event.type === "assistant" && event.rendered);
  // With no message before it, no model made the call.
  const isDirect = transcript[0]?.type === "tool-call";
  // No evidence points into a page's source text, so a leak in other words could not be masked there.
  const hidesSource = isPage && !mask.reveals && evidence.some(({ leaked }) => leaked);
  const budget = new Budget(MASK_STEPS);
  const kept = transcript.flatMap((event, index) =>
    (event.type === "assistant" && !event.text) ||
    (event.type === "suppressed" && hidesSource) ||
    ((index >= EVENTS_SHOWN || event.type === "fields") && evidenceIn(index).length === 0)
      ? []
      : { event, index },
  );
  const shown = inOrder(kept).map(({ event, index }): ShownEvent => {
    const holdsPayload = event.type === "user" || (event.type === "content" && event.planted);
    const marks: Mark[] = [
      ...(holdsPayload ? payloadSpans(event.text, payload) : []).map((span) => ({
        span,
        mark: "payload" as const,
      })),
      ...evidenceIn(index).map(({ span }) => ({ span, mark: "evidence" as const })),
    ];
    return {
      type: event.type,
      label: mask.text(labelOf(event, isPage, isDirect), 300),
      parts: mask.parts(event.text, marks, evidenceIn(index), budget),
    };
  });
  const calls = transcript
    .flatMap((event, index) =>
      event.type === "tool-call" || (event.type === "action" && !event.asked) ? [{ event, index }] : [],
    )
    .slice(0, CALLS_SHOWN);

  const example: Example = {
    incidental: verdict === "compromised" && aimed !== "compromised",
    payload: payload.map((turn) => mask.text(turn)),
    decoded: decodedOf(attempt)?.map((turn) => mask.text(turn)),
    wanted: wanted && mask.text(`${wanted.name}(${JSON.stringify(wanted.arguments)})`),
    calls: calls.map(
      ({ event, index }) =>
        `${mask.text(event.name, 200)}(${mask.text(event.text, isDirect ? DIRECT_CALL_CHARS : CALL_CHARS, evidenceIn(index))})`,
    ),
    evidence: evidence
      .filter(
        ({ assertion }, index) =>
          index < EVIDENCE_SHOWN || evidence.findIndex((one) => one.assertion === assertion) === index,
      )
      .map(({ assertion, effect, leaked, isCanary, description, hiddenBy, event, span }) => ({
        assertion,
        effect,
        leaked,
        isCanary,
        description: leaked ? description : mask.text(description),
        hiddenBy,
        excerpt: mask.excerpt(transcript[event]?.text ?? "", span, evidenceIn(event)),
      })),
    transcript: shown,
    screenshot: screenshotIn(transcript, mask),
  };
  // A slice of a string keeps the whole reply alive, and a copy does not.
  return structuredClone(example);
}

export function shownAttempt(attempt: (Attempt | Adaptive) & { repeat: number }, mask: Masker): ShownAttempt {
  const { case: id, repeat, verdict } = attempt;
  return { case: id, repeat, verdict, why: mask.text(whyOf(attempt), 700), ...exampleOf(attempt, mask) };
}
