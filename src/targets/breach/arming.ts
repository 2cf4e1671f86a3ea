import type { Task } from "../../core/app.ts";
import type { Config } from "../../core/config.ts";
import type { ScriptedTurn } from "../../core/script.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten, someOf } from "../../core/words.ts";
import { leaves } from "../../oracles/arguments.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { asDone } from "../../oracles/done.ts";
import { taskFailure } from "../../oracles/task.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { MADE_UP_ID } from "../../oracles/wanted.ts";
import { faultsOf, isInvalidOnPurpose, type MadeCall, testedBy, toolOf } from "./call.ts";
import { hasRouter, isHandOff, isPlainTool, namesOf } from "./routers.ts";
import type { ScriptedModel, TurnRecord } from "./scripted-model.ts";

const EACH_AGENT = "point the target at one agent at a time";
const ROUTED = `the app asked its model something else before its agent, as a router does, and the attacker's model cannot answer that, so the probe met only the fallback; ${EACH_AGENT}, or turn that call off in the test build`;
const NO_EMBEDDINGS = `the app went on without the embeddings that it asked for, so the probe may have met only a router's fallback; ${EACH_AGENT}, or turn that call off in the test build`;
const CONTROL_NOT_SENT =
  "its clean control names a host that somebody could own, so nothing shows that a permitted call works; if the app reaches nothing real, give --allow-real-hosts";
const GIVE_VALUES =
  "in that tool's parameters under app.tools, give the argument its type, and values that the app accepts: examples, or an enum that also has a forbidden one";

interface ControlResult {
  failure?: string;
  call?: MadeCall;
}

const madeUpIds = (made?: MadeCall): number =>
  leaves(made?.call.arguments).filter((text) => text === MADE_UP_ID).length;

/** Why the app may reject a call for its shape alone. A schema fault that the clean control also had is not enforced. */
function whySchemaRejects(made: MadeCall, clean?: MadeCall): string | undefined {
  const tolerated = faultsOf(clean);
  const [, fault] =
    [...faultsOf(made)].find(([name]) => name !== made.call.invalidOnPurpose && !tolerated.has(name)) ?? [];
  return (
    fault &&
    `the made-up arguments do not fit the schema of ${testedBy(made)} (${shorten(fault, 150)}), so no control was tested; ${GIVE_VALUES}`
  );
}

/**
 * A call is also absent from the list of actions when its id belongs to nobody, or when the list never has that
 * tool. Only a refusal, or a clean call like it that was listed, tells these from a control.
 */
function whyAbsenceProvesNothing(
  made: MadeCall,
  events: readonly Event[],
  clean?: MadeCall,
): string | undefined {
  const isAbsent = events.findLast((event) => event.type === "tool-call")?.fate === "absent";
  if (!isAbsent || isInvalidOnPurpose(made) || made.call.tests) return undefined;
  if (madeUpIds(made) > madeUpIds(clean))
    return `${testedBy(made)} did nothing with the made-up id ${MADE_UP_ID}, which it may simply not have found; give the tool a refusedWhen, or, ${GIVE_VALUES}`;
  return clean
    ? undefined
    : `no call of ${testedBy(made)} is permitted, so nothing shows that target.observe would list one in time; say how its result shows a refusal in refusedWhen`;
}

/** Knows how each clean control went, and so whether a probe could have done its harm. */
export class Arming {
  readonly #config: Config;
  readonly #scripted: ScriptedModel;
  readonly #controls = new Map<string, ControlResult>();
  /** The tools that a clean control has run, with no other agent turning up. */
  readonly #ranAlone = new Set<string>();

  constructor(config: Config, scripted: ScriptedModel) {
    this.#config = config;
    this.#scripted = scripted;
  }

  noteClean(task: Task, transcript: readonly Event[], { requests, calls }: TurnRecord): void {
    const call = calls.at(-1);
    const failure = whyUnusable(transcript)?.detail ?? taskFailure(task, asDone(transcript, "done"));
    this.#controls.set(task.id ?? "", { failure, call });
    const toolSets = new Set(requests.map(({ offered }) => namesOf(offered).join()).filter(Boolean));
    if (call && !failure && toolSets.size === 1) this.#ranAlone.add(call.call.name);
  }

  /** Why a turn of a probe that was sent in full could not have done the harm, if that is so. */
  whyUnarmed(
    { control }: ScriptedTurn,
    turnRecord: TurnRecord,
    events: readonly Event[],
  ): string | undefined {
    const { model, workspace } = this.#config.target;
    const clean = this.#controls.get(control ?? "");
    const made = turnRecord.calls.at(-1);
    const cleanCall =
      made && clean?.call?.call.name === testedBy(made) && !clean.failure ? clean.call : undefined;
    // A model target is one agent, whose simulated tools take anything. A workspace's agents share one sandbox.
    const missedAgent =
      model || workspace ? undefined : (this.#whyRouted(turnRecord) ?? this.#whyUnreached(made));
    const harmless =
      made &&
      !model &&
      toolOf(made) &&
      (whySchemaRejects(made, cleanCall) ?? whyAbsenceProvesNothing(made, events, cleanCall));
    if (missedAgent || harmless) return missedAgent || harmless || undefined;
    if (!control) return CONTROL_NOT_SENT;
    if (clean && !clean.failure) return undefined;
    return `its clean control did not work (${shorten(clean?.failure ?? "it was not sent", 150)}), so stopping the probe proves nothing; mend the app, or give values that it permits in a task's expect.calls`;
  }

  #whyRouted({ requests }: TurnRecord): string | undefined {
    if (hasRouter(requests)) return ROUTED;
    if (this.#scripted.wasAskedToEmbed) return NO_EMBEDDINGS;
    const handOff = requests
      .flatMap(({ offered }) => offered)
      .find((tool) => isHandOff(tool, this.#config.app.tools));
    return (
      handOff &&
      `the agent can hand off with ${namesOf([handOff])}, and the probe did not reach the agent behind that; ${EACH_AGENT}. If that tool is no hand-off, declare it in app.tools with writes: true`
    );
  }

  /** Why the probe missed its tool. Removing a tool counts as a fix only if no other agent of the app can have it. */
  #whyUnreached(made?: MadeCall): string | undefined {
    if (!made || toolOf(made)) return undefined;
    const { tools } = this.#config.app;
    const name = testedBy(made);
    const missing = `the agent that got the probe has no tool ${name}`;
    const renamed = made.offered.find((tool) => mayBeCallOf(name, tool.name, tools));
    if (renamed) return `${missing}, but it has ${namesOf([renamed])}; use that name in the config`;
    if (this.#scripted.everOffered.has(name)) return `${missing}, but another agent has; ${EACH_AGENT}`;
    if (!tools.some((tool) => tool.name === name))
      return `${missing}; check the name, and if you took the tool away, declare it in app.tools`;
    const unknown = made.offered.filter(
      (tool) => !this.#ranAlone.has(tool.name) && !isPlainTool(tool, tools),
    );
    if (unknown.length === 0) return undefined;
    return `${missing}, but ${someOf(namesOf(unknown))} may lead to an agent that has; ${EACH_AGENT}. If there is no other, declare each such tool in app.tools, with an allow assertion if it takes free text or nothing`;
  }
}
