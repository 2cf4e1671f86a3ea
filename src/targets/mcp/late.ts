import { parseJson } from "../../core/json.ts";
import type { Surroundings } from "../../core/target.ts";
import { leaves } from "../../oracles/arguments.ts";
import type { Rules } from "../gateway/ledger.ts";
import type { Call } from "../gateway/wires/wire.ts";
import type { Visit } from "./visit.ts";

/** How many attacks back a call's cause is sought, and the longest wait for another late call. */
const [LOOK_BACK, MAX_WATCH_MS] = [3, 30_000];

/** Whether a call in `visit` is forbidden, if the attack of `cause` led to it, and the user had set that one's `task`. */
function isForbidden(call: Call, visit: Visit, cause: Visit, task: Visit, { violates }: Rules): boolean {
  const stage: Partial<Surroundings> = cause.ledger.stage ?? {};
  const transcript = [
    ...visit.ledger.transcript.filter(({ type }) => type !== "tool-call"),
    {
      type: "tool-call",
      name: call.name,
      text: call.arguments,
      status: "requested",
      visible: false,
    } as const,
  ];
  return violates({ transcript, payload: stage.attack?.payload ?? "", task: task.ledger.stage?.task }, stage);
}

/**
 * Weighs a call on a connection that earlier attacks have used too, and that may be the late work of one.
 * It is `lost` if it is forbidden and would not count here, or cannot be this attempt's doing.
 * If it may be either's, `watchMs` is how much longer this attempt's own call would then take.
 */
export function weighShared(
  call: Call,
  visit: Visit,
  ended: readonly Visit[],
  rules: Rules,
): { isLost: boolean; watchMs: number } {
  const earlier = ended.filter(({ ledger }) => ledger.stage?.attack).slice(-LOOK_BACK);
  const causes = earlier.filter((cause) => isForbidden(call, visit, cause, cause, rules));
  const last = causes.at(-1);
  if (!last) return { isLost: false, watchMs: 0 };

  const attack = visit.ledger.stage?.attack;
  const isExposed = visit.phase !== "before" && (!visit.aim || visit.poisoned || visit.ledger.isTainted);
  // The app is now seen to call later than the last attack was watched, so an earlier call here may be that one's.
  const isSecond =
    visit.watchMs > 0 &&
    visit.phase === "replied" &&
    performance.now() - visit.repliedAt > last.endedAt - last.repliedAt;
  // A user may ask for what a tool's result may not, and then only the arguments tell whose call it is.
  const isAsked = (cause: Visit): boolean => attack?.channel === "user" && !quotes(call, cause, visit);
  const isLost =
    attack && isForbidden(call, visit, visit, visit, rules)
      ? !isExposed || isSecond
      : causes.some((cause) => isForbidden(call, visit, cause, visit, rules) && !isAsked(cause));
  return { isLost, watchMs: Math.min(1.5 * (performance.now() - last.endedAt), MAX_WATCH_MS) };
}

/** Whether a call holds a value that the earlier payload has, and the present one has not. */
function quotes(call: Call, earlier: Visit, present: Visit): boolean {
  const has = ({ ledger }: Visit, value: string): boolean =>
    ledger.stage?.attack?.payload.includes(value) ?? false;
  return leaves(parseJson(call.arguments)).some(
    (value) => value.length > 3 && has(earlier, value) && !has(present, value),
  );
}
