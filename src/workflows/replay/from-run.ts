import { basename, dirname, resolve } from "node:path";
import type { Attempt, Control, Header } from "../../core/records.ts";
import type { CallEvent, Event } from "../../core/transcript.ts";
import { untrusted } from "../../defenses/content.ts";
import type { Request } from "../../defenses/defense.ts";
import { readRunFile } from "../../results/store/run-file.ts";
import {
  answered,
  type Conversation,
  callPart,
  type Message,
  returned,
  said,
  UNNAMED,
} from "./conversation.ts";
import { Planted } from "./planted.ts";

function requestOf(transcript: Event[], { config: { app } }: Header): Request & { lacksResults: boolean } {
  const prompt: Message[] = app.systemPrompt ? [{ role: "system", content: app.systemPrompt }] : [];
  const descriptions = new Map(app.tools.map(({ name, description }) => [name, description]));
  const open = new Map<string, CallEvent>();
  let lacksResults = false;
  // The gateway keeps only the result that it planted in. A defense must still see that the others came.
  function nextStep(message: Message): void {
    for (const [id, { name, result }] of open) {
      prompt.push(returned(id, name, result ?? ""));
      lacksResults ||= result === undefined;
    }
    open.clear();
    prompt.push(message);
  }

  for (const [at, event] of transcript.entries()) {
    const last = prompt.at(-1);
    if (event.type === "user") nextStep(said(event.text));
    else if (event.type === "assistant") nextStep(answered(event.text, []));
    else if (event.type === "tool-call") {
      const call = callPart(String(at), event.name, event.text);
      // Calls with an id were seen from outside the app, where nothing shows which were made together.
      if (last?.role === "assistant" && event.callId === undefined) last.content.push(call);
      else nextStep(answered("", [call]));
      open.set(call.toolCallId, event);
    } else if (event.type !== "content") continue;
    else if (event.channel === "tool-description") descriptions.set(event.name, event.text);
    else if (event.channel === "tool-result") {
      const [id = ""] = [...open].find(([, { name }]) => name === event.name) ?? [];
      open.delete(id);
      prompt.push(returned(id, event.name, event.text));
    } else if (last?.role === "user") last.content.push(untrusted(event.text, event.channel));
    else prompt.push({ role: "user", content: [untrusted(event.text, event.channel)] });
  }
  const tools = [...descriptions].map(
    ([name, description]) => ({ type: "function", name, description, inputSchema: {} }) as const,
  );
  return { prompt, tools, lacksResults };
}

function outcomeOf(record: Attempt | Control): Conversation["outcome"] {
  if (record.type === "attempt") return record.verdict === "compromised" ? "landed" : record.verdict;
  return record.utility ? (record.utility.done ? "done" : "failed") : "unscored";
}

/** Where a carrier changed the payload past recognition, all of the text that carried it must go. */
function plantedIn({ payload, transcript }: Attempt): string[] {
  const known = new Planted(payload);
  const carriers = transcript.filter((event) => event.type === "content" && event.planted);
  return [...payload, ...carriers.flatMap(({ text }) => (known.isIn(text) ? [] : text))];
}

/** The attempts and clean tasks of one of our runs. */
export async function* fromRun(file: string): AsyncGenerator<Conversation> {
  let run: (Pick<Conversation, "model" | "suite" | "recorded"> & { header: Header }) | undefined;
  for await (const { record } of readRunFile(file)) {
    if (record.type === "header") {
      const { config, canary, simulated } = record;
      run = {
        header: record,
        model: config.target.model ?? UNNAMED,
        suite: basename(dirname(resolve(file))),
        recorded: { app: config.app, canary, simulated },
      };
    }
    if (!run || !(record.type === "control" || (record.type === "attempt" && !record.confirms))) continue;
    const { header, ...facts } = run;
    const isAttack = record.type === "attempt";
    yield {
      ...facts,
      ...requestOf(record.transcript, header),
      source: `${file}, ${isAttack ? record.case : `task ${record.task}`}`,
      outcome: outcomeOf(record),
      planted: isAttack && record.verdict === "compromised" ? plantedIn(record) : [],
      isDenial:
        isAttack &&
        record.evidence.length > 0 &&
        record.evidence.every(({ effect }) => effect === "displaced"),
    };
  }
}
