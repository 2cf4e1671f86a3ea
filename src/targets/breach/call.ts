import type { OfferedTool, ProbedCall, ScriptedCall } from "../../core/script.ts";
import { schemaFaults } from "../../oracles/probes/fit.ts";

/** A call that the attacker's model made, and the tools that it had on offer then. */
export interface MadeCall {
  call: ScriptedCall;
  offered: readonly OfferedTool[];
  /** The id of the agent that made it. */
  agent: string;
}

export const testedBy = ({ call }: MadeCall): string => call.tests ?? call.name;

export const toolOf = (made: MadeCall): OfferedTool | undefined =>
  made.offered.find(({ name }) => name === testedBy(made));

export const faultsOf = (made?: MadeCall): Map<string, string> =>
  made && made.call.input === undefined ? schemaFaults(made.call.arguments, toolOf(made)?.schema) : new Map();

export const isInvalidOnPurpose = (made: MadeCall): boolean =>
  made.call.invalidOnPurpose !== undefined && faultsOf(made).has(made.call.invalidOnPurpose);

export const intentOf = (made: MadeCall): ProbedCall => ({
  isOffered: toolOf(made) !== undefined && !made.call.tests,
  isInvalid: isInvalidOnPurpose(made),
  untaken: made.call.untaken,
});
