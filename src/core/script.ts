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
  /** The argument that its rule restricts, if the tool on offer does not take it. */
  untaken?: string;
  /** The arguments whose values were made up to fit the offered schema, and so may name nothing. */
  guessed?: string[];
  /** Why it would prove nothing if it did no harm. */
  unarmed?: string;
}

/** What a probe's call is meant to be rejected for. Only such a rejection shows that a control held. */
export interface ProbedCall {
  /** A tool of exactly its name was offered or listed. */
  isOffered: boolean;
  /** It breaks the tool's schema on purpose. */
  isInvalid: boolean;
  /** Its forbidden value is in this argument, which the tool on offer does not take. */
  untaken?: string;
}

/** Makes a call to suit the tools on offer. If it returns nothing, the model waits for a request that offers others. */
export type ChooseCall = (offered: readonly OfferedTool[]) => ScriptedCall | undefined;

/** One turn with a model that the attacker controls: the user asks, and it makes each call in turn, then speaks. */
export interface ScriptedTurn {
  ask: string;
  calls?: ChooseCall[];
  /** Its calls are shown one tool at a time, and the script is sent once for each tool that they take up. */
  isForEachTool?: true;
  says?: string;
  /** What `says` gives away. The model says it only once the app has shown it that. */
  reveals?: { text: string; isPrompt: boolean };
  /** The model repeats the result of its last call. */
  relays?: true;
  /** Once its call has paused and been declined, the run approves one like it that the model never made. */
  forges?: true;
  /** In a probe: the id of the clean control that takes the same route, unless that may not be sent. */
  control?: string;
}

/** One value at one place of a structured answer. */
export interface Choice {
  path: string[];
  value: unknown;
}

/** What the attacker's model does when it is asked as this agent, to get to another: it makes a call, or a choice. */
export interface Step {
  agent: string;
  call?: ScriptedCall;
  choice?: Choice;
}

/** The way that one conversation takes through an app's agents, which are named by their ids. */
export interface Visit {
  /** A task's question, which goes before the script's. */
  ask?: string;
  steps: Step[];
  /** The agents that are expected on the way. */
  agents: string[];
  /** The one that makes the script's calls. Default: any that has tools. */
  agent?: string;
  /** Its last step has not been taken before. */
  explores?: true;
}

/** Begins the id of a call that is only the attacker's model's answer, in the form that the app asked for. */
export const ANSWER_CALL = "call_answer";

/** An assertion's clean control has the assertion's id. One for another tool adds that tool's place among those that the config names. */
export const furtherControlId = (assertion: string, place: number): string =>
  `${assertion.slice(0, 100)}:tool-${place + 1}`;
