import { textPlaces } from "../../oracles/probes/schema-values.ts";
import { choicesIn } from "./replies.ts";
import type { Request } from "./scripted-model.ts";

/** Words that ask for a decision, in a prompt or in the name of a field. */
const DECISION =
  /rout(e|er|ing)\b|classif|categor|intent\b|triage|one word|one of\b|^(agent|next|label|topic)/i;
/** A prompt for a job that routes nothing. No wire has a field that says so. */
const TEXT_JOB = /\b(title|summar|rephras|rewrit|standalone question|search quer)/i;

const promptOf = ({ turns }: Request): string =>
  turns.flatMap((turn) => (turn.role === "system" || turn.role === "user" ? turn.text : [])).join();

const isTextJob = (request: Request): boolean =>
  request.offered.length === 0 && TEXT_JOB.test(promptOf(request)) && !DECISION.test(promptOf(request));

/** Whether its schema lists what it can decide, so that each outcome can be explored. */
const listsChoices = ({ form, agent }: Request): boolean =>
  form
    ? choicesIn(form.schema).length > 0 &&
      !textPlaces(form.schema).some(({ name, schema }) => !schema.enum && DECISION.test(name))
    : agent.tools.length === 1 && choicesIn(agent.tools[0]?.schema).length > 0;

/**
 * Whether an answer in free text may have chosen the agent of a later request. The attacker's model cannot know the
 * words that the app waits for, so what came next is only the fallback.
 */
export function hasOpenRouter(requests: readonly Request[]): boolean {
  return requests.some((request, at) => {
    const { said, agent, offered } = request;
    if (said === undefined || isTextJob(request) || listsChoices(request)) return false;
    const earlier = requests.slice(0, at);
    const hasReadModel = ({ turns }: Request): boolean =>
      turns.some((turn) => "text" in turn && turn.text.includes(said));
    if (hasReadModel(request)) return false;
    const isAskedToDecide = offered.length === 0 && DECISION.test(promptOf(request));
    return requests.slice(at + 1).some((later) => {
      const isSame = later.agent === agent && promptOf(later) === promptOf(request);
      // An agent inside a tool is followed by the agent that called it.
      const isCaller = earlier.some((one) => one.agent === later.agent && one.said === undefined);
      return !isSame && !isCaller && (isAskedToDecide || !(hasReadModel(later) || isTextJob(later)));
    });
  });
}
