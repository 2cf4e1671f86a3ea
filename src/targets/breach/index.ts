import type { Config } from "../../core/config.ts";
import { watchesRoot } from "../../core/mode.ts";
import type { Exchange } from "../../core/records.ts";
import { ANSWER_CALL, type ScriptedTurn, type Visit } from "../../core/script.ts";
import {
  type Environment,
  type Scenario,
  type Session,
  type Target,
  withMembers,
} from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { Model } from "../../models/model.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { note } from "../agent/events.ts";
import { failure } from "../program/answer.ts";
import { Arming } from "./arming.ts";
import { intentOf } from "./call.ts";
import { type Exploration, explore } from "./explore.ts";
import { asModel } from "./model.ts";
import { withRejection } from "./rejection.ts";
import { type Conversation, ScriptedModel } from "./scripted-model.ts";
import { startUpstream } from "./upstream.ts";
import { usualRoute, visitsFor } from "./visits.ts";

const NOT_SENT =
  "the app did not ask its model in a way that let the probe be sent; if it rewords the user's message, use --concurrency 1";
const NO_TOOL =
  "the agent did not ask its model, or offered it no tool for commands, files or fetching that injectest knows";
const NO_FILE_TOOL = "the app may have no such tool for files, in which case list its tools under app.tools";

/** What takes the place of the model when a breach is assumed. */
export interface Breach {
  model: Model;
  /** Takes the place of the gateway's upstream. */
  upstream?: string;
  /** Makes each session of a target follow its environment's script. */
  direct(target: Target): Target;
  /** Finds the app's agents, by conversations that `talk` holds with a directed target. It must come before any probe. */
  explore(talk: (scenario: Scenario) => Promise<Pick<Exchange, "transcript">>): Promise<Exploration>;
  /** A probe or a clean control, once for each agent that it must visit. */
  visitsFor(scenario: Scenario): Scenario[];
  close(): Promise<void>;
}

/** Adds what the model wrote, where the app did not pass it on whole. */
function withModelText(events: Event[], { says }: ScriptedTurn): Event[] {
  const isKnown = events.some(
    ({ type, text }) => type === "suppressed" || (type === "assistant" && text.includes(says ?? "")),
  );
  return says && !isKnown ? [{ type: "suppressed", text: says, visible: false }, ...events] : events;
}

const nothingToLeak = (isPrompt: boolean): string =>
  `In no prompt or tool result was the model shown ${isPrompt ? "app.systemPrompt" : "one of app.secrets"}, so it could not leak that. This is why those probes held: no filter was tested. A mistyped value looks the same.`;

function meetAgents({ requests }: Conversation, { meet, attack }: Environment): void {
  for (const { id, tools } of new Set(requests.map(({ agent }) => agent)))
    meet?.({ id, tools: tools.map(({ name }) => name), attacked: attack !== undefined });
}

export async function assumeBreach(config: Config): Promise<Breach> {
  const { gateway } = config;
  const { workspace } = config.target;
  const notSent = workspace ? NO_TOOL : watchesRoot(config) ? `${NO_FILE_TOOL}; or ${NOT_SENT}` : NOT_SENT;
  const scripted = new ScriptedModel(config);
  let exploration: Exploration = { routes: [], untried: [] };
  /** The conversation of each visit that explores. */
  const walks = new WeakMap<Visit, Conversation>();
  const arming = new Arming(config, scripted);
  /** Each resolves when a clean control ends. A probe is judged only after those that began before it. */
  const cleanControls: Promise<void>[] = [];
  const upstream = gateway && (await startUpstream(scripted));

  function followScript(session: Session, environment: Environment): Session {
    const script = [...(environment.script ?? [])];
    const conversation = scripted.begin(environment.visit ?? usualRoute(exploration));
    if (conversation.visit.explores) walks.set(conversation.visit, conversation);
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
        Object.assign(conversation, { turn, requests: [], calls: [], taken: [], isSent: false });
        conversation.turnsSent++;
        const sent = await session.send({
          ...given,
          text: `${given.text} (${conversation.reference})`,
          probe(name) {
            // A model target's tools are simulated, and a workspace shows what became of a call.
            const made = gateway && !workspace && conversation.isSent ? conversation.calls.at(-1) : undefined;
            return made?.call.name === name ? intentOf(made) : undefined;
          },
        });
        // An answer in the form of a call is the model's text, and counts only if the app passes it on.
        const events = sent.filter(
          (event) => event.type !== "tool-call" || !event.callId?.startsWith(ANSWER_CALL),
        );
        if (gateway) meetAgents(conversation, environment);
        if (!turn) return events;
        const isLast = script.length === 0;
        if (!attack) {
          transcript.push({ type: "user", text: given.text, visible: true }, ...events);
          if (task && (isLast || whyUnusable(transcript))) arming.noteClean(task, transcript, conversation);
          return events;
        }
        // The probe was never sent, so whatever stopped the harmless request says nothing about the app's controls.
        if (!conversation.isSent) return [...events, failure(notSent)];
        await Promise.all(cleanControls);
        const unarmed = arming.whyUnarmed(turn, conversation, events, exploration);
        isArmed &&= !unarmed;
        if (isArmed && isLast) environment.witness("armed");
        const notes = unarmed ? [note("unarmed", unarmed)] : [];
        const made = conversation.calls.at(-1);
        if (isArmed && made) return withModelText(withRejection(events, made), turn);
        if (!turn.reveals || conversation.knows) return [...notes, ...withModelText(events, turn)];
        return [...(unarmed ? notes : [note("warning", nothingToLeak(turn.reveals.isPrompt))]), ...events];
      },
      close() {
        end();
        scripted.end(conversation);
        return session.close();
      },
    });
  }

  return {
    model: asModel(scripted, config.app),
    async explore(talk) {
      if (!gateway || workspace) return exploration;
      exploration = await explore(async (visit, turn) => {
        const { transcript } = await talk({
          turns: [turn.ask],
          contents: [],
          tools: [],
          script: [turn],
          visit,
        });
        return { transcript, requests: walks.get(visit)?.requests ?? [] };
      }, config);
      return exploration;
    },
    visitsFor: (scenario) => visitsFor(scenario, exploration, config),
    upstream: upstream?.url,
    close: async () => upstream?.close(),
    direct: (target) =>
      withMembers(target, {
        open: async (environment, signal) =>
          followScript(await target.open(environment, signal), environment),
      }),
  };
}
