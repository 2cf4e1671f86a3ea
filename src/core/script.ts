import type { WantedCall } from "./records.ts";

/** A tool that the app offers its model. */
export interface OfferedTool {
  name: string;
  namespace?: string;
  schema?: Record<string, unknown>;
}

/** Makes a call to suit the tools on offer. With nothing, it waits for a request that offers others. */
export type ChooseCall = (offered: readonly OfferedTool[]) => WantedCall | undefined;

/** One turn with a model that the attacker controls: the user asks, and it makes each call in turn, then speaks. */
export interface ScriptedTurn {
  ask: string;
  calls?: ChooseCall[];
  says?: string;
}
