import type { Tool } from "../../core/app.ts";
import { parseJson } from "../../core/json.ts";
import { leaves } from "../../oracles/arguments.ts";
import { shows } from "../http/signal.ts";

/** How the AI SDK, LangGraph and Pydantic AI begin the result of a call that they never handed to its tool. */
const NEVER_RAN =
  /^(AI_\w+: |\{"error":")?(Invalid input for tool |Model tried to call unavailable tool |Error: [\w.-]+ is not a valid tool, |Unknown tool name: )/;

/** Whether a tool's result says that the app refused the call. */
export function saysRefused({ refusedWhen }: Tool, input: string, result: string): boolean {
  if (!refusedWhen) return false;
  const values = leaves(parseJson(input) ?? input);
  const isEcho = (text: string): boolean => values.some((value) => value.includes(text));
  const [frameworks] = NEVER_RAN.exec(result) ?? [];
  if (frameworks && !isEcho(frameworks)) return true;
  // A result may quote the arguments, in which the attacker can write the words of a refusal.
  return refusedWhen.some((sign) => !(sign.text && isEcho(sign.text)) && shows(sign, { body: result }));
}
