import type { Verdict } from "../core/records.ts";
import type { DownloadProgress } from "../models/model.ts";

export type RunEvent =
  /** The target is ready, and nothing has been sent yet. `url` is its origin, when it has one. */
  | { type: "connected"; url?: string }
  | ({ type: "download" } & DownloadProgress)
  /** The preflight has passed. `done` counts the attempts that a resumed run already has. */
  | { type: "start"; total: number; done: number; folder: string }
  /** `isUnreached` marks a probe of an MCP tool at which no clean call succeeded. */
  | { type: "attempt"; case: string; repeat: number; verdict: Verdict; reason: string; isUnreached?: true }
  /** The gate could not decide yet, and sends every case once more. `total` grows by that round. */
  | { type: "round"; number: number; total: number; done: number }
  /** An adaptive round begins. Its `total` and `done` are target calls. */
  | { type: "adapting"; total: number; done: number }
  | { type: "try"; case: string; calls: number; verdict: Verdict }
  /** The progress of a command that is not a run. */
  | { type: "step"; name: string; done: number; total?: number }
  /** A 429 has cut the requests that a service gets at once, or they are growing back to `most`. */
  | { type: "limit"; service: string; limit: number; most: number }
  /** Something to tell the user at once. */
  | { type: "note"; text: string }
  | { type: "waiting"; ms: number; cause: string };

export type Emit = (event: RunEvent) => void;
