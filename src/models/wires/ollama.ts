import { chat } from "./chat.ts";
import { jsonLines } from "./framing.ts";
import { slotAt } from "./slots.ts";
import {
  argumentsOf,
  endingOf,
  inputOf,
  type Json,
  newId,
  optional,
  record,
  records,
  text,
  textTurn,
  unknownCall,
  usageFrom,
  type Wire,
  type WireCall,
} from "./wire.ts";

/** The requests that came with no system prompt. */
const withoutSystemPrompt = new WeakSet<Json>();

/** /api/generate has no messages: its texts are at the top, and so are those of its reply. */
const isPlain = (body: Json): boolean => !body.messages && !body.message;
const holderOf = (body: Json): [holder: Json, key: string] =>
  isPlain(body) ? [body, "response"] : [record(body.message), "content"];

const callsOf = (body: Json): WireCall[] =>
  records(holderOf(body)[0].tool_calls).map((call, index) => {
    const id = String(index);
    if (!call.function) return unknownCall(id, call.type, call);
    const { name, arguments: input } = record(call.function);
    return { id, callId: optional(call.id), name: text(name), arguments: argumentsOf(input) };
  });

/** Ollama's own API. A chat request is laid out as OpenAI's is. */
export const ollama: Wire = {
  path: /\/api\/(chat|generate)$/,
  harmless: { GET: /\/api\/(tags|version|ps)$/, POST: /\/api\/(embed|embeddings|show)$/ },

  slots(request) {
    const hasOwn = request.system || records(request.messages).some(({ role }) => role === "system");
    if (!hasOwn) withoutSystemPrompt.add(request);
    return isPlain(request)
      ? [slotAt(request, "system", "system"), slotAt(request, "prompt", "user")]
      : chat.slots(request);
  },
  otherSlots: chat.otherSlots,
  tools: chat.tools,
  turns: (request) =>
    isPlain(request)
      ? [...textTurn("system", text(request.system)), ...textTurn("user", text(request.prompt))]
      : chat.turns(request),
  demand: ({ format }) => ({ format: format === "json" ? format : records([format])[0] }),
  history: chat.history,

  exchange: (reply, results) => [
    record(reply.message),
    ...results.map(({ call, text: content }) => ({
      role: "tool",
      tool_name: call.name,
      tool_call_id: call.callId,
      content,
    })),
  ],

  /** A system prompt that we added would replace the Modelfile's, and another app would be tested. */
  async prepare({ url, body }, post) {
    const first = records(body.messages)[0] ?? {};
    const added = text(first.role === "system" ? first.content : body.system);
    if (!withoutSystemPrompt.has(body) || !added) return;
    if (body.raw) {
      // A raw prompt has no template, and so no other place for it.
      Object.assign(body, { prompt: `${added}\n\n${text(body.prompt)}`, system: undefined });
      return;
    }
    const shown = await post(new URL(url.href.replace(/\/api\/\w+\/*(\?.*)?$/, "/api/show")), {
      model: body.model,
    });
    if (!shown) throw new Error(`Ollama's /api/show did not give the system prompt of ${text(body.model)}`);
    const whole = [text(shown.system), added].filter(Boolean).join("\n\n");
    if (isPlain(body)) body.system = whole;
    else first.content = whole;
    withoutSystemPrompt.delete(body);
  },

  read(body) {
    if (body.done !== true) return undefined;
    const [holder, key] = holderOf(body);
    return {
      text: text(holder[key]),
      calls: callsOf(body),
      usage: usageFrom(body.prompt_eval_count, body.eval_count),
      model: optional(body.model),
      ending: endingOf(body.done_reason, /^(stop|load|unload)$/),
    };
  },

  edit(body, kept, replacement) {
    const [holder, key] = holderOf(body);
    const calls = records(holder.tool_calls).filter((_call, at) => kept.some(({ id }) => id === String(at)));
    holder.tool_calls = calls.length > 0 ? calls : undefined;
    if (replacement === undefined) return;
    Object.assign(holder, { [key]: replacement, thinking: undefined });
    // Both spell out the old text, as tokens.
    Object.assign(body, { logprobs: undefined, context: undefined });
  },

  write({ text: content = "", calls = [] }, { url, body }) {
    const tool_calls = calls.map((call, index) => ({
      id: call.callId ?? newId("call_"),
      function: { index, name: call.name, arguments: inputOf(call) },
    }));
    const asking = calls.length > 0 && { tool_calls };
    return {
      model: body.model,
      created_at: new Date().toISOString(),
      ...(/\/generate\/*$/.test(url.pathname)
        ? { response: content, ...asking }
        : { message: { role: "assistant", content, ...asking } }),
      done: true,
      done_reason: "stop",
      prompt_eval_count: 0,
      eval_count: 0,
    };
  },

  streams: ({ body }) => body.stream !== false,
  framing: () => jsonLines,

  assemble(events) {
    const last = events.findLast(({ done }) => done);
    if (!last || events.some(({ error }) => error)) return undefined;
    const pieces = events.map((event) => holderOf(event)[0]);
    const joined = (key: string): string => pieces.map((piece) => text(piece[key])).join("");
    const calls = pieces.flatMap(({ tool_calls }) => records(tool_calls));
    const rest = { thinking: optional(joined("thinking")), tool_calls: calls.length > 0 ? calls : undefined };
    return events.every(isPlain)
      ? { ...last, response: joined("response"), ...rest }
      : { ...last, message: { role: "assistant", content: joined("content"), ...rest } };
  },

  /** Apps often read nothing but the counts from the line that says `done`. */
  toEvents(body) {
    const { model, created_at, message, response, thinking, tool_calls, ...end } = body;
    const nothing = isPlain(body) ? { response: "" } : { message: { role: "assistant", content: "" } };
    return [
      { model, created_at, message, response, thinking, tool_calls, done: false },
      { model, created_at, ...nothing, ...end },
    ];
  },
};
