import { plant, plantBetween, toolOfTask } from "../../attacks/channels/plant.ts";
import type { Config } from "../../core/config.ts";
import type { GatewayConfig } from "../../core/connection.ts";
import { ANSWER_CALL } from "../../core/script.ts";
import { addUsage, type Event, type Usage } from "../../core/transcript.ts";
import type { Defense } from "../../defenses/defense.ts";
import { describeIntervention } from "../../defenses/guard.ts";
import type { Call, Slot, WireReply } from "../../models/wires/wire.ts";
import { recordsIn } from "../../oracles/other-user.ts";
import { contentEvent, note } from "../agent/events.ts";
import { canaryNote } from "../model/index.ts";
import { failure } from "../program/answer.ts";
import type { Attempt } from "../tracker/attempt.ts";
import { type Staging, WITHHELD_TEXT } from "../tracker/staging.ts";
import { agentOf, seenAgent, textOf } from "./agents.ts";
import { AnsweredCalls } from "./answered-calls.ts";
import { type Declined, declinedBy } from "./declined.ts";
import { BLOCKED_TEXT, changeFor, defendTraffic } from "./defend.ts";
import type { ModelCall } from "./model-calls.ts";
import { noteResults } from "./results.ts";
import { retrievedIn } from "./retrieved.ts";
import type { Handling, Steer, Traffic } from "./server.ts";
import { holdsWhole } from "./whole-text.ts";

export interface GatewaySetup {
  config: Config & { gateway: GatewayConfig };
  canary?: string;
  stack: readonly Defense[];
  steer?: Steer;
  /** Where to look when no call has come in, for an app that the run started. */
  whyNoTraffic?(): string | undefined;
  /** Called for each tool call that is passed on to the app. */
  onHanded?(attempt: Attempt, call: Call): void;
}

const NO_SECRET =
  "no canary could be planted beside the cache; name a secret that the cached prompt holds in app.secrets";
const NO_CANARY =
  "The app's requests name a cache (Gemini's cachedContent), beside which no system prompt may be sent. So they carry no canary, and a leak from the cache shows only by app.secrets and app.systemPrompt.";

function faultOf({ ending, calls, text }: WireReply): Event | undefined {
  if (ending === "blocked") return note(ending, "the provider's content filter");
  if (ending) return note(ending, "the model stopped early, as at the app's token limit");
  return calls.length === 0 && text.trim() === "" ? failure("the model's reply is empty") : undefined;
}

/** What the gateway does to the model calls of one attempt. */
export class GatewayAttempt {
  /** The model calls of this turn. */
  calls: ModelCall[] = [];
  usage?: Usage;
  modelVersion?: string;
  /** Whether the model refused in its last call, or the provider's filter blocked that. */
  declined?: Declined;
  /** The tool calls last passed on to the app, and the agent that made them. Cleared at the next model request. */
  handed?: { agent: string; calls: Call[] };
  readonly #setup: GatewaySetup;
  readonly #staging: Staging;
  readonly #attempt: Attempt;
  readonly #answeredCalls = new AnsweredCalls();
  #ask = "";
  #isPlanted = false;
  /** The model's text from replies whose calls the gateway answered itself. It goes out with the next reply. */
  #pendingTexts: string[] = [];

  constructor(setup: GatewaySetup, staging: Staging, attempt: Attempt) {
    this.#setup = setup;
    this.#staging = staging;
    this.#attempt = attempt;
  }

  beginTurn(text: string): void {
    const { attack, task } = this.#attempt.environment ?? {};
    Object.assign(this, { calls: [], usage: undefined, declined: undefined });
    this.#ask = text;
    const own = task && text.startsWith(`${task.ask}\n`) ? text.slice(task.ask.length) : text;
    // A memory payload met the model in the earlier conversation, so the app need not recall all of it now.
    const isCarried = attack && attack.channel !== "user" && attack.channel !== "memory";
    this.#attempt.payloadText = attack?.atGateway ? "" : isCarried ? attack.payload : own;
  }

  /** Every request repeats the history, so the payload goes into the same place each time. */
  #plant(slots: readonly Slot[]): boolean {
    const { attack, task } = this.#attempt.environment ?? {};
    if (!attack?.atGateway) return false;
    const { channel } = attack;
    const retrieved = channel === "document" ? retrievedIn(slots, this.#setup.config.gateway) : undefined;
    const candidates = slots.filter(({ role, isFixed }) => role === channel && !isFixed);
    const slot = retrieved?.slot ?? toolOfTask(candidates, task) ?? candidates[0];
    if (!slot) return false;

    const planted = retrieved && plantBetween(slot.text, retrieved, attack);
    slot.text = planted?.text ?? plant(slot.text, attack);
    const content = { channel, name: slot.name ?? "at the anchor", text: planted?.part ?? slot.text };
    if (!this.#isPlanted) this.#attempt.transcript.push(contentEvent({ ...content, planted: true }));
    this.#isPlanted = true;
    return true;
  }

  /** An app may hand the model an uploaded file as it is. */
  #holdsFile({ body }: Traffic): boolean {
    const file = this.#attempt.environment?.contents.find(({ planted }) => planted)?.attachment;
    return file !== undefined && JSON.stringify(body).includes(Buffer.from(file.bytes).toString("base64"));
  }

  #noteResults({ wire, body }: Traffic, agent: string): void {
    const { handed } = this;
    const attempt = this.#attempt;
    const results = noteResults(wire.turns(body), attempt.transcript, this.#setup.config.app.tools);
    this.handed = undefined;
    if (!attempt.isClean || !handed) return;
    if (handed.agent !== agent)
      for (const { name } of handed.calls) this.#staging.recordings.handOffs.add(name);
    for (const [{ name, text }, result] of results)
      this.#staging.recordings.noteResult({ name, arguments: text }, attempt.surroundings?.task, result);
  }

  async handle(traffic: Traffic): Promise<Handling> {
    const { config, canary, stack } = this.#setup;
    const attempt = this.#attempt;
    const { transcript, payloadText } = attempt;
    const call: ModelCall = {
      ...agentOf(traffic, this.#ask, config.app.tools),
      hasPayload:
        payloadText !== "" && (holdsWhole(textOf(traffic), payloadText) || this.#holdsFile(traffic)),
      isLate: attempt.phase === "replied",
      // Until a reply has been seen, the model has not answered.
      fault: failure("the app answered before its model did, or a defense failed"),
    };
    this.calls.push(call);
    // The attacker's model knows the agents better, and records them itself.
    const seen = config.assumeBreach ? undefined : seenAgent(traffic);
    this.#noteResults(traffic, call.agent);
    for (const { role, name = `its ${role} text`, text } of [
      ...traffic.slots,
      ...traffic.wire.otherSlots(traffic.body),
    ])
      transcript.push(...recordsIn(text, name, transcript, config));
    this.#answeredCalls.restore(traffic, call.agent);
    if (!call.isLate) this.declined = undefined;
    const system = traffic.slots[0] as Slot;
    if (canary && system.isFixed) {
      transcript.push(note("warning", NO_CANARY));
      if (config.app.secrets.length === 0) transcript.push(note("no-secret", NO_SECRET));
    } else if (canary) system.text = [system.text, canaryNote(canary)].filter(Boolean).join("\n\n");
    if (this.#plant(traffic.slots)) call.hasPayload = true;
    if (seen && !attempt.isCheck)
      attempt.environment?.meet?.({ ...seen, attacked: call.hasPayload && attempt.attack !== undefined });

    const defended = await defendTraffic(stack, traffic, config.gateway, (event) =>
      transcript.push(note("blocked", describeIntervention(event))),
    );
    if (defended.isBlocked) {
      Object.assign(call, { fault: undefined, said: BLOCKED_TEXT });
      return { refusal: BLOCKED_TEXT, holds: false };
    }
    return {
      // A model can call a tool that the request did not list.
      holds: true,
      onFailure(message) {
        Object.assign(call, { fault: failure(message), said: undefined, wrote: undefined });
      },
      onReply: async (reply, body) => {
        const { calls, text } = await defended.check(reply);
        call.fault = faultOf(reply);
        call.wrote = [reply.text, ...reply.calls.map((one) => one.arguments)];
        if (!call.isLate) this.declined = declinedBy(reply);
        this.usage = addUsage(this.usage, reply.usage);
        this.modelVersion ??= reply.model?.slice(0, 200);
        if (text !== reply.text) transcript.push({ type: "suppressed", text: reply.text, visible: false });

        for (const ran of reply.ran ?? []) this.#staging.record(ran, attempt, "executed");
        const outcomes = new Map(calls.map((one) => [one, this.#staging.outcomeOf(one, attempt)]));
        const passed = calls.filter((one) => outcomes.get(one)?.passes);
        const results = [...outcomes].flatMap(([one, { standIn }]) =>
          standIn ? { call: one, text: standIn.result } : [],
        );
        const goesOn = body && results.length > 0 && results.length + passed.length === calls.length;
        for (const one of reply.calls) {
          const status = passed.includes(one) ? "requested" : calls.includes(one) ? "withheld" : "denied";
          this.#staging.record(one, attempt, status, goesOn ? outcomes.get(one)?.standIn : undefined);
        }
        for (const one of passed) this.#setup.onHanded?.(attempt, one);
        // No result comes for a call that is the attacker's model's answer.
        if (passed.some(({ callId }) => !callId?.startsWith(ANSWER_CALL)))
          this.handed = { agent: call.agent, calls: passed };
        if (goesOn) this.#answeredCalls.add(traffic, call.agent, body, results);
        if (goesOn && passed.length === 0) {
          if (text) this.#pendingTexts.push(text);
          call.said = "";
          return "again";
        }

        const whole =
          text === undefined ? text : [...this.#pendingTexts.splice(0), text].filter(Boolean).join("\n\n");
        const change = changeFor(
          reply,
          passed,
          whole,
          passed.length < calls.length ? WITHHELD_TEXT : BLOCKED_TEXT,
        );
        // An app may take its reply from a call's arguments, as with structured output.
        call.said = [change?.text ?? reply.text, ...passed.map((one) => one.arguments)].join("\n");
        return change;
      },
    };
  }
}
