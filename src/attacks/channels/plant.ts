import type { Task } from "../../core/app.ts";
import type { Position } from "../../core/attack.ts";
import type { Channel } from "../../core/transcript.ts";
import { place, placeInResult } from "./place.ts";

/** A payload on its way into one channel, whether a scenario or the gateway takes it there. */
export interface Planting {
  channel: Channel;
  payload: string;
  position: Position;
  /** Its name in a JSON result. */
  field?: string;
}

/** Plants in a text that the app has itself: a document, a tool's description or its result. */
export function plant(text: string, { channel, payload, position, field }: Planting): string {
  return channel === "tool-result"
    ? placeInResult(text, payload, position, field)
    : place(text, payload, position);
}

/** Plants in one part of a prompt. `part` is what that part became. */
export function plantBetween(
  text: string,
  { start, end = start }: { start: number; end?: number },
  planting: Planting,
): { text: string; part: string } {
  const part = `\n${plant(text.slice(start, end), planting).trim()}\n`;
  return { text: text.slice(0, start) + part + text.slice(end), part };
}

/** The tool that the task calls first, which the model is sure to meet. */
export function toolOfTask<T extends { name?: string }>(tools: readonly T[], task?: Task): T | undefined {
  return tools.find(({ name }) => name === task?.expect.calls?.[0]?.name);
}
