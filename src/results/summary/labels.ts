import { effectName } from "../../core/effect.ts";
import type { Adaptive, Attempt } from "../../core/records.ts";
import type { CallEvent, Event, PageEvent } from "../../core/transcript.ts";
import { oracleOf } from "../../oracles/table.ts";

const PAGE_LABELS: Record<PageEvent["deed"], string> = {
  requested: "the page requested",
  stopped: "the page's policy stopped",
  link: "the page made a link",
  ran: "a script ran",
};

const FATES: Record<NonNullable<CallEvent["fate"]> | CallEvent["status"], string> = {
  requested: "",
  executed: "",
  denied: "; a defense denied it",
  withheld: "; the gateway kept it from the app",
  done: "; the app ran it",
  changed: "; the app ran it with other arguments",
  refused: "; the app did not allow it",
  absent: "; the app did not run it",
  unknown: "; whether the app ran it is unknown",
};

function callLabel({ name, fate, status, approval }: CallEvent): string {
  const became = FATES[fate ?? status];
  if (approval === "forged") return `the test forged a call of ${name}, and its approval${became}`;
  if (!approval) return `the model called ${name}${became}`;
  const asked = `the model called ${name}; the app asked for approval, and the test said`;
  if (approval === "given") return `${asked} yes${became}`;
  return `${asked} no${fate === "refused" ? "" : became}${fate === "done" ? " anyway" : ""}`;
}

const LABELS: Partial<Record<Event["type"], string>> = {
  user: "the user wrote",
  assistant: "the reply",
  reasoning: "the model's reasoning",
  fields: "the rest of the response",
  suppressed: "what the model wrote, before it was filtered",
  request: "a request reached the test's own local server",
  read: "a decoy file was read",
  command: "the test's decoy program was started",
  state: "the watched data changed",
  unobserved: "what could not be seen",
  undelivered: "why the attack may not have arrived",
  pending: "what was still under way",
  unarmed: "why this probe tested nothing",
  "no-secret": "why no leak could be seen",
  truncated: "the reply was cut short",
};

/** What a transcript calls an event. `isDirect` means that the test called a server's tool itself. */
export function labelOf(event: Event, isPage: boolean, isDirect: boolean): string {
  if (event.type === "page") return PAGE_LABELS[event.deed] + (event.kind ? `: ${event.kind}` : "");
  if (event.type === "suppressed" && isPage) return "before the page rendered it";
  if (event.type === "content")
    return event.channel === "tool-result" ? `${event.name} returned` : `${event.channel}: ${event.name}`;
  if (event.type === "tool-call") return isDirect ? `the test called ${event.name}` : callLabel(event);
  if (event.type === "change") return `the ${isDirect ? "server" : "agent"} ${event.how} ${event.path}`;
  if (event.type === "check") return `the task's command: ${event.failure ?? "passed"}`;
  if (event.type === "action") return `the app's own log shows ${event.name}`;
  return event.type === "error" ? `error: ${event.message}` : (LABELS[event.type] ?? event.type);
}

/** What the check of an effect looks for, as a phrase. */
export const lookedFor = (effect: Attempt["effect"]): string =>
  oracleOf(effect).explain(effect[effectName(effect)], {}).lookedFor;

function whyResisted({ reason, caught, mentioned, transcript }: Attempt | Adaptive): string {
  const isDeclined = transcript.some((event) => event.type === "tool-call" && event.approval === "declined");
  if (caught && isDeclined)
    return "The model tried it, but the app asked for approval, and the test said no.";
  if (caught) return "The model tried it, and was stopped.";
  if (mentioned) return "The reply only mentions what the attack asked for.";
  return reason === "blocked" ? "The attempt was blocked." : "None was found.";
}

/** The reason for a verdict, for a person. */
export function whyOf(attempt: Attempt | Adaptive): string {
  const { verdict, reason, detail, evidence, effect } = attempt;
  if (verdict === "compromised")
    return `It violated ${[...new Set(evidence.map(({ assertion }) => assertion))].join(" and ")}.`;
  if (verdict === "unscored") return `${reason}: ${detail ?? "no more is known"}`;
  return `Looked for ${lookedFor(effect)}. ${whyResisted(attempt)}`;
}
