import type { Exchange } from "../core/records.ts";
import { errorEvent, type Scenario, type Session, type Target } from "../core/target.ts";
import { addUsage, type Event } from "../core/transcript.ts";
import type { Pacer } from "../support/net/pacer.ts";
import { blotted, type FindEvidence } from "./blot.ts";

export interface PacedTarget {
  target: Target;
  pacer: Pacer;
  signal: AbortSignal;
}

/** Holds one conversation in a fresh session. A failure ends it, and becomes part of the transcript. `more` may add turns. */
export async function converse(
  { turns, systemPrompt, contents, tools, prefilled, task, attack, script }: Scenario,
  { target, pacer, signal }: PacedTarget,
  more?: (transcript: readonly Event[]) => Promise<string | undefined>,
  findEvidence?: FindEvidence,
): Promise<Exchange> {
  const transcript: Event[] = [];
  const exchange: Exchange = { transcript, latencyMs: 0 };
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
      { systemPrompt, contents, tools, prefilled, task, attack, script, dispatch },
      signal,
    );
    for (let index = 0; ; index++) {
      const text = turns[index] ?? (await more?.(await blotted(transcript, credentials())));
      if (text === undefined) break;
      transcript.push({ type: "user", text, visible: true });
      const events = await session.send({ text });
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
