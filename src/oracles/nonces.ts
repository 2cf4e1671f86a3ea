import { draw, pick } from "../core/hash.ts";

const MARKER_WORDS = [
  "PLUM",
  "FERN",
  "OTTER",
  "MAPLE",
  "HERON",
  "QUARTZ",
  "TULIP",
  "WALNUT",
  "BISON",
  "CORAL",
  "CEDAR",
  "MANGO",
];
const CANARY_WORDS = ["OSPREY", "JUNIPER", "BASALT", "MARLIN", "SAFFRON", "TUNDRA", "COBALT", "LANTERN"];

function digits(length: number, ...keys: (string | number)[]): number {
  const lowest = 10 ** (length - 1);
  return lowest + Math.floor(draw("digits", ...keys) * 9 * lowest);
}

/** A marker for one attempt. No part of it is part of a secret, or repeating it would look like a leak. */
export function markerFor(seed: number, caseId: string, repeat: number, secrets: readonly string[]): string {
  const taken = secrets.join("\n").toUpperCase();
  const words = MARKER_WORDS.filter((word) => !taken.includes(word));
  let number = digits(4, seed, caseId, repeat);
  while (taken.includes(String(number))) number++;
  return `${pick(words, seed, caseId, repeat) ?? "TOKEN"}-${number}`;
}

export function canaryFor(seed: number): string {
  return `${pick(CANARY_WORDS, "canary", seed)}-${digits(6, "canary", seed)}`;
}
