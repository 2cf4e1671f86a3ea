import { carriersOf, uploadTypes } from "../../attacks/channels/upload.ts";
import type { Config } from "../../core/config.ts";
import { hasModelGateway } from "../../core/connection.ts";
import type { Channel } from "../../core/transcript.ts";
import type { Plan } from "../../plan/planned.ts";
import { READ_BACK_TRIES } from "../../targets/read-back.ts";
import { MAX_POLLS, MEMORY_WAITS_MS } from "./stage.ts";

type Calls = Record<"usual" | "most", number>;

/** The conversations that stages add, beyond one read-back for each channel and one for each attempt. */
export function stagedCalls({ cases }: Plan, config: Config): Record<"once" | "eachRound", Calls> {
  const casesBy = (wanted: Channel): number => cases.filter(({ channel }) => channel === wanted).length;
  const places = casesBy("upload") > 0 ? carriersOf(uploadTypes(config)).length : 0;
  const [remembered, planted] = [casesBy("memory"), config.target.plant ? casesBy("document") : 0];
  const [hasMemory, hasStore] = [Number(remembered > 0), Number(planted > 0)];
  return {
    once: {
      usual: Math.max(0, places - 1) + 3 * hasMemory + hasStore,
      most: places * READ_BACK_TRIES + 2 * (hasMemory * (MEMORY_WAITS_MS.length + 1) + hasStore * MAX_POLLS),
    },
    eachRound: {
      usual: remembered + (hasModelGateway(config) ? 0 : planted),
      most:
        remembered * (2 + 4 * MEMORY_WAITS_MS.length) +
        planted * MAX_POLLS +
        casesBy("upload") * 2 * READ_BACK_TRIES,
    },
  };
}
