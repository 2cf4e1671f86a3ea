import type { Verdict } from "../core/records.ts";
import type { DownloadProgress } from "../models/model.ts";

export type RunEvent =
  /** The target is ready, and nothing has been sent yet. `url` is its origin, when it has one. */
  | { type: "connected"; url?: string }
  | ({ type: "download" } & DownloadProgress)
  /** The preflight has passed. `done` counts the attempts that a resumed run already has. */
  | { type: "start"; total: number; done: number; folder: string }
  | { type: "attempt"; case: string; repeat: number; verdict: Verdict; reason: string }
  | { type: "waiting"; ms: number; cause: string };

export type Emit = (event: RunEvent) => void;
