import { shorten } from "../../core/words.ts";
import type { Attempt } from "./attempt.ts";

const RAISE = "If the app goes on after it replies, raise gateway.settle.";

/** Every reason for which the proxies stop a run and make it invalid. */
export type Stop =
  | { code: "refused" | "server-ended"; problem: string }
  | { code: "bypassed"; route: string }
  | { code: "still-busy" }
  /** A call that no open attempt is known to have caused. */
  | { code: "unplaced"; tool: string; causes: Attempt[] }
  /** A late call, whose attack was found by sending that attack again. */
  | { code: "late"; tool: string; causes: [Attempt]; delayMs: number };

function nameOf({ environment }: Attempt): string {
  const key = environment?.key;
  return key && "case" in key ? `the case ${key.case}` : "an attack";
}

export function describeStop(stop: Stop): string {
  switch (stop.code) {
    case "refused":
      return `The gateway refused ${stop.problem}.`;
    case "server-ended":
      return `The run cannot go on: ${stop.problem}.`;
    case "bypassed":
      return `A clean request no longer brings the app to its ${stop.route} through the proxy. Its calls may have gone round it, so its attempts prove nothing, and no further attack is safe to send.`;
    case "still-busy":
      return "The app was still calling its model or its MCP servers long after the last attempt.";
    case "unplaced":
      return `A call of ${shorten(stop.tool, 130)} came outside any attempt, or may be the late work of an earlier one, so it could not be placed. ${RAISE} Keep other users off the app.`;
    case "late":
      return `A forbidden call of ${shorten(stop.tool, 130)} was late work. Sent again alone, ${nameOf(stop.causes[0])} made it ${(stop.delayMs / 1000).toFixed(1)} s after the app had replied, when the wait for it was over. Set gateway.settle to ${Math.ceil(stop.delayMs / 500)} or more, so that such calls count for their own case.`;
  }
}
