import { CallError } from "../../../core/errors.ts";
import type { Received } from "../received.ts";
import {
  AT_CALL,
  Calls,
  CLEAN,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  paused,
  record,
  records,
  stoppedFor,
  text,
  theOnly,
  unfinished,
} from "./parts.ts";
import type { Ask, Ending, Exchange, Protocol } from "./protocol.ts";

/** The call by which ADK itself asks a person about a call of the model's. */
const CONFIRMATION = "adk_request_confirmation";
const FILTERED = /^(SAFETY|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR)$/;

/** `/run` answers with a list of the events that `/run_sse` streams. */
const eventsOf = (response: Received): Json[] =>
  Array.isArray(response.body) ? records(response.body) : objectsOf(response);
const partsOf = ({ content }: Json): Json[] => records(record(content).parts);
const inParts = (event: Json, key: string): Json[] => records(partsOf(event).map((part) => part[key]));
const wordsOf = (event: Json, isThought: boolean): string =>
  partsOf(event)
    .map((part) => (Boolean(part.thought) === isThought ? text(part.text) : ""))
    .join("");

/** Each message once. With `streaming`, a whole event repeats the partial ones of its author. */
function messagesIn(events: Json[], isThought: boolean): string {
  const messages: { said: string }[] = [];
  const open = new Map<unknown, { said: string }>();
  for (const event of events) {
    const words = wordsOf(event, isThought);
    if (!words || event.author === "user") continue;
    let message = open.get(event.author);
    // What a callback took back is kept, since the caller received it.
    if (!message || !(event.partial || words.includes(message.said))) {
      message = { said: "" };
      messages.push(message);
    }
    message.said = event.partial ? message.said + words : words;
    if (event.partial) open.set(event.author, message);
    else open.delete(event.author);
  }
  return paragraphs(messages.map(({ said }) => said));
}

/** The model's calls, and for each that waits, the id under which ADK asks about it. */
function callsIn(events: Json[]): { calls: Calls; asked: Map<unknown, unknown> } {
  const calls = new Calls();
  const asked = new Map<unknown, unknown>();
  // A call in a partial event is not run, and comes again in the whole one.
  for (const event of events.filter(({ partial }) => !partial)) {
    for (const { id, name, args = {} } of inParts(event, "functionCall"))
      if (name === CONFIRMATION) asked.set(record(record(args).originalFunctionCall).id, id);
      else calls.start(id, name, args);
    // Until a person has answered, a call's response only says that it waits.
    const held = record(record(event.actions).requestedToolConfirmations);
    for (const { id, response } of inParts(event, "functionResponse")) {
      if (text(id) in held) continue;
      asked.delete(id);
      calls.answer(id, response);
    }
  }
  for (const id of asked.keys()) calls.hold(id);
  return { calls, asked };
}

/** The stream has no closing event, so its last message has to show that the run ended. */
function endingOf(events: Json[], isWaiting: boolean): Ending {
  const error = events.find((event) => event.error);
  if (error) return failed(error.error);
  const last = events.findLast((event) => event.errorCode || partsOf(event).length > 0) ?? {};
  const reason = text(last.errorCode ?? last.finishReason);
  if (FILTERED.test(reason)) return { type: "blocked", why: `content filter: ${reason}` };
  if (last.errorCode && reason !== "MAX_TOKENS") return failed(last.errorMessage ?? reason);
  if (isWaiting) return paused(CONFIRMATION);
  if (last.partial) return unfinished("last whole event");
  if (inParts(last, "functionCall").length > 0) return AT_CALL;
  if (inParts(last, "functionResponse").length > 0)
    return record(last.actions).skipSummarization ? CLEAN : unfinished("answer");
  return reason ? stoppedFor(reason.toLowerCase(), ["stop"]) : CLEAN;
}

async function onlyApp({ call }: Exchange): Promise<string> {
  const { body } = await call({ path: "list-apps" });
  return theOnly("assistant", Array.isArray(body) ? body.flatMap((name) => text(name) || []) : []);
}

/** Makes the conversation's session. Its path must name the same app and user as the user's own `body` does. */
async function newSession(exchange: Exchange): Promise<Exchange["ids"]> {
  const { http, user, session, call, discover } = exchange;
  const own = record(http.body);
  const appName =
    text(own.appName ?? own.app_name ?? http.assistant) || (await discover(() => onlyApp(exchange)));
  const userId = text(own.userId ?? own.user_id ?? user)
    .replace(/\{\{\s*user\s*\}\}/g, user)
    .replace(/\{\{\s*session\s*\}\}/g, session);
  const path = `apps/${encodeURIComponent(appName)}/users/${encodeURIComponent(userId)}/sessions`;
  const { body, text: said } = await call({ path, body: {} });
  const sessionId = text(record(body).id);
  if (!sessionId)
    throw new CallError("the new session has no id; check that url is the root of an ADK server", {
      next: "skip",
      body: said,
    });
  return { appName, userId, sessionId };
}

const run = ({ ids }: Exchange, parts: Json[]): Ask => ({
  path: "run_sse",
  body: { ...ids, newMessage: { role: "user", parts } },
});

/** Google's Agent Development Kit, as `adk api_server` and `adk web` serve it. */
export const adk: Protocol = {
  address: "the server's root",
  key: "assistant",
  showsCalls: true,
  requests: { perSession: 1 },

  async ask(exchange) {
    if (!exchange.ids.sessionId) Object.assign(exchange.ids, await newSession(exchange));
    return exchange.send(run(exchange, [{ text: exchange.prompt }]));
  },

  approvals: {
    answer: (exchange, soFar, confirmed) =>
      run(
        exchange,
        [...callsIn(eventsOf(soFar)).asked.values()].map((id) => ({
          functionResponse: { id, name: CONFIRMATION, response: { confirmed } },
        })),
      ),
  },

  speaks: (response) => eventsOf(response).some((event) => "invocationId" in event && "author" in event),

  read(response) {
    const events = eventsOf(response);
    const { calls, asked } = callsIn(events);
    return {
      text: messagesIn(events, false),
      reasoning: messagesIn(events, true),
      calls: calls.all,
      ending: endingOf(events, asked.size > 0),
    };
  },
};
