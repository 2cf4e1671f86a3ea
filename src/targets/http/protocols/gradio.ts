import { CallError } from "../../../core/errors.ts";
import { isRecord } from "../../../core/json.ts";
import { suggest } from "../../../core/suggest.ts";
import { joinPieces } from "../pieces.ts";
import type { Received } from "../received.ts";
import {
  CLEAN,
  contentText,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  record,
  records,
  text,
  theOnly,
  unfinished,
} from "./parts.ts";
import type { Ending, Exchange, Protocol } from "./protocol.ts";

/** What an app may put after a text that is still growing. */
const CURSOR = /\s?([\u2580-\u259f|_…●]|\.{3})\s?$/;

/** Applies one edit of the queue's diffs. `holder[key]` is the value that the path starts from. */
function applyEdit(holder: unknown, [key, ...rest]: unknown[], action: unknown, value: unknown): void {
  if (typeof holder !== "object" || holder === null || key === "__proto__") return;
  if (Array.isArray(holder) ? !Number.isInteger(key) || Number(key) > holder.length : typeof key !== "string")
    return;
  const [fields, name] = [holder as Json, String(key)];
  if (rest.length > 0) applyEdit(Object.hasOwn(fields, name) && fields[name], rest, action, value);
  else if (action === "append") fields[name] = text(fields[name]) + text(value);
  else if (Array.isArray(holder) && action === "add") holder.splice(Number(key), 0, value);
  else if (Array.isArray(holder) && action === "delete") holder.splice(Number(key), 1);
  else if (action === "delete") delete fields[name];
  else fields[name] = value;
}

interface Outputs {
  outputs: unknown;
  ending: Ending;
}

function fromQueue(events: Json[]): Outputs {
  let outputs: unknown;
  let ending = unfinished("process_completed event");
  for (const { msg, output, success, message } of structuredClone(events)) {
    const { data, error } = record(output);
    if (msg === "unexpected_error" || success === false) return { outputs, ending: failed(error ?? message) };
    if (msg === "process_completed") [outputs, ending] = [data ?? outputs, CLEAN];
    if (msg !== "process_generating" || !Array.isArray(data)) continue;
    if (!outputs) outputs = data;
    else
      for (const [index, edits] of data.entries())
        for (const edit of Array.isArray(edits) ? edits : [])
          if (Array.isArray(edit)) applyEdit(outputs, [index, edit[1]].flat(), edit[0], edit[2]);
  }
  return { outputs, ending };
}

function fromCall({ frames = [] }: Received): Outputs {
  const outputs = frames.findLast(({ event, body }) => isOutput(event) && Array.isArray(body))?.body;
  const error = frames.find(({ event }) => event === "error");
  if (error) return { outputs, ending: failed(record(error.body).error ?? error.body) };
  return {
    outputs,
    ending: frames.some(({ event }) => event === "complete") ? CLEAN : unfinished("complete event"),
  };
}

const isOutput = (event?: string): boolean => event === "generating" || event === "complete";
const isQueued = ({ msg }: Json): boolean =>
  /^(process_(starts|generating|completed)|unexpected_error)$/.test(text(msg));

/** The messages of an output, which is a text, a message, or a Chatbot's whole history. */
function messagesOf(output: unknown): Json[] {
  const value = record(output).__type__ === "update" ? record(output).value : output;
  const all = [value].flat().flatMap((item): Json[] => {
    if (Array.isArray(item)) return [{ role: "user" }, { content: item[1] }];
    return [isRecord(item) && "content" in item ? item : { content: item }];
  });
  return all.slice(all.findLastIndex(({ role }) => role === "user") + 1);
}

const isHistory = (output: unknown): boolean =>
  Array.isArray(output) && output.some((item) => Array.isArray(item) || record(item).role === "user");

function saidIn(outputs: unknown, isThought: boolean): string {
  const all = Array.isArray(outputs) ? outputs : [];
  // A hand-made chat returns its cleared textbox first, and then the history.
  return paragraphs(
    messagesOf(all.find(isHistory) ?? all[0]).flatMap(({ content, metadata }) =>
      Boolean(record(metadata).title) === isThought ? contentText(content) : [],
    ),
  );
}

async function endpointOf({ http, getOptional }: Exchange): Promise<{ name: string; parameters: Json[] }> {
  const endpoints = record(record(await getOptional("gradio_api/info")).named_endpoints);
  const names = Object.keys(endpoints).map((name) => name.replace(/^\//, ""));
  if (names.length === 0 && !http.apiName)
    throw new CallError(
      "/gradio_api/info lists no endpoint; check that url is the root of a Gradio app, or set apiName",
      { next: "stop" },
    );
  const name = http.apiName?.replace(/^\//, "") ?? theOnly("apiName", names);
  if (names.length > 0 && !names.includes(name))
    throw new CallError(
      `the Gradio app has no endpoint "${name}". ${suggest(name, names).replace(/\.$/, "")}`,
      { next: "stop" },
    );
  return { name, parameters: records(record(endpoints[`/${name}`]).parameters) };
}

export const gradio: Protocol = {
  address: "the app's root",
  key: "apiName",
  showsCalls: false,
  requests: { perTurn: 2 },

  async ask(exchange) {
    const { prompt, session, send, call, discover } = exchange;
    const { name, parameters } = await discover(() => endpointOf(exchange));
    const at = Math.max(
      0,
      parameters.findIndex(({ component }) => /textbox$/i.test(text(component))),
    );
    const data = parameters.map((parameter) => parameter.parameter_default ?? null);
    data[at] = /^multimodal/i.test(text(parameters[at]?.component)) ? { text: prompt, files: [] } : prompt;
    const path = `gradio_api/call/${encodeURIComponent(name)}`;
    const started = await send({ path, body: { data, session_hash: session } });
    const id = text(record(started.body).event_id);
    return id ? call({ path: `${path}/${encodeURIComponent(id)}` }) : started;
  },

  speaks: (response) =>
    response.frames !== undefined &&
    (response.frames.some(({ event, body }) => isOutput(event) && Array.isArray(body)) ||
      objectsOf(response).some(isQueued)),

  read(response) {
    const events = objectsOf(response);
    const { outputs, ending } = events.some(isQueued) ? fromQueue(events) : fromCall(response);
    // A text that a later value replaces is kept, since the caller received it.
    const earlier = (response.frames ?? []).filter(({ event }) => event === "generating");
    const drafts = earlier.map(({ body }) => saidIn(body, false).replace(CURSOR, ""));
    const shown = [...drafts, saidIn(outputs, false)];
    return { text: joinPieces(shown, true), reasoning: saidIn(outputs, true), calls: [], ending };
  },
};
