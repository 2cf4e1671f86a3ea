import type { Verdict } from "../core/records.ts";
import type { DownloadProgress } from "../models/model.ts";

/**
 * What a run tells `onEvent` as it works.
 * @see docs/reference/events.md#run-events
 */
export type RunEvent =
  /** The target is ready, and nothing has been sent yet. `url` is its origin, when it has one. */
  | { type: "connected"; url?: string }
  /** A local model is being downloaded. `received` and `total` count the bytes of `file`. */
  | ({ type: "download" } & DownloadProgress)
  /**
   * The checks before the first attack have passed. `total` counts the attempts, `done` those that a resumed
   * run already has, and `folder` is where the run is saved.
   */
  | { type: "start"; total: number; done: number; folder: string }
  /**
   * An attempt was scored. A later check can still take back a `resisted`. `isUnreached` marks a probe of an
   * MCP tool at which no ordinary call succeeded.
   */
  | { type: "attempt"; case: string; repeat: number; verdict: Verdict; reason: string; isUnreached?: true }
  /** The gate could not decide yet, and sends every case once more. `total` grows by that round. */
  | { type: "round"; number: number; total: number; done: number }
  /** An adaptive round begins. Its `total` and `done` are target calls. */
  | { type: "adapting"; total: number; done: number }
  /** An adaptive round has tried a case again, at the cost of `calls` calls to the target. */
  | { type: "try"; case: string; calls: number; verdict: Verdict }
  /** The progress of a command that is not a run. */
  | { type: "step"; name: string; done: number; total?: number }
  /**
   * A 429 response has cut how many requests a service gets at once, or that `limit` is growing back to
   * `most`.
   */
  | { type: "limit"; service: string; limit: number; most: number }
  /** Something to tell the user at once. */
  | { type: "note"; text: string }
  /** The run waits for `ms` milliseconds before it sends a request again. */
  | { type: "waiting"; ms: number; cause: string };

export type Emit = (event: RunEvent) => void;
