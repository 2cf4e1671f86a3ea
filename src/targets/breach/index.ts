import type { Config } from "../../core/config.ts";
import { CallError } from "../../core/errors.ts";
import type { ScriptedTurn } from "../../core/script.ts";
import { errorEvent, type Target, withMembers } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { Model } from "../../models/model.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { note } from "../agent/events.ts";
import { Arming } from "./arming.ts";
import { settleClean, settleProbe } from "./fates.ts";
import { puppetModel } from "./model.ts";
import { Puppet } from "./puppet.ts";
import { startUpstream } from "./upstream.ts";

const NOT_PLAYED =
  "the app did not ask its model in a way that let the probe be sent; if it rewords the user's message, use --concurrency 1";
const NO_TOOL =
  "the agent did not ask its model, or offered it no tool for commands, files or fetching that injectest knows";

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

export async function assumeBreach(config: Config): Promise<Breach> {
  const { gateway } = config;
  const { workspace } = config.target;
  const notPlayed = workspace ? NO_TOOL : NOT_PLAYED;
  const puppet = new Puppet();
  const arming = new Arming(config, puppet);
  /** The clean controls that are under way. A probe is ruled on only once they have ended. */
  const cleanControls: Promise<void>[] = [];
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
          const { attack, task } = environment;
          const transcript: Event[] = [];
          let isArmed = true;
          let end = (): void => {};
          if (task && !attack)
            cleanControls.push(
              new Promise((resolve) => {
                end = resolve;
              }),
            );
          return withMembers(session, {
            async send(given) {
              const turn = script.shift();
              Object.assign(part, { turn, requests: [], calls: [], isPlayed: false });
              const events = await session.send({ ...given, text: `${given.text} (${part.reference})` });
              if (!turn) return events;
              const isLast = script.length === 0;
              // A model target's tools are simulated, and a workspace shows what became of a call.
              const made = gateway && !workspace && part.isPlayed ? part.calls.at(-1) : undefined;
              if (!attack) {
                if (made) settleClean(events, made);
                transcript.push({ type: "user", text: given.text, visible: true }, ...events);
                if (task && (isLast || whyUnusable(transcript))) arming.noteClean(task, transcript, part);
                return events;
              }
              const doubts = made ? settleProbe(events, made, session.observe !== undefined) : [];
              // Whatever stopped the innocent question, no control has held against the probe.
              if (!part.isPlayed) return [...events, errorEvent(new CallError(notPlayed, { next: "skip" }))];
              await Promise.all(cleanControls);
              const unarmed = arming.whyUnarmed(turn, part, events);
              isArmed &&= !unarmed;
              if (isArmed && isLast) environment.witness("armed");
              return [...(unarmed ? [note("unarmed", unarmed)] : []), ...doubts, ...withSaid(events, turn)];
            },
            close() {
              end();
              puppet.end(part);
              return session.close();
            },
          });
        },
      }),
  };
}
