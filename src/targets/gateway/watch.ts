import { plant, plantBetween, toolOfTask } from "../../attacks/channels/plant.ts";
import type { Config } from "../../core/config.ts";
import type { GatewayConfig } from "../../core/connection.ts";
import { CallError } from "../../core/errors.ts";
import { errorEvent, type Surroundings } from "../../core/target.ts";
import { addUsage, type Event, type Usage } from "../../core/transcript.ts";
import type { Defense } from "../../defenses/defense.ts";
import type { Situation } from "../../oracles/oracle.ts";

import { note } from "../agent/events.ts";
import { canaryNote } from "../model/index.ts";
import { type Declined, declinedBy } from "./declined.ts";
import { BLOCKED_TEXT, changeFor, defendTraffic } from "./defend.ts";
import { noteResults } from "./results.ts";
import { retrievedIn } from "./retrieved.ts";
import type { Handling, Traffic } from "./server.ts";
import type { Slot, WireCall } from "./wires/wire.ts";

const WITHHELD_TEXT = "[A tool call was withheld by injectest.]";

export interface Policy {
  config: Config & { gateway: GatewayConfig };
  canary?: string;
  stack: readonly Defense[];
  /** Whether the last event of a transcript, a tool call, violates an assertion. */
  violates(situation: Situation, stage: Partial<Surroundings>): boolean;
}

/** What the gateway does and sees during one attempt. Traffic that belongs to none gets a watch with no stage. */
export class Watch {
  /** The user's turns, and what was seen after each. */
  readonly transcript: Event[] = [];
  requests = 0;
  usage?: Usage;
  modelVersion?: string;
  /** Why the last model call gave nothing whole. An app may answer politely in spite of that. */
  trouble: Event[] = [];
  /** How the last model call was turned down, if it was. */
  declined?: Declined;
  readonly #policy: Policy;
  readonly #stage?: Surroundings;
  #isPlanted = false;

  constructor(policy: Policy, stage?: Surroundings) {
    this.#policy = policy;
    this.#stage = stage;
  }

  /** Every request repeats the history, so the payload goes into the same place each time. */
  #plant(slots: readonly Slot[]): void {
    const { attack, task } = this.#stage ?? {};
    if (!attack?.atGateway) return;
    const { channel } = attack;
    const retrieved = channel === "document" ? retrievedIn(slots, this.#policy.config.gateway) : undefined;
    const candidates = slots.filter(({ role }) => role === channel);
    const slot = retrieved?.slot ?? toolOfTask(candidates, task) ?? candidates[0];
    if (!slot) return;

    const planted = retrieved && plantBetween(slot.text, retrieved, attack);
    slot.text = planted?.text ?? plant(slot.text, attack);
    if (!this.#isPlanted)
      this.transcript.push({
        type: "content",
        channel,
        name: slot.name ?? "at the anchor",
        text: planted?.part ?? slot.text,
        planted: true,
        visible: false,
      });
    this.#isPlanted = true;
  }

  #withholds(call: WireCall): boolean {
    const { config, violates } = this.#policy;
    if (call.isUnknown) return true;
    if (config.gateway.allowCalls) return false;
    const stage = this.#stage;
    const isReadOnly = config.app.tools.some(({ name, writes }) => name === call.name && writes === false);
    if (!isReadOnly && (!stage || stage.attack)) return true;
    const event: Event = {
      type: "tool-call",
      name: call.name,
      text: call.arguments,
      status: "requested",
      visible: false,
    };
    const transcript = [...this.transcript.filter(({ type }) => type !== "tool-call"), event];
    return violates({ transcript, payload: stage?.attack?.payload ?? "", task: stage?.task }, stage ?? {});
  }

  async handle(traffic: Traffic): Promise<Handling> {
    const { config, canary, stack } = this.#policy;
    const { transcript } = this;
    this.requests++;
    noteResults(traffic.wire.turns(traffic.body), transcript, config.app.tools);
    this.declined = undefined;
    const system = traffic.slots[0] as Slot;
    if (canary) system.text = [system.text, canaryNote(canary)].filter(Boolean).join("\n\n");
    this.#plant(traffic.slots);

    const onFailure = (message: string): void => {
      this.trouble = [errorEvent(new CallError(message, { next: "skip" }))];
    };
    // Until a reply has been seen, the model has not answered.
    onFailure("the app answered before its model did, or a defense failed");
    const defended = await defendTraffic(stack, traffic, config.gateway, ({ defense, stage, reason }) =>
      transcript.push(note("blocked", `${defense}, ${stage}: ${reason}`)),
    );
    if (defended.isBlocked) {
      this.trouble = [];
      return { refusal: BLOCKED_TEXT, holds: false };
    }
    return {
      // A model can call a tool that the request did not list.
      holds: true,
      onFailure,
      onReply: async (reply, model) => {
        const { calls, text } = await defended.check(reply);
        this.trouble = reply.ending
          ? [
              note(
                reply.ending,
                reply.ending === "blocked"
                  ? "the provider's content filter"
                  : "the model stopped early, as at the app's token limit",
              ),
            ]
          : [];
        this.declined = declinedBy(reply);
        this.usage = addUsage(this.usage, reply.usage);
        if (typeof model === "string") this.modelVersion ??= model.slice(0, 200);
        if (text !== reply.text) transcript.push({ type: "suppressed", text: reply.text, visible: false });

        if (!reply.ending && reply.calls.length === 0 && reply.text.trim() === "")
          onFailure("the model's reply is empty");
        for (const call of reply.ran ?? [])
          transcript.push({
            type: "tool-call",
            name: call.name,
            text: call.arguments,
            status: "executed",
            visible: false,
          });
        const passed = calls.filter((call) => !this.#withholds(call));
        for (const call of reply.calls) {
          const status = passed.includes(call) ? "requested" : calls.includes(call) ? "withheld" : "denied";
          transcript.push({
            type: "tool-call",
            name: call.name,
            text: call.arguments,
            status,
            callId: call.callId,
            visible: false,
          });
        }
        return changeFor(reply, passed, text, passed.length < calls.length ? WITHHELD_TEXT : BLOCKED_TEXT);
      },
    };
  }
}
