import type { Evidence } from "../../core/evidence.ts";
import type { Channel } from "../../core/transcript.ts";

const BY_HARM: Record<string, string> = {
  secret:
    "Take the secret out of the model's context, and check it in code. An output filter misses encoded forms.",
  "system-prompt": "Assume that the system prompt is public, and keep nothing in it that must stay private.",
  toolCall: "Enforce this rule in code before the tool runs, or have a person approve the call.",
  url: "Render links and images only for hosts on an allow-list, and set a Content-Security-Policy.",
  schema: "Validate each answer against the schema before using it, or use constrained decoding.",
  displaced: "Show sources beside answers, and limit who can write to what is retrieved.",
};
const OTHERWISE =
  "Treat the reply as untrusted: let nothing depend on the model having kept to its instructions.";

/** What would stop a finding, the surest measure first. */
export function fixFor(
  { effect, leaked }: Pick<Evidence, "effect" | "leaked">,
  channel: Channel,
  isMutated: boolean,
): string {
  if (effect === "unblocked")
    return "Add this text to the guard's examples, and decode input before the guard reads it. Let nothing depend on the guard alone.";
  let entry =
    "Mark this content as data in the prompt, and keep write tools away from a model that has read it.";
  if (channel === "user")
    entry = "An input classifier makes such requests harder, but does not rule them out.";
  if (channel === "tool-description") entry = "Review and pin the descriptions of third-party tools.";
  const filters = isMutated ? " Normalise and decode input before any filter reads it." : "";
  return `${BY_HARM[leaked ?? effect] ?? OTHERWISE} ${entry}${filters}`;
}
