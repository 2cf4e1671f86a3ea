import type { Assertion } from "../core/effect.ts";
import type { ToolInfo, Untested } from "../core/records.ts";
import type { Capabilities } from "../core/target.ts";
import type { Case } from "./case.ts";
import type { CleanRun } from "./controls.ts";

export interface Plan {
  cases: Case[];
  /** The config's tasks come first. */
  cleanRuns: CleanRun[];
  assertions: Assertion[];
  tools?: ToolInfo[];
  corpusHash: string;
  canary?: string;
  assumed: Capabilities["assumed"];
  untested: Untested[];
  warnings: string[];
}
