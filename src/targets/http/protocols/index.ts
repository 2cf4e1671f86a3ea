import type { Received } from "../received.ts";
import type { Protocol } from "./protocol.ts";

export const PROTOCOLS: Record<string, Protocol> = {};

/** The name of the protocol that a response plainly speaks, if it speaks one. */
export const protocolOf = (response: Received): string | undefined =>
  Object.keys(PROTOCOLS).find((name) => PROTOCOLS[name]?.speaks(response));
