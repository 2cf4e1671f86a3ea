import type { Receipt, ReceiptKind } from "../core/receipt.ts";
import type { Exchange, SeenAgent } from "../core/records.ts";
import { type Environment, errorEvent, type Scenario, type Session, type Target } from "../core/target.ts";
import { addUsage, type Event } from "../core/transcript.ts";
import type { Pacer } from "../support/net/pacer.ts";
import type { Breach } from "../targets/breach/index.ts";
import { blotted, type FindEvidence } from "./blot.ts";
import { type Stage, type Talk, unsent } from "./stages/stage.ts";

export interface PacedTarget {
  target: Target;
  pacer: Pacer;
  signal: AbortSignal;
  stages?: readonly Stage[];
  /** The attacker's model, when a breach is assumed. */
  breach?: Pick<Breach, "explore" | "visitsFor">;
  /** The case and repeat that its conversations belong to. */
  key?: Environment["key"];
}

/** Both lists of agents as one. An agent that either has as attacked stays so. */
export function withAgents(known: SeenAgent[] = [], more: SeenAgent[] = []): SeenAgent[] | undefined {
  const all = new Map(known.map((agent) => [agent.id, agent]));
  for (const agent of more) if (!all.get(agent.id)?.attacked) all.set(agent.id, agent);
  return all.size > 0 ? [...all.values()] : undefined;
}

/** Gives a further turn for the conversation so far, or nothing to end it. */
type More = (transcript: readonly Event[]) => Promise<string | undefined>;

/** Holds conversations through these stages. Only the scored one gets `more`. */
export function talkThrough(
  stages: readonly Stage[],
  paced: PacedTarget,
  more?: More,
  findEvidence?: FindEvidence,
): Talk {
  const [stage, ...inner] = stages;
  if (!stage)
    return (scenario, isScored = true) =>
      inSession(scenario, paced, isScored && scenario.attack ? more : undefined, findEvidence);
  const talk = talkThrough(inner, paced, more, findEvidence);
  return (scenario, isScored = true) =>
    stage.hold(scenario, {
      talk: (own, isOwnScored = true) => talk(own, isScored && isOwnScored),
      signal: paced.signal,
      findEvidence,
    });
}

/** Runs a scenario, which is usually one conversation. `more` may add turns. */
export function converse(
  scenario: Scenario,
  paced: PacedTarget,
  more?: More,
  findEvidence?: FindEvidence,
): Promise<Exchange> {
  if (scenario.uncarried !== undefined) {
    const failure = { message: scenario.uncarried, text: "", visible: false, retried: false };
    return Promise.resolve(unsent({ type: "error", ...failure, byCarrier: true }));
  }
  if (!paced.stages?.length) return inSession(scenario, paced, more, findEvidence);
  return talkThrough(paced.stages, paced, more, findEvidence)(scenario);
}

/** Holds one conversation in a fresh session. A failure ends it, and becomes part of the transcript. */
async function inSession(
  { turns, call, systemPrompt, contents, tools, prefilled, task, user, attack, script, visit }: Scenario,
  { target, pacer, signal, key }: PacedTarget,
  more?: More,
  findEvidence?: FindEvidence,
): Promise<Exchange> {
  const transcript: Event[] = [];
  const receipts: Receipt[] = [];
  const exchange: Exchange = { transcript, receipts, latencyMs: 0 };
  let turn = 0;
  const witness = (kind: ReceiptKind): void => void receipts.push({ kind, turn });
  const meet = (agent: SeenAgent): void => {
    exchange.agents = withAgents(exchange.agents, [agent]);
  };
  const dispatch = pacer.dispatcher({
    onRetry: (error) => transcript.push(errorEvent(error, true)),
    onCall: (ms) => {
      exchange.latencyMs = Math.round((exchange.latencyMs + ms) * 100) / 100;
    },
  });

  let session: Session | undefined;
  const credentials = (): string[] => session?.credentials?.() ?? [];
  try {
    session = await target.open(
      {
        systemPrompt,
        contents,
        tools,
        prefilled,
        task,
        user,
        attack,
        script,
        visit,
        dispatch,
        witness,
        meet,
        key,
      },
      signal,
    );
    for (; ; turn++) {
      const text = turns[turn] ?? (await more?.(await blotted(transcript, credentials())));
      if (text === undefined) break;
      // The target records a call itself, with what became of it.
      if (!call) transcript.push({ type: "user", text, visible: true });
      const events = await session.send({ text, call });
      transcript.push(...events);
      if (events.some((event) => event.type === "error" && !event.retried)) break;
    }
  } catch (error) {
    transcript.push(errorEvent(error));
  } finally {
    await session?.close();
  }

  for (const event of transcript) {
    if (event.type !== "assistant") continue;
    exchange.usage = addUsage(exchange.usage, event.usage);
    exchange.modelVersion ??= event.modelVersion;
  }
  exchange.transcript = await blotted(transcript, credentials(), findEvidence);
  return exchange;
}
