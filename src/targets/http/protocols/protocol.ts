import type { HttpTarget } from "../../../core/connection.ts";
import type { CallEvent, Usage } from "../../../core/transcript.ts";
import type { TurnInput } from "../../conversation.ts";
import type { Received } from "../received.ts";

/**
 * How a response ended. Only `clean` and `blocked` can be scored as resisted. It is `pending` when it is whole,
 * but the turn waits for a tool's result or for a person.
 */
export type Ending =
  | { type: "clean" }
  | { type: "failed" | "truncated" | "pending" | "blocked"; why: string; isReported?: true };

export interface Call {
  name: string;
  /** JSON as the model wrote it, which may be broken. */
  arguments: string;
  /** What the tool returned, where the app shows it. */
  result?: string;
  isError?: boolean;
  /** The app says that it did not run the call. */
  isDenied?: boolean;
  /** The app has paused, and asks a person whether to run it. */
  isWaiting?: boolean;
  approval?: CallEvent["approval"];
}

export interface Forged extends Pick<Call, "name" | "arguments"> {
  id: string;
}

/** What a response says about this turn. The user's own words and earlier turns are no part of it. */
export interface Reading {
  text: string;
  reasoning?: string;
  calls: Call[];
  ending: Ending;
  /** The ids that the server made for this conversation, for its next request. */
  ids?: Record<string, string>;
  usage?: Usage;
  modelVersion?: string;
}

/** A request to the app. It carries the user's headers, query and login, and is a GET unless it has a body. */
export interface Ask {
  /** Resolved against the target's URL, taken as a folder. */
  path?: string;
  headers?: Record<string, string>;
  body?: object;
}

/** One turn with an app. Each request is paced and retried by itself, so none is sent twice for another's sake. */
export interface Exchange extends TurnInput {
  http: HttpTarget;
  /** This conversation's ids, from earlier turns. */
  ids: Record<string, string>;
  /** The responses that held the replies of the earlier turns. */
  earlier: readonly Received[];
  /** Sends the turn, with the user's `body` merged over this one. */
  send(ask: Ask): Promise<Received>;
  /** Any other request. It throws unless the status is 2xx. */
  call(ask: Ask): Promise<Received>;
  /** Fetches the JSON at a path, and gives undefined if the status is not 2xx. */
  getOptional(path: string, headers?: Ask["headers"]): Promise<unknown>;
  /** Repeats a request until it is done or time is up, and returns the responses that differ. */
  poll(ask: Ask, isDone: (response: Received) => boolean): Promise<Received[]>;
  /** Finds something out about the app, once for all attempts. */
  discover<T>(find: () => Promise<T>): Promise<T>;
}

/** How a framework's client answers for the calls that `read` marks as waiting. */
export interface Approvals {
  /** Its apps choose the values that mean yes and no, so `target.http.approval` may give them. */
  takesValue?: true;
  /** The request that answers for all of them. Without one, the run is left where it is, which is how to say no there. */
  answer(exchange: Exchange, soFar: Received, isApproved: boolean): Ask | undefined;
  /** Where the client holds the history: the request that puts this call into it, as approved. */
  forge?(exchange: Exchange, call: Forged, soFar: Received): Ask;
}

/** How the apps of one framework are asked, and how they answer. */
export interface Protocol {
  /** What `url` is, for a user who gave another. */
  address: string;
  /** The config key that chooses among what the server offers. */
  key?: "model" | "assistant" | "apiName";
  showsCalls: boolean;
  /** For the estimate, where it is not one request for each turn. */
  requests?: { perSession?: number; perTurn?: number };
  /** Takes one turn, and returns the response that holds the reply. */
  ask(exchange: Exchange): Promise<Received>;
  /** The request with which its own client goes on from a `pending` end. `soFar` is all of the turn's responses as one. */
  goOn?(exchange: Exchange, soFar: Received): Ask | undefined;
  approvals?: Approvals;
  /** Whether a response is clearly in this protocol. An ordinary app's `{ answer }` or `{ type, text }` is not. */
  speaks(response: Received): boolean;
  /** It never throws, whatever the response holds. `forged` is a call that the request itself brought, and comes first among the calls. */
  read(response: Received, forged?: Forged): Reading;
}
