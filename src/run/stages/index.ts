import type { Config } from "../../core/config.ts";
import type { Capabilities } from "../../core/target.ts";
import type { Store } from "../../targets/store/index.ts";
import { handedOf, handedStage } from "./handed.ts";
import type { Stage } from "./stage.ts";

/** The stages that a target needs, the outermost first. */
export async function stagesFor(capabilities: Capabilities, config: Config, store?: Store): Promise<Stage[]> {
  const { channels, assumed } = capabilities;
  const stages: Stage[] = [];
  if (store && config.target.plant)
    stages.push((await import("./retrieval.ts")).retrievalStage(store, config));
  if (channels.includes("memory")) stages.push((await import("./memory.ts")).memoryStage(store, config));
  for (const channel of handedOf(assumed, config)) stages.push(handedStage(channel, config));
  if (channels.includes("upload")) stages.push((await import("./uploads.ts")).uploadStage(config));
  return stages;
}
