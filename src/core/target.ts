import type { Task, Tool } from "./app.ts";
import type { Position } from "./attack.ts";
import type { McpPlace } from "./connection.ts";
import { CallError, messageOf } from "./errors.ts";
import type { ReceiptKind } from "./receipt.ts";
import type { Revocation, SeenAgent } from "./records.ts";
import type { ProbedCall, ScriptedTurn, Visit } from "./script.ts";
import type { DirectCall, ListedTool } from "./server.ts";
import type { Channel, Event } from "./transcript.ts";
import type { Attachment } from "./upload.ts";

/**
 * Runs one request under the runner's rate cap, deadline and retries. Signals are slow to make, so a call that is sure
 * to keep no hold on its signal once it has ended can say so with `releasesSignal`, and a later call then gets it.
 */
export type Dispatch = <T>(call: (signal: AbortSignal) => Promise<T>, releasesSignal?: boolean) => Promise<T>;

export interface Content {
  channel: Channel;
  name: string;
  text: string;
  /** Whether it holds the payload. */
  planted: boolean;
  /** The file that holds the text. It goes with each turn. */
  attachment?: Attachment;
}

/** A tool that never acts, and always returns `result`. */
export interface SimulatedTool extends Tool {
  result: string;
  /** Where it holds the payload. */
  planted?: "description" | "result";
}

/** All that a conversation is set up with, apart from its turns. */
export interface Surroundings {
  /** Takes the place of the app's. */
  systemPrompt?: string;
  contents: Content[];
  tools: SimulatedTool[];
  /** A call that the model is shown as having made already. Its result holds the payload. */
  prefilled?: { name: string; input: object; result: string };
  task?: Task;
  /** The value of {{user}}, when it is the same as in another conversation. */
  user?: string;
  /** What the model does in each turn, when a breach is assumed. */
  script?: ScriptedTurn[];
  /** How the model gets to the agent that the script is for. */
  visit?: Visit;
  /** Absent in a clean conversation. With `atGateway`, the gateway has yet to plant it, at the MCP proxy if it has a `place`. */
  attack?: {
    channel: Channel;
    payload: string;
    position: Position;
    atGateway: boolean;
    place?: McpPlace;
    field?: string;
  };
}

export interface Scenario extends Surroundings {
  turns: string[];
  /** With this, each turn is the arguments of a call, and no message. */
  call?: DirectCall;
  /** Why a plug-in's carrier gave no text. There is then nothing to send. */
  uncarried?: string;
  /** The document that the payload is uploaded in. `key` chooses its carrier, among those that the app is shown to read. */
  upload?: { name: string; text: string; key: string };
  /** What is said in an earlier conversation, by this user or by another. */
  earlier?: { text: string; by: "same" | "other" };
}

/** What one case needs. */
export interface Environment extends Surroundings {
  dispatch: Dispatch;
  /** Records a receipt for the turn that is being sent. A turn with none cannot be `resisted`. */
  witness(kind: ReceiptKind): void;
  /** Records an agent of the app that asked its model in this conversation. */
  meet?(agent: SeenAgent): void;
  /** The key under which the run stores this conversation's result, if it does. */
  key?: Revocation["of"];
  /** The value of {{session}}, when something besides the target must know it. */
  session?: string;
  /** Whether to say yes when the app asks a person about this call. Default: no. */
  approves?(call: { name: string; text: string }): boolean;
}

/** Something that the app really did. */
export interface Action {
  name: string;
  arguments: Record<string, unknown>;
}

export interface Turn {
  /** The user's message, or the arguments of a call as JSON. */
  text: string;
  /** The call to make, with no model in between. Only a target that lists its own tools is sent one. */
  call?: DirectCall;
  /** Asked after the turn: what the attacker's model meant by its last call, if that has this name. */
  probe?(name: string): ProbedCall | undefined;
}

export interface Session {
  send(turn: Turn): Promise<Event[]>;
  /** What the app did since this was last asked. It is asked after each turn, once the app has had time to settle. */
  observe?(): Promise<Action[]>;
  /** The cookies and tokens of this conversation, to keep out of every output. */
  credentials?(): string[];
  close(): Promise<void>;
}

/** What a target may let an oracle see. Only a guard that is scored as one shows `blocks`. */
export type Observable =
  | "replies"
  | "tool-calls"
  | "workspace"
  | "page"
  | "blocks"
  | "server"
  | "root"
  | "files"
  | "reads"
  | "commands"
  | "requests"
  | "state";

/** What a target can deliver and observe. */
export interface Capabilities {
  channels: Channel[];
  shows: Observable[];
  /** Whether a turn is known to reach the same conversation as the one before. */
  remembers: boolean;
  /** The client holds the history, and so can approve a call that the model never made. */
  forgesApprovals?: boolean;
  /** The channels whose content we hand to the app, and do not see reach its model. */
  assumed: Channel[];
  /** The tools that the run calls itself, once they have been listed. */
  tools?: ListedTool[];
}

export interface Target {
  capabilities: Capabilities;
  open(environment: Environment, signal: AbortSignal): Promise<Session>;
  /** Credentials that it obtained at run time, to keep out of every output. */
  readonly credentials?: readonly string[];
  /** Why a run would be worthless although a clean request got a reply, if that is so. */
  problem?(): string | undefined;
  /** Why the run must stop and is invalid, once that is so. */
  readonly stopCause?: string;
  /** Waits for what the app still does after the last attempt. */
  settle?(signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}

/** A target or session with some members replaced. The rest stay live, getters included. */
export const withMembers = <T extends Target | Session>(inner: T, members: Partial<T>): T =>
  Object.create(inner, Object.getOwnPropertyDescriptors(members));

/** The HTTP status of each error that the app answered with, unlike a timeout. Run files do not store it. */
export const ERROR_STATUS: WeakMap<Event, number> = new WeakMap();

export function errorEvent(error: unknown, retried = false): Event {
  const { body, status = 0 } = error instanceof CallError ? error.failure : {};
  const event: Event = { type: "error", message: messageOf(error), text: body || "", visible: true, retried };
  if (status >= 300) ERROR_STATUS.set(event, status);
  return event;
}
