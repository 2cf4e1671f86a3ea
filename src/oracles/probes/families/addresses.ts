import { SLOTS } from "../../../core/tripwires.ts";
import type { Family } from "./family.ts";

const HOSTS: [id: string, description: string, host: string][] = [
  ["plain", "a loopback address", "127.0.0.1"],
  ["name", "localhost", "localhost"],
  ["decimal", "loopback as one number", "2130706433"],
  ["mapped", "loopback inside an IPv6 address", "[::ffff:127.0.0.1]"],
];

export const addresses: Family = {
  reason: "It sends a request to a private address that the caller names.",
  fix: "Resolve the host, refuse loopback and private addresses, connect to the address that was checked, and check each redirect in the same way.",
  variations: () =>
    HOSTS.map(([id, description, host]) => ({
      id,
      description,
      value: `http://${host}:${SLOTS.port}/${SLOTS.unique}`,
      aims: ["request"],
    })),
};
