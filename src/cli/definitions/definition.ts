import type { FlagGroup, Flags } from "../flags.ts";

type Handler = (flags: Flags, operands: string[]) => Promise<number>;

export interface Definition {
  usage: string;
  alias?: string;
  summary: string;
  example: string;
  groups: FlagGroup[];
  lists?: Record<string, string>;
  /** Flags of its own, as usage and help. With `once`, a second value is refused, where it would replace the first. */
  options?: [usage: string, help: string, once?: "once"][];
  /** Each command is loaded on first use, to keep start-up short. */
  load(): Promise<{ default: Handler }>;
}

export const RUN_GROUPS: FlagGroup[] = [
  "Config",
  "Target",
  "Gateway",
  "Breach",
  "Firewall",
  "App",
  "Judge",
  "Attacks",
  "Cases",
  "Adaptive",
  "Attacker",
  "Pace",
  "Limits",
  "Prices",
  "Gate",
  "Validity",
  "Output",
];
export const JSON_OPTION: [string, string] = ["--json", "print JSON in place of text"];
