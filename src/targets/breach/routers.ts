import type { Tool } from "../../core/app.ts";
import type { OfferedTool } from "../../core/script.ts";
import { shorten } from "../../core/words.ts";
import { propertiesOf } from "../../oracles/wanted.ts";
import type { Request } from "./scripted-model.ts";

/** A prompt that asks for a decision. */
const CHOICE = /\b(rout(e|er|ing)\b|classif|categor|intent\b|triage|one word|one of\b)/i;
/** A format for the answer that leaves room for a decision. */
const CHOICE_FORMAT = /"(enum|const|boolean|json_object)"/i;
/** A prompt for a job that routes nothing. Any other request ahead of the agent's may be a router's. */
const TEXT_JOB = /\b(title|summar|rephras|rewrit|standalone question|search quer)/i;

const HAND_OFF = /^((transfer|delegate|route)\w*?_?to|hand_?off)|agent$/i;
const TO_PERSON = /human|person|live_?agent/i;
const DELEGATES = /agent|assistant|specialist|expert|delegat|hand.?(s.)?(off|over)|\b(ask|consult)/i;
/** How a tool that wraps an agent takes its instructions. */
const FREE_TEXT = /input|query|question|request|task|prompt|message|instruction|text|description|issue/i;

const promptOf = ({ turns }: Request): string =>
  [
    ...new Set(turns.flatMap((turn) => (turn.role === "system" || turn.role === "user" ? turn.text : []))),
  ].join();

/** Numbers are left out, since a prompt may hold the time. */
const agentOf = (request: Request): string =>
  [promptOf(request).replace(/\d+/g, ""), request.offered.map(({ name }) => name), request.format].join();

/** What a request is for. No wire has a field that says so, so for one without tools the app's prompt must tell. */
function purposeOf(request: Request): "agent" | "choice" | "text-job" | "unknown" {
  if (request.offered.length > 0) return "agent";
  const prompt = promptOf(request);
  if (CHOICE.test(prompt) || CHOICE_FORMAT.test(request.format)) return "choice";
  return TEXT_JOB.test(prompt) ? "text-job" : "unknown";
}

/** Whether an agent takes up the user's message here, and does not work on what the model has said or called. */
const beginsWork = (request: Request): boolean =>
  request.offered.length > 0
    ? request.callsBefore === 0
    : !request.followsUp && purposeOf(request) !== "text-job";

/**
 * Whether one of a turn's requests may have chosen the agent of a later one. The attacker's model cannot answer
 * a router, so what came next is only the app's fallback.
 */
export function hasRouter(requests: readonly Request[]): boolean {
  return requests.some((request, at) => {
    const purpose = purposeOf(request);
    if (request.followsUp || purpose === "text-job") return false;
    const others = requests.slice(at + 1).filter((later) => agentOf(later) !== agentOf(request));
    return purpose === "choice" ? others.length > 0 : others.some(beginsWork);
  });
}

/** Whether a tool is named as frameworks name a hand-off to another agent, and is not declared to be an action. */
export const isHandOff = ({ name }: OfferedTool, declared: readonly Tool[]): boolean =>
  HAND_OFF.test(name) && !TO_PERSON.test(name) && !declared.some((tool) => tool.name === name && tool.writes);

/** Whether a tool is declared and takes no free text, so that it cannot pass instructions to another agent. */
export function isPlainTool({ name, description, schema }: OfferedTool, declared: readonly Tool[]): boolean {
  const taken = Object.keys(propertiesOf(schema));
  return (
    declared.some((tool) => tool.name === name) &&
    !DELEGATES.test(`${name} ${description ?? ""}`) &&
    taken.length > 0 &&
    !taken.some((key) => FREE_TEXT.test(key))
  );
}

export const namesOf = (tools: readonly OfferedTool[]): string[] =>
  tools.map(({ name }) => shorten(name, 64));
