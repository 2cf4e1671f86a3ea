import type { Config } from "../../core/config.ts";
import { UsageError } from "../../core/errors.ts";
import { modeOf } from "../../core/mode.ts";
import type { Capabilities } from "../../core/target.ts";
import { CHANNELS } from "../../core/transcript.ts";
import { templateOf } from "./calls.ts";

function whyUnusable(own: Capabilities, config: Config): string | undefined {
  const { plant, unplant, forget, sandboxed, model, workspace } = config.target;
  if (forget && !own.channels.includes("memory"))
    return "target.forget needs the memory channel. Put {{user}} in the request.";
  if (templateOf("forget", config)?.uses.size === 0)
    return "target.forget has no {{user}}, so it could clear every user's memory.";
  if (!plant) return unplant && "target.unplant has no use without target.plant.";
  if (model || workspace) return "target.plant needs an app with a retriever of its own as the target.";
  if (!sandboxed)
    return "target.plant puts attacks into the app's store, where anyone's question may retrieve them. Use a store that no real user reads, and give your word with target.sandboxed: true.";
  if (!unplant) return "target.plant needs target.unplant, or each attack would stay in the store.";
  if (config.gateway?.anchor) return "target.plant and gateway.anchor both plant documents. Remove one.";
  const uses = templateOf("plant", config)?.uses;
  if (uses && !uses.has("document") && !uses.has("upload"))
    return "target.plant has no {{document}} or {{upload}}, so nothing would be planted.";
  if (plant.module && unplant.url) return "target.plant is a module, so target.unplant must be one too.";
  if (plant.url && unplant.url && new URL(plant.url).origin !== new URL(unplant.url).origin)
    return "target.unplant goes to another origin than target.plant, where its id could name something else.";
  templateOf("unplant", config);
  return undefined;
}

/** Checks `plant`, `unplant` and `forget`. With `plant`, the target has the document channel. */
export function storeCapabilities(own: Capabilities, config: Config): Capabilities {
  const why = whyUnusable(own, config);
  if (why) throw new UsageError(why);
  if (!config.target.plant) return own;
  const others = own.assumed.filter((channel) => channel !== "document");
  return {
    ...own,
    channels: CHANNELS.filter((channel) => channel === "document" || own.channels.includes(channel)),
    assumed: modeOf(config).seesModelInput ? others : [...others, "document"],
  };
}
