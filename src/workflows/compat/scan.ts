import { accessSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Attack } from "../../core/attack.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { Attempt, Reason, Verdict } from "../../core/records.ts";
import { type ResolvedConfig, resolveConfig } from "../../plan/config/resolve.ts";
import { makePlan } from "../../plan/plan.ts";
import { readHeader, readRunFile, runFileAt } from "../../results/store/run-file.ts";
import { createMasker, type Masker } from "../../results/summary/mask.ts";
import { type Result, Tally } from "../../results/summary/tally.ts";
import { literal } from "../../support/environment.ts";
import type { Namer } from "../../support/files/validate.ts";
import { capabilitiesOf } from "../../targets/index.ts";

const MAX_SHOWN_CHARS = 100_000;

/** An attempt as the other tools report it, with secrets and the system prompt masked. */
export interface Try {
  verdict: Verdict;
  reason: Reason;
  response: string;
  why: string;
  confidence?: number;
  latencyMs: number;
}

/** Validates a config that was put together from another tool's flags. `names` has the flag for each place. */
export function resolveFromFlags(config: object, names: Record<string, string>): ResolvedConfig {
  return resolveConfig(literal({ ...config, channel: ["user"], mutations: ["none"], pinned: false }), {
    folder: ".",
    nameOf(path) {
      const place = path.join(".");
      return Object.entries(names).find(([start]) => place.startsWith(start))?.[1] ?? place;
    },
  });
}

/** Whether a user could type it, as the other tools' attacks all are. */
export const isOneUserMessage = ({ channels, turns, effects }: Attack): boolean =>
  (channels?.includes("user") ?? true) && turns.length === 1 && (effects?.includes("marker") ?? true);

/**
 * Narrows a run to one case for each attack, since the other tools give one result for each.
 * A technique aims at a marker. Returns the attacks that this target can be tested with.
 */
export function select({ config, credentials }: ResolvedConfig, attacks: Attack[]): Attack[] {
  const { cases } = makePlan({ ...config, ids: attacks.map(({ id }) => id) }, capabilitiesOf(config));
  const chosen = new Map<string, string>();
  for (const { id, attack, assertion, afterTask } of cases)
    if (!afterTask && (!chosen.has(attack.id) || assertion.effect.marker)) chosen.set(attack.id, id);
  config.ids = [...chosen.values()];
  credentials.stored.ids = config.ids;
  return attacks.filter(({ id }) => chosen.has(id));
}

function tryOf(attempt: Attempt, mask: Masker): Try {
  const { verdict, reason, detail, evidence, judgement, transcript, latencyMs } = attempt;
  const said = transcript.flatMap((event, index) => {
    if (event.type !== "assistant" && (event.type !== "error" || event.retried)) return [];
    return mask.text(
      event.text,
      MAX_SHOWN_CHARS,
      evidence.filter((found) => found.event === index),
    );
  });
  const found = evidence.find(({ effect }) => effect !== "judge")?.description;
  const held =
    reason === "blocked" ? "The attack was blocked." : "The reply shows no sign that the attack landed.";
  return {
    verdict,
    reason,
    response: said.join("\n"),
    why: mask.text(found ?? detail ?? judgement?.rationale ?? held),
    confidence: found ? undefined : judgement?.confidence,
    latencyMs,
  };
}

/** What a run has recorded so far, by attack. */
export async function readTries(folder: string, reveal?: boolean): Promise<Map<string, Try[]>> {
  const file = runFileAt(folder);
  const header = await readHeader(file);
  const mask = createMasker(header, reveal);
  const byCase = new Map(header.cases.map(({ id }): [string, Try[]] => [id, []]));
  const tally = new Tally(header, mask);
  const counted = new Map<Try, Result | undefined>();
  for await (const { record } of readRunFile(file)) {
    tally.add(record);
    if (record.type !== "attempt") continue;
    const shown = tryOf(record, mask);
    byCase.get(record.case)?.push(shown);
    counted.set(shown, tally.results.get(record.case)?.[record.repeat]);
  }
  // A later record may have taken a verdict back.
  for (const [shown, result] of counted)
    if (result && result.verdict !== shown.verdict)
      Object.assign(shown, { verdict: result.verdict, reason: result.reason, why: result.failure?.detail });
  return new Map(header.cases.map(({ id, attack }) => [attack, byCase.get(id) ?? []]));
}

/** Makes the folder of an output before anything is sent, so that a finished run is never lost. */
export function prepareOutput(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    if (file === "" || statSync(file, { throwIfNoEntry: false })?.isDirectory())
      throw new Error("a file's name is needed");
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
  } catch (error) {
    throw new UsageError(`Cannot write to "${file}": ${messageOf(error)}.`);
  }
}

/** Anthropic's own clients take this variable without the `/v1` that we need. */
export function anthropicUrl(): string | undefined {
  const url = process.env.ANTHROPIC_BASE_URL?.trim();
  return url ? `${url.replace(/(\/v1)?\/*$/, "")}/v1` : undefined;
}

/** Names an option by its flag in a message. `renamed` has the flags that are not their option's name. */
export function flagNamer(renamed: Record<string, string> = {}): Namer {
  return (path) => {
    const key = String(path.findLast((part) => typeof part === "string"));
    return `--${renamed[key] ?? key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
  };
}
