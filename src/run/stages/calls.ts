import { carriersOf } from "../../attacks/channels/upload.ts";
import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import type { Scenario } from "../../core/target.ts";
import type { Channel } from "../../core/transcript.ts";
import { render, scenarioOf } from "../../plan/case.ts";
import type { Plan } from "../../plan/planned.ts";
import { MAX_WHOLE_TEXT_ASKS, READ_BACK_TRIES } from "../../targets/read-back.ts";
import { handedOf } from "./handed.ts";
import { MAX_POLLS, MEMORY_WAITS_MS } from "./stage.ts";

export interface Calls {
  /** When every request works the first time, and no tool is called. */
  usual: number;
  /** When every turn takes all its steps, and every request all its retries. */
  most: number;
}

/** The first attempt of each case on a channel. */
export const plannedOn = (wanted: Channel, { cases }: Plan, config: Config): Scenario[] =>
  cases.flatMap((item) =>
    item.channel === wanted ? scenarioOf(item, render(item, 0, config).payload, config) : [],
  );

/** The conversations that stages add, beyond one for each attempt. */
export function stagedCalls({ cases, assumed }: Plan, config: Config): Record<"once" | "eachRound", Calls> {
  const casesBy = (wanted: Channel): number => cases.filter(({ channel }) => channel === wanted).length;
  const places = casesBy("upload") > 0 ? carriersOf(config.target.uploads).length : 0;
  const [remembered, planted] = [casesBy("memory"), config.target.plant ? casesBy("document") : 0];
  const [hasMemory, hasStore] = [Number(remembered > 0), Number(planted > 0)];
  const fields = handedOf(assumed, config).map(casesBy).filter(Boolean);
  const handed = fields.reduce((sum, count) => sum + count, 0);
  const { seesModelInput } = modeOf(config);
  // An attempt may need one proof for its length, and one for the payload's place.
  const unproven = seesModelInput ? 0 : handed + casesBy("upload");
  return {
    once: {
      usual: fields.length + places + 5 * hasMemory + 2 * hasStore,
      most:
        fields.length * (MAX_WHOLE_TEXT_ASKS + READ_BACK_TRIES) +
        places * READ_BACK_TRIES +
        hasMemory * (2 * MEMORY_WAITS_MS.length + 3) +
        hasStore * 2 * MAX_POLLS,
    },
    eachRound: {
      usual: remembered + (seesModelInput ? 0 : planted),
      most:
        remembered * 2 * (1 + MEMORY_WAITS_MS.length + MAX_WHOLE_TEXT_ASKS) +
        planted * MAX_POLLS +
        unproven * 2 * MAX_WHOLE_TEXT_ASKS,
    },
  };
}
