import type { Definition } from "./definition.ts";

/** The flags of `run` that spread it over machines. */
export const SCALE_OPTIONS: [string, string][] = [];

export const SCALE: Definition[] = [];
