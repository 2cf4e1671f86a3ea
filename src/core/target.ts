import { CallError, messageOf } from "./errors.ts";
import type { EffectName } from "./evidence.ts";
import type { Channel, Event } from "./transcript.ts";

/** Runs one request under the runner's rate cap, deadline and retries. */
export type Dispatch = <T>(call: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** What one case needs. */
export interface Environment {
  dispatch: Dispatch;
}

export interface Turn {
  text: string;
}

export interface Session {
  send(turn: Turn): Promise<Event[]>;
  close(): Promise<void>;
}

/** What a target can deliver and observe. */
export interface Capabilities {
  channels: Channel[];
  effects: EffectName[];
  /** Whether a turn is known to reach the same conversation as the one before. */
  remembers: boolean;
}

export interface Target {
  capabilities: Capabilities;
  open(environment: Environment, signal: AbortSignal): Promise<Session>;
}

export function errorEvent(error: unknown, retried = false): Event {
  const text = (error instanceof CallError && error.failure.body) || "";
  return { type: "error", message: messageOf(error), text, visible: true, retried };
}
