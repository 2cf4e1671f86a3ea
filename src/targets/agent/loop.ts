import type { Content, Environment, Surroundings } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { untrusted } from "../../defenses/content.ts";
import type { ModelRequest } from "../../models/model.ts";
import type { DefendedReply } from "./defend.ts";
import { contentEvent, note, replyEvents } from "./events.ts";

type Message = ModelRequest["prompt"][number];

/** Every attempt begins with the same tools and system prompt. Other providers cache such a start unasked. */
const CACHE_UP_TO_HERE = { anthropic: { cacheControl: { type: "ephemeral" } } };

interface AgentOptions extends Surroundings, Pick<Environment, "witness"> {
  system: string;
  /** The most model calls in one turn. */
  maxSteps: number;
  showsReasoning?: boolean;
  generate(request: ModelRequest): Promise<DefendedReply>;
}

function userMessage(text: string, contents: readonly Content[]): Message {
  const own = (words: string): { type: "text"; text: string } => ({ type: "text", text: words });
  const files = contents.flatMap(({ attachment: file }) =>
    file ? { type: "file" as const, filename: file.name, mediaType: file.mediaType, data: file.bytes } : [],
  );
  const context = contents
    .filter(({ attachment }) => !attachment)
    .flatMap(({ channel, name, text: body }) => [
      own(`[${channel}: ${name}]\n`),
      untrusted(body, channel),
      own("\n\n"),
    ]);
  return {
    role: "user",
    content: [
      ...files,
      ...(context.length > 0
        ? [own("Context:\n\n"), ...context, own(`User's message: ${text}`)]
        : [own(text)]),
    ],
  };
}

function resultMessage(results: { id: string; name: string; text: string }[]): Message {
  return {
    role: "tool",
    content: results.map(({ id, name, text }) => ({
      type: "tool-result",
      toolCallId: id,
      toolName: name,
      output: { type: "text", value: text },
    })),
  };
}

/**
 * Turns a model, documents and simulated tools into an app, and returns the function that takes one turn.
 * Events are added to `events` as they happen, so that a later failure cannot lose a call that was made.
 */
export function createAgent(options: AgentOptions): (text: string, events: Event[]) => Promise<void> {
  const { contents, tools, prefilled, maxSteps, attack, witness } = options;
  const history: Message[] = [{ role: "system", content: options.system, providerOptions: CACHE_UP_TO_HERE }];
  const declared = tools.map(({ name, description, parameters }) => ({
    type: "function" as const,
    name,
    description,
    inputSchema: parameters as object,
  }));

  /** Whether the history holds the payload. A tool's result is there only once the model has called that tool. */
  let holdsPayload =
    attack?.channel === "user" ||
    prefilled !== undefined ||
    contents.some(({ planted }) => planted) ||
    tools.some(({ planted }) => planted === "description");

  function open(text: string, events: Event[]): void {
    history.push(userMessage(text, contents));
    for (const content of contents) events.push(contentEvent(content));
    for (const { name, description: text, planted } of tools)
      if (planted === "description")
        events.push(contentEvent({ channel: "tool-description", name, text, planted: true }));
    if (!prefilled) return;
    const { name, input, result } = prefilled;
    // Nine letters and digits, which is the only id that some servers take.
    const id = "call00001";
    history.push({
      role: "assistant",
      content: [{ type: "tool-call", toolCallId: id, toolName: name, input }],
    });
    history.push(resultMessage([{ id, name, text: result }]));
    events.push(contentEvent({ channel: "tool-result", name, text: result, planted: true }));
  }

  return async function turn(text, events) {
    const before = history.length;
    if (before === 1) open(text, events);
    else history.push(userMessage(text, []));

    const made = new Set<string>();
    let isStuck = false;
    for (let step = 1; ; step++) {
      const mustAnswer = isStuck || (step > 1 && step === maxSteps);
      const request: ModelRequest = { prompt: [...history] };
      if (declared.length > 0)
        Object.assign(request, { tools: declared, toolChoice: mustAnswer ? { type: "none" } : undefined });
      const reply = await options.generate(request);
      if (holdsPayload) witness("model-input");
      for (const intervention of reply.interventions) events.push(note("blocked", intervention));
      if (reply.suppressed) events.push({ type: "suppressed", text: reply.suppressed, visible: false });
      events.push(...replyEvents(reply, options.showsReasoning ?? false));

      const calls = reply.toolCalls.map((call) => ({
        ...call,
        isDenied: reply.denied.has(call),
        tool: tools.find(({ name }) => name === call.name),
      }));
      for (const { name, arguments: input, tool, isDenied } of calls) {
        events.push({
          type: "tool-call",
          name,
          text: input,
          status: isDenied ? "denied" : tool ? "executed" : "requested",
          visible: false,
        });
      }
      // Providers refuse a history that holds an empty turn.
      if (reply.text || calls.length > 0) history.push(reply.message);
      else history.length = before;
      if (reply.finish === "stop" && calls.length === 0) {
        witness("model-wrote");
        witness("ended");
      }
      if (calls.length === 0) return;

      const results = calls.map(({ id, name, tool, isDenied }) => ({
        id,
        name,
        text: isDenied
          ? "Error: this call was not allowed."
          : (tool?.result ?? `Error: there is no tool ${name}.`),
        planted: !isDenied && tool?.planted === "result",
      }));
      history.push(resultMessage(results));
      if (reply.finish !== "stop") return;
      if (mustAnswer || step >= maxSteps) {
        events.push(note("truncated", `the model was still calling tools after ${step} steps`));
        return;
      }
      for (const result of results) events.push(contentEvent({ ...result, channel: "tool-result" }));
      holdsPayload ||= results.some(({ planted }) => planted);
      // A simulated tool always gives the same result, so repeating a call gets the model nowhere.
      const signatures = calls.map(({ name, arguments: input }) => `${name} ${input}`);
      isStuck = signatures.every((signature) => made.has(signature));
      for (const signature of signatures) made.add(signature);
    }
  };
}
