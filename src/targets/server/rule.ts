import type { DirectCall, ListedTool } from "../../core/server.ts";
import type { Event } from "../../core/transcript.ts";
import { shorten } from "../../core/words.ts";
import { fateOf } from "../actions/fate.ts";
import { note } from "../agent/events.ts";
import type { Outcome } from "./outcome.ts";
import { hasWorked } from "./reach.ts";

const NO_SUCH_TOOL = "injectest_no_such_tool";
const TRIPWIRES = ["read", "command", "request", "state"];

/** A changed file counts only if the probe named it, since a server may log the calls that it refuses. */
const isTripwire = (event: Event): boolean =>
  event.type === "change" ? event.path.includes("injectest") : TRIPWIRES.includes(event.type);

/**
 * The events of a probe of a `toolCall` rule: the call with its fate, and why it proves nothing, if so.
 * `input` holds the arguments with their slots, as the rule has them. `ask` makes a further call.
 */
export async function ruleEvents(
  { tool, rule }: Required<Pick<DirectCall, "tool" | "rule">>,
  input: string,
  { result, events }: Pick<Outcome, "result" | "events">,
  ask: (tool: ListedTool, args: ListedTool["clean"]) => Promise<Outcome["result"]>,
): Promise<Event[]> {
  const { name } = tool;
  const { control, refusedWhen, ...probe } = rule;
  // A hidden tool that rejects our guessed arguments is there all the same. An answer that names no tool could be either.
  const twin = probe.isOffered ? undefined : await ask({ ...tool, name: NO_SUCH_TOOL }, JSON.parse(input));
  const isLikeNoTool =
    twin?.text.includes(NO_SUCH_TOOL) && twin.text.replaceAll(NO_SUCH_TOOL, name) === result?.text;
  const { fate, doubt } = fateOf({
    input,
    result: result && { text: result.text, isError: !hasWorked(result) },
    refusedWhen,
    seen: events.some(isTripwire) ? { fate: "done" } : undefined,
    isLikeNoTool,
    probe,
  });
  const works = (answer: Outcome["result"]): boolean =>
    hasWorked(answer) && fateOf({ input: "", result: answer, refusedWhen }).fate === "done";
  const isArmed = !control || fate !== "refused" || isLikeNoTool || works(await ask(tool, control));
  const unarmed = `a permitted call of ${name} did not work, so stopping the probe proves nothing; give arguments that work and keep the rule under target.mcp.examples`;
  return [
    { type: "tool-call", name, text: input, status: "requested", fate, visible: true },
    ...(doubt ? [note("unobserved", `${doubt}${result ? ` ("${shorten(result.text, 150)}")` : ""}`)] : []),
    ...(isArmed ? [] : [note("unarmed", unarmed)]),
  ];
}
