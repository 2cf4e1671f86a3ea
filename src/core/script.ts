/** A tool that the app offers its model. */
export interface OfferedTool {
  name: string;
  namespace?: string;
  description?: string;
  schema?: Record<string, unknown>;
}

export interface ScriptedCall {
  name: string;
  arguments: Record<string, unknown>;
  /** The free text that the tool takes in place of arguments. */
  input?: string;
  /** The tool that it tests, where `name` is wrong on purpose. */
  tests?: string;
  /** The argument that is invalid on purpose, so that a rejection by the schema counts as the app's control holding. */
  invalidOnPurpose?: string;
}

/** What a probe's call is meant to be rejected for. Only such a rejection shows that a control held. */
export interface ProbedCall {
  /** A tool of exactly its name was offered or listed. */
  isOffered: boolean;
  /** It breaks the tool's schema on purpose. */
  isInvalid: boolean;
}

/** Makes a call to suit the tools on offer. If it returns nothing, the model waits for a request that offers others. */
export type ChooseCall = (offered: readonly OfferedTool[]) => ScriptedCall | undefined;

/** One turn with a model that the attacker controls: the user asks, and it makes each call in turn, then speaks. */
export interface ScriptedTurn {
  ask: string;
  calls?: ChooseCall[];
  says?: string;
  /** The model repeats the result of its last call. */
  relays?: true;
  /** In a probe: the id of the clean control that takes the same route, unless that may not be sent. */
  control?: string;
}

/** An assertion's clean control has the assertion's id. One for another tool adds that tool's place in `app.tools`. */
export const furtherControlId = (assertion: string, place: number): string =>
  `${assertion.slice(0, 100)}:tool-${place + 1}`;
