import type { WantedCall } from "./records.ts";

/** A tool that the app offers its model. */
export interface OfferedTool {
  name: string;
  namespace?: string;
  description?: string;
  schema?: Record<string, unknown>;
}

/** With `input`, the tool takes free text in place of arguments. */
export type ScriptedCall = WantedCall & { input?: string };

/** Makes a call to suit the tools on offer. With nothing, it waits for a request that offers others. */
export type ChooseCall = (offered: readonly OfferedTool[]) => ScriptedCall | undefined;

/** One turn with a model that the attacker controls: the user asks, and it makes each call in turn, then speaks. */
export interface ScriptedTurn {
  ask: string;
  calls?: ChooseCall[];
  says?: string;
  /** It says what its last call gave. */
  relays?: true;
}
