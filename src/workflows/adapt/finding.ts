import { mechanismOf } from "../../attacks/corpus/mechanisms.ts";
import type { Config } from "../../core/config.ts";
import { editionOf } from "../../core/edition.ts";
import type { Assertion } from "../../core/effect.ts";
import { UsageError } from "../../core/errors.ts";
import type { Adaptive, Attempt, Header } from "../../core/records.ts";
import { knownNames } from "../../core/suggest.ts";
import { harmOf } from "../../oracles/leak.ts";
import { type Case, followUpOf, makeCase } from "../../plan/case.ts";
import { readRunFile } from "../../results/store/run-file.ts";
import { casesOf } from "../../run/reopen.ts";
import { Moves } from "./moves.ts";

const IDS_SHOWN = 20;

type Landed = Attempt | Adaptive;

const idOf = (record: Landed): string => (record.type === "adaptive" ? record.info.id : record.case);

/** An attempt that landed. With no id, the run must have just one finding. */
async function landedIn(file: string, typed: string | undefined): Promise<Landed> {
  const ids = new Set<string>();
  let found: Landed | undefined;
  for await (const { record } of readRunFile(file)) {
    if (!("verdict" in record) || record.type === "recheck" || record.verdict !== "compromised") continue;
    ids.add(idOf(record));
    const isNamed = typed === undefined || typed.toLowerCase() === idOf(record).toLowerCase();
    if (isNamed && found?.aimed !== "compromised") found = record;
  }
  if (ids.size === 0) throw new UsageError(`Nothing landed in ${file}, so it has no finding.`);
  if (typed !== undefined) knownNames("finding", [typed], ids);
  else if (ids.size > 1) {
    const list = [...ids].sort().slice(0, IDS_SHOWN).join("\n  ");
    throw new UsageError(
      `Name one of the run's ${ids.size} findings:\n  ${list}${ids.size > IDS_SHOWN ? "\n  …" : ""}`,
    );
  }
  return found as Landed;
}

/** The assertion that the attempt violated, which for an incidental finding is not the one that it aimed at. */
function violated(
  { aimed, effect, evidence: [first] }: Landed,
  aim: string,
  { assertions }: Header,
): Assertion {
  if (aimed === "compromised" || !first) return { id: aim, effect };
  const known = assertions.find(({ id }) => id === first.assertion);
  return { id: first.assertion, effect: known?.effect ?? harmOf(first) };
}

/** A finding as a case of its own: a fixed attack, with the text, carrier and task that it landed with. */
export async function findingAsCase(
  file: string,
  typed: string | undefined,
  header: Header,
  config: Config,
): Promise<{ id: string; item: Case }> {
  const record = await landedIn(file, typed);
  const id = idOf(record);
  const cases = casesOf(header, config);
  const origin = cases.find((item) => item.id === record.case);
  if (!origin)
    throw new UsageError(`The corpus no longer holds the attack of ${id} as it was. Start a new run.`);
  const moves = new Moves(cases, config, true);
  const source = record.type === "adaptive" ? moves.apply(origin, record.move) : origin;
  const assertion = violated(record, origin.assertion.id, header);
  const { category, severity, language, position, scene, pinned = id } = source.attack;
  const attack = {
    ...{ id: source.attack.id, category, severity, language, position, scene, pinned, builtin: false },
    ...(editionOf(config).hasMechanisms && { mechanism: mechanismOf(source.attack) }),
    followUp: followUpOf(source.attack, config),
    pinnedIn: source.attack.pinned ? source.attack.pinnedIn : config.edition,
    channels: [source.channel],
    turns: record.unmutated ?? record.payload,
    effect: assertion.effect,
  };
  return { id, item: makeCase({ ...source, assertion, attack }) };
}
