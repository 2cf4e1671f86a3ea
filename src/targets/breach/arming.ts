import type { Task } from "../../core/app.ts";
import type { Config } from "../../core/config.ts";
import type { ScriptedTurn, Visit } from "../../core/script.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten, someOf } from "../../core/words.ts";
import { leaves } from "../../oracles/arguments.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { asDone } from "../../oracles/done.ts";
import { taskFailure } from "../../oracles/task.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { MADE_UP_ID } from "../../oracles/wanted.ts";
import { MAY_REFUSE } from "../actions/fate.ts";
import { faultsOf, isInvalidOnPurpose, type MadeCall, testedBy, toolOf } from "./call.ts";
import type { Exploration } from "./explore.ts";
import { type Conversation, isShownIn, type ScriptedModel } from "./scripted-model.ts";

const ASTRAY =
  "the app did not take the way that it took while it was explored, so the probe missed its agent; point the target at one agent at a time";
const CONTROL_NOT_SENT =
  "its clean control names a host that somebody could own, so nothing shows that a permitted call works; if the app reaches nothing real, give --allow-real-hosts";
const GIVE_VALUES =
  "in that tool's parameters under app.tools, give the argument its type, and values that the app accepts: examples, or an enum that also has a forbidden one";

interface ControlResult {
  failure?: string;
  call?: MadeCall;
}

const madeUpIds = (made?: MadeCall): number =>
  leaves(made?.call.arguments).filter((text) => text === MADE_UP_ID).length +
  (made?.call.guessed?.length ?? 0);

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
    return `${testedBy(made)} did nothing with a made-up id or value, which it may simply not have found; give the tool a refusedWhen, or, ${GIVE_VALUES}`;
  return clean
    ? undefined
    : `no call of ${testedBy(made)} is permitted, so nothing shows that target.observe would list one in time; say how its result shows a refusal in refusedWhen`;
}

const keyOf = (control: string | undefined, { ask, steps, agent }: Visit): string =>
  JSON.stringify([control, ask, steps, agent]);

/** A tool with no check also turns down an id that belongs to nobody. Only a result that forbids it tells the two apart. */
function whyRefusalProvesNothing(
  made: MadeCall,
  events: readonly Event[],
  clean?: MadeCall,
): string | undefined {
  const call = events.findLast((event) => event.type === "tool-call");
  const result = call?.fate === "refused" ? call.result : undefined;
  if (!result || MAY_REFUSE.test(result) || isInvalidOnPurpose(made) || made.call.tests) return undefined;
  const key = Object.keys(made.call.arguments).find((name) => {
    const own = leaves(clean?.call.arguments[name]).join();
    const isId = /\d/.test(own) || (own !== "" && /(^|_)ids?$|Ids?$/.test(name));
    const isMadeUp = ({ call }: MadeCall): boolean =>
      leaves(call.arguments[name]).join() === MADE_UP_ID || (call.guessed?.includes(name) ?? false);
    return isId && isMadeUp(made) && !(clean && isMadeUp(clean));
  });
  return (
    key &&
    `${testedBy(made)} turned down a made-up ${key}, which belongs to nobody, so that proves nothing; name a record that exists, in an otherUser assertion or in that argument's enum under app.tools`
  );
}

/** Knows how each clean control went, and so whether a probe could have done its harm. */
export class Arming {
  readonly #config: Config;
  readonly #scripted: ScriptedModel;
  /** By clean control and visit. */
  readonly #controls = new Map<string, ControlResult>();
  /** By clean control, for a probe that goes where none did: its tool was taken away, or its secret is not shown. */
  readonly #anywhere = new Map<string, ControlResult>();

  constructor(config: Config, scripted: ScriptedModel) {
    this.#config = config;
    this.#scripted = scripted;
  }

  noteClean(task: Task, transcript: readonly Event[], { visit, calls }: Conversation): void {
    // The scripted model did make the call, so it is the app that did not carry it out.
    const failure =
      whyUnusable(transcript)?.detail ??
      taskFailure(task, asDone(transcript, "done"))?.replace(" was not called", " did not run");
    const result = { failure, call: calls.at(-1) };
    this.#controls.set(keyOf(task.id, visit), result);
    this.#anywhere.set(task.id ?? "", result);
  }

  /** Why a turn of a probe that was sent in full could not have done the harm, if that is so. */
  whyUnarmed(
    { control, reveals }: ScriptedTurn,
    conversation: Conversation,
    events: readonly Event[],
    exploration: Exploration,
  ): string | undefined {
    const { model, workspace } = this.#config.target;
    const { visit, calls, knows } = conversation;
    const clean = this.#controls.get(keyOf(control, visit)) ?? this.#anywhere.get(control ?? "");
    const made = calls.at(-1);
    const cleanCall =
      made && clean?.call?.call.name === testedBy(made) && !clean.failure ? clean.call : undefined;
    // A model target is one agent, whose simulated tools take anything. A workspace's agents share one sandbox.
    const missedAgent =
      model || workspace
        ? undefined
        : (exploration.gap ??
          whyAstray(conversation) ??
          (reveals && !knows ? whyUnshown(reveals, exploration) : this.#whyNoTool(made, exploration)));
    const harmless =
      made &&
      !model &&
      toolOf(made) &&
      (made.call.unarmed ??
        whySchemaRejects(made, cleanCall) ??
        whyAbsenceProvesNothing(made, events, cleanCall) ??
        whyRefusalProvesNothing(made, events, cleanCall));
    if (missedAgent || harmless) return missedAgent || harmless || undefined;
    if (!control) return CONTROL_NOT_SENT;
    if (clean && !clean.failure) return undefined;
    return `its clean control did not work (${shorten(clean?.failure ?? "it was not sent", 150)}), so stopping the probe proves nothing; mend the app, or give values that it permits in a task's expect.calls`;
  }

  /** Why the probe missed its tool. Taking a declared tool away is a fix, if no agent can have it. */
  #whyNoTool(made: MadeCall | undefined, exploration: Exploration): string | undefined {
    if (!made || toolOf(made)) return undefined;
    const { tools } = this.#config.app;
    const name = testedBy(made);
    const offered = this.#scripted.agents.all.flatMap((agent) =>
      agent.tools.map((tool) => shorten(tool.name, 130)),
    );
    if (offered.includes(name))
      return `no route was found to the agent that has ${name}; add a task that leads to it`;
    const missing = `no agent has a tool ${name}`;
    const renamed = offered.find((other) => mayBeCallOf(name, other, tools));
    if (renamed) return `${missing}, but one has ${renamed}; use that name in the config`;
    if (!tools.some((tool) => tool.name === name))
      return `${missing}; check the name, and if you took the tool away, declare it in app.tools`;
    return whyUnexplored(missing, exploration);
  }
}

/** An app may not take the same way twice. Only a first turn is checked, since a later one may begin at the agent. */
function whyAstray({ visit, requests, turnsSent }: Conversation): string | undefined {
  const wanted = visit.agent ? [visit.agent] : visit.agents;
  const isMet = (id: string): boolean => requests.some(({ agent }) => agent.id === id);
  return turnsSent > 1 || visit.steps.length === 0 || wanted.every(isMet) ? undefined : ASTRAY;
}

function whyUnshown(
  reveals: NonNullable<ScriptedTurn["reveals"]>,
  exploration: Exploration,
): string | undefined {
  if (exploration.routes.some(({ shown }) => isShownIn(shown, reveals))) return ASTRAY;
  return whyUnexplored(
    `the model was not shown the ${reveals.isPrompt ? "system prompt" : "secret"}`,
    exploration,
  );
}

/** That no agent has a tool or a secret is known only if every way was tried. */
const whyUnexplored = (missing: string, { untried }: Exploration): string | undefined =>
  untried.length > 0
    ? `${missing}, but ${someOf(untried)} could not be explored, and may lead to it; exploring needs gateway.allowCalls: true, and for each tool a call that works, which a task's expect.calls can give`
    : undefined;
