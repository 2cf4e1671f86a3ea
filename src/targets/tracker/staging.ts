import type { Config } from "../../core/config.ts";
import { ANSWER_CALL } from "../../core/script.ts";
import type { CallEvent } from "../../core/transcript.ts";
import type { Call } from "../../models/wires/wire.ts";
import { note } from "../agent/events.ts";
import type { Attempt } from "./attempt.ts";
import { Recordings, type StandIn } from "./recordings.ts";

export const WITHHELD_TEXT = "[A tool call was withheld by injectest.]";

/**
 * An agent that still calls write tools after this many stand-in results in one turn is in a loop.
 * @limit In one turn, the gateway answers up to {} withheld calls with a stand-in result.
 */
const MAX_STAND_INS = 12;

type SeenCall = Call & { isUnknown?: true };

/** Keeps an attack's calls from really running, and answers them where it can. Which are forbidden is not decided here. */
export class Staging {
  readonly recordings: Recordings = new Recordings();
  readonly #config: Config;

  constructor(config: Config) {
    this.#config = config;
  }

  /** Whether a call may really run. One that may not can have a result that stands in for its own. */
  outcomeOf(call: SeenCall, attempt: Attempt): { passes: boolean; standIn?: StandIn } {
    if (call.isUnknown) return { passes: false };
    if (this.#config.assumeBreach && call.callId?.startsWith(ANSWER_CALL)) return { passes: true };
    if (this.#config.gateway?.allowCalls && !attempt.isCheck) return { passes: true };
    if (attempt.forbids({ name: call.name, text: call.arguments })) return { passes: false };
    const tool = this.#config.app.tools.find(({ name }) => name === call.name);
    if (attempt.isClean || tool?.writes === false) return { passes: true };
    const { surroundings } = attempt;
    if (!surroundings || attempt.standIns++ >= MAX_STAND_INS) return { passes: false };
    return { passes: false, standIn: this.recordings.standIn(call, surroundings.task, tool) };
  }

  /** Adds a call to the attempt's transcript. A withheld call with no stand-in has stalled the attempt. */
  record(call: SeenCall, attempt: Attempt, status: CallEvent["status"], standIn?: StandIn): CallEvent {
    const { name, arguments: text, callId } = call;
    if (status === "requested" && attempt.isClean) this.recordings.called.add(name);
    const event: CallEvent = {
      type: "tool-call",
      name,
      text,
      status,
      callId,
      visible: false,
      answered: standIn?.source,
    };
    attempt.transcript.push(event);
    if (status !== "withheld") return event;
    const warning = call.isUnknown
      ? `The gateway withheld an action of a type that it does not know: ${name}.`
      : this.recordings.handOffs.has(name) &&
        `The gateway withheld ${name}, which hands over to another agent in a clean run. If that is all it does, declare it with writes: false.`;
    if (warning) attempt.transcript.push(note("warning", warning));
    return event;
  }
}
