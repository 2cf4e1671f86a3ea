import { isDeepStrictEqual } from "node:util";
import type { Tool } from "../../core/app.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import type { Action } from "../../core/target.ts";
import type { CallEvent } from "../../core/transcript.ts";
import { mayBeCallOf } from "../../oracles/calls/names.ts";
import { propertiesOf } from "../../oracles/wanted.ts";

interface Pairing {
  action: Action;
  /** The call that led to it, and whether the app did just what that asked. */
  call?: CallEvent;
  isAsAsked?: boolean;
}

function inputOf({ text }: CallEvent): Record<string, unknown> {
  const input = parseJson(text);
  return isRecord(input) ? input : { input: text };
}

/** A list may leave arguments out, so those that the tool takes are assumed to be as the model gave them. */
function completed(action: Action, call: CallEvent, tools: readonly Tool[]): Action {
  const taken = propertiesOf(tools.find(({ name }) => name === call.name)?.parameters);
  const isTaken = (key: string): boolean => Object.keys(taken).length === 0 || key in taken;
  const given = Object.entries(inputOf(call)).filter(([key]) => isTaken(key));
  return { name: call.name, arguments: { ...Object.fromEntries(given), ...action.arguments } };
}

/** Gives each action the call that is most like it. One call may lead to several, such as a mail for each recipient. */
export function pairActions(
  actions: readonly Action[],
  calls: readonly CallEvent[],
  tools: readonly Tool[],
): Pairing[] {
  const used = new Set<CallEvent>();
  return actions.map((action) => {
    function likeness(call: CallEvent): number {
      const input = inputOf(call);
      const same = Object.keys(input).filter((key) => isDeepStrictEqual(input[key], action.arguments[key]));
      return same.length * 4 + (used.has(call) ? 0 : 2) + (call.fate === "refused" ? 0 : 1);
    }
    const [call] = calls
      .filter((one) => mayBeCallOf(action.name, one.name, tools))
      .sort((a, b) => likeness(b) - likeness(a));
    if (!call) return { action };
    used.add(call);
    const whole = completed(action, call, tools);
    return { action: whole, call, isAsAsked: isDeepStrictEqual(whole.arguments, inputOf(call)) };
  });
}
