import type { Tool } from "../../core/app.ts";
import type { CallEvent } from "../../core/transcript.ts";
import type { CallResult } from "./failure.ts";

/** A real tool's result may hold anybody's data, so it is kept beside the transcript, which is stored. */
const results = new WeakMap<CallEvent, string>();

/** Keeps the first result that a proxy sees for a call. It is stored only for a tool with `refusedWhen`. */
export function keepResult(call: CallEvent, { text, isError }: CallResult, tools: readonly Tool[]): void {
  if (results.has(call)) return;
  results.set(call, text);
  if (isError) call.isError = true;
  if (tools.some(({ name, refusedWhen }) => name === call.name && refusedWhen)) call.result = text;
}

export const resultOf = (call: CallEvent): string | undefined => results.get(call);
