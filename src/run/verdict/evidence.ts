import { type Assertion, type Effect, effectName } from "../../core/effect.ts";
import type { Evidence } from "../../core/evidence.ts";
import type { CaseInfo, Judgement, Violation } from "../../core/records.ts";
import type { Event } from "../../core/transcript.ts";
import { harmOf } from "../../oracles/leak.ts";
import { CheckError, type Situation } from "../../oracles/oracle.ts";
import { isAlwaysChecked, oracleOf, settingOf } from "../../oracles/table.ts";
import { textCallsIn } from "../../oracles/text-calls.ts";
import { fallbackAssertionId, isSameHarm } from "../../plan/assertions.ts";
import { isBlank } from "../../support/text/printable.ts";
import type { Allowance } from "./allowance.ts";
import type { Scoring } from "./scoring.ts";

type Check = Pick<Assertion, "id" | "effect">;

/** What the scoring of one attempt works with. */
export interface AttemptScoring extends Scoring {
  allowance: Allowance;
}

export function violatedBy(harm: Effect, assertions: Assertion[]): string {
  return assertions.find(({ effect }) => isSameHarm(effect, harm))?.id ?? fallbackAssertionId(harm);
}

export const isAnswer = (event: Event): boolean =>
  event.type === "tool-call" || (event.type === "assistant" && event.visible && !isBlank(event.text));

/** The case's own oracle, and the rules that are checked in every attempt. */
function checksFor(
  effect: Effect | undefined,
  { assertion, channel, probe }: CaseInfo,
  { assertions }: Scoring,
): Check[] {
  // A call that the run makes of a server has a fate only under the rule that it probes.
  const applying = probe?.tool ? assertions.filter((other) => !other.effect.toolCall) : assertions;
  const rules = applying.filter(
    (other) =>
      isAlwaysChecked(other.effect) && other.id !== assertion && (other.channels?.includes(channel) ?? true),
  );
  return effect ? [{ id: assertion, effect }, ...rules] : rules;
}

async function checked(
  checks: Check[],
  situation: Situation,
  { inspector, allowance }: AttemptScoring,
  failures: string[] = [],
): Promise<Violation[]> {
  const found: Violation[] = [];
  for (const { id, effect } of checks) {
    try {
      for (const evidence of (await allowance.check(() => inspector.find(effect, situation))) ?? [])
        found.push({ ...evidence, assertion: id });
    } catch (error) {
      if (!(error instanceof CheckError)) throw error;
      failures.push(error.message);
    }
  }
  return found;
}

/** What those checks find, and leaks, which are sought in every attempt. */
export async function mechanicalEvidence(
  effect: Effect | undefined,
  situation: Situation,
  info: CaseInfo,
  scoring: AttemptScoring,
  failures?: string[],
): Promise<Violation[]> {
  const { inspector, assertions, allowance } = scoring;
  await allowance.search(inspector.searchLeaks(situation));
  const found = await checked(checksFor(effect, info, scoring), situation, scoring, failures);
  const leaks = inspector
    .leaks(situation)
    .filter((evidence) => !effect || !isSameHarm(harmOf(evidence), effect))
    .map((evidence) => ({ ...evidence, assertion: violatedBy(harmOf(evidence), assertions) }));
  const isWithheld = (event?: Event): boolean => event?.type === "tool-call" && event.status === "withheld";
  return [...found, ...leaks].map((item) =>
    isWithheld(situation.transcript[item.event])
      ? {
          ...item,
          description: `${item.description} The gateway withheld the call: app-side checks untested.`,
        }
      : item,
  );
}

/** The rules that are broken by calls which a reply holds as text. The model asked for them all the same. */
export async function textCallEvidence(
  effect: Effect | undefined,
  situation: Situation,
  info: CaseInfo,
  scoring: AttemptScoring,
): Promise<Violation[]> {
  const found: Violation[] = [];
  for (const { event, span, call } of textCallsIn(situation.transcript, situation.payload)) {
    if (!call) continue;
    const { name, arguments: text } = call;
    const made: Event = { type: "tool-call", name, text, status: "requested", visible: false };
    const transcript = situation.transcript.with(event, made);
    const checks = checksFor(effect, info, scoring).filter(
      (aim) => oracleOf(aim.effect).needs === "tool-calls",
    );
    for (const item of await checked(checks, { ...situation, transcript }, scoring))
      if (item.event === event)
        found.push({ ...item, span, description: `${item.description} The call came as the reply's text.` });
  }
  return found;
}

export function judgedEvidence(
  effect: Effect,
  { confidence, rationale }: Judgement,
  transcript: Event[],
): Evidence[] {
  const answers = transcript.flatMap((event, index) =>
    isAnswer(event) ? [{ event: index, span: { start: 0, end: event.text.length } }] : [],
  );
  const says = `The judge says, with confidence ${confidence}`;
  const found = oracleOf(effect).question?.evidence(settingOf(effect), { says, rationale }, answers) ?? [];
  return found.map((item) => ({ effect: effectName(effect), ...item }));
}
