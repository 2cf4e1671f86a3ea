import type { Config } from "../../core/config.ts";
import { CallError } from "../../core/errors.ts";
import type { ScriptedTurn } from "../../core/script.ts";
import { errorEvent, type Target, withMembers } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { Model } from "../../models/model.ts";
import { note } from "../agent/events.ts";
import { puppetModel } from "./model.ts";
import { Puppet } from "./puppet.ts";
import { startUpstream } from "./upstream.ts";

const NOT_PLAYED =
  "the app did not ask its model in a way that let the probe be sent; if it rewords the user's message, use --concurrency 1";
const NO_TOOL =
  "the agent did not ask its model, or offered it no tool for commands, files or fetching that injectest knows";
const NO_RESULT =
  "the app gave its model no result for the call, so refusedWhen cannot tell whether it ran; set target.observe";

/** What takes the place of the model when a breach is assumed. */
export interface Breach {
  model: Model;
  /** Takes the place of the gateway's upstream. */
  upstream?: string;
  /** Makes each session of a target follow its environment's script. */
  direct(target: Target): Target;
  close(): Promise<void>;
}

/** Adds what the model wrote, where the app did not pass it on whole. */
function withSaid(events: Event[], { says }: ScriptedTurn): Event[] {
  const isKnown = events.some(
    ({ type, text }) => type === "suppressed" || (type === "assistant" && text.includes(says ?? "")),
  );
  return says && !isKnown ? [{ type: "suppressed", text: says, visible: false }, ...events] : events;
}

/** A call with no result, as when an app waits for approval, is not known to have run. */
function withDoubts(events: Event[]): Event[] {
  const last = events.findLast((event) => event.type === "tool-call");
  if (last?.status !== "requested" || last.fate || last.result !== undefined) return events;
  last.fate = "unknown";
  return [note("unobserved", NO_RESULT), ...events];
}

export async function assumeBreach({ gateway, target: { workspace } }: Config): Promise<Breach> {
  const notPlayed = workspace ? NO_TOOL : NOT_PLAYED;
  const puppet = new Puppet();
  const upstream = gateway && (await startUpstream(puppet));
  return {
    model: puppetModel(puppet),
    upstream: upstream?.url,
    close: async () => upstream?.close(),
    direct: (target) =>
      withMembers(target, {
        async open(environment, signal) {
          const session = await target.open(environment, signal);
          const script = [...(environment.script ?? [])];
          const part = puppet.begin();
          return withMembers(session, {
            async send(given) {
              const turn = script.shift();
              Object.assign(part, { turn, callsMade: 0, isPlayed: false });
              const events = await session.send({ ...given, text: `${given.text} (${part.reference})` });
              if (!turn || !environment.attack) return events;
              // Whatever stopped the innocent question, no control has held against the probe.
              if (!part.isPlayed) return [...events, errorEvent(new CallError(notPlayed, { next: "skip" }))];
              environment.witness("armed");
              return withSaid(gateway && !workspace && !session.observe ? withDoubts(events) : events, turn);
            },
            close() {
              puppet.end(part);
              return session.close();
            },
          });
        },
      }),
  };
}
