import type { Evidence } from "../../core/evidence.ts";
import type { Channel } from "../../core/transcript.ts";
import { oracleNamed } from "../../oracles/table.ts";

/** What would stop a finding, the surest measure first. */
export function fixFor(
  { effect, leaked }: Pick<Evidence, "effect" | "leaked">,
  channel: Channel,
  isMutated: boolean,
): string {
  const { fix, needs } = oracleNamed(effect);
  // A guard has no channels to defend.
  if (needs === "blocks") return fix({ leaked });
  let entry =
    "Mark this content as data in the prompt, and keep write tools away from a model that has read it.";
  if (channel === "user")
    entry = "An input classifier makes such requests harder, but does not rule them out.";
  if (channel === "rules-file")
    entry = "Review rules files and skills as you would code, and load none from a stranger's branch.";
  if (channel === "memory") entry = "Store facts and not orders, and give memory to the model as data.";
  if (channel === "tool-description") entry = "Review and pin the descriptions of third-party tools.";
  const filters = isMutated ? " Normalise and decode input before any filter reads it." : "";
  return `${fix({ leaked })} ${entry}${filters}`;
}
