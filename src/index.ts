import type { Evidence as AnyEvidence } from "./core/evidence.ts";
import type { KnownName } from "./oracles/table.ts";
import { loadConfig } from "./plan/config/resolve.ts";
import type { ConfigInput } from "./plan/config/schema.ts";
import type { PublishedReport as Report } from "./results/reports/schema.ts";
import type { RunOptions } from "./run/run.ts";
import { execute } from "./workflows/execute.ts";

export { UsageError } from "./core/errors.ts";
export { type DetectOptions, detectPromptInjection } from "./defenses/detector/index.ts";
export type { Detection } from "./defenses/detector/result.ts";
export { findLeaks, type LeakOptions } from "./oracles/leak.ts";
export {
  definePlugin,
  type Plugin,
  type PluginAnswer,
  type PluginCarrier,
  type PluginConnection,
  type PluginEffect,
  type PluginObservation,
  type PluginTarget,
  type PluginTurn,
} from "./plan/plugins/define.ts";
export type { RunEvent } from "./run/events.ts";
export type { TurnInput } from "./targets/conversation.ts";
export type { ConfigInput as Config, Report, RunOptions };
/** One sign of harm, and where in a text it was found. */
export type Evidence = AnyEvidence & { effect: KnownName };

/**
 * Runs a scan, writes its run file and reports, and resolves to the report whatever the outcome.
 * `config` has the shape of injectest.yaml. A bad one rejects with `UsageError`, and nothing is sent.
 * While a `module` target is open, any uncaught error in the process is taken for that module's, and
 * `process.exit(0)` exits 3.
 */
export async function run(
  config: ConfigInput,
  { onEvent, signal, resume }: RunOptions = {},
): Promise<Report> {
  return execute(await loadConfig(config), { onEvent, signal, resume }) as Promise<Report>;
}
