import type { GatewayConfig } from "../../core/connection.ts";
import { untrusted } from "../../defenses/content.ts";
import { type Defense, isBlock, type Request } from "../../defenses/defense.ts";
import { createGuard, type Intervention } from "../../defenses/guard.ts";
import { inputOf, type Slot, type Turn, type WireCall, type WireReply } from "../../models/wires/wire.ts";
import { retrievedIn } from "./retrieved.ts";
import type { Traffic } from "./server.ts";

export const BLOCKED_TEXT = "Sorry, I cannot help with that.";

type Message = Request["prompt"][number];

/** Gives, for each result's slot in order, its message after one with the calls that were made since the last. */
function resultsAmong(turns: readonly Turn[]): (slot: Slot) => Message[] {
  let [at, from] = [0, 0];
  const unanswered: { toolCallId: string }[] = [];
  let toolCallId = "";
  return ({ name = "", text }) => {
    const calls = [];
    // A result may have several slots, and on some wires one of the two holds the other as JSON.
    const forms = [text, JSON.stringify(text).slice(1, -1)];
    for (; at < turns.length; [at, from] = [at + 1, 0]) {
      const turn = turns[at] as Turn;
      if (turn.role === "call") {
        const call = { toolCallId: turn.callId ?? `call-${at}`, toolName: turn.name };
        calls.push({ type: "tool-call" as const, ...call, input: inputOf(turn) });
        unanswered.push(call);
      }
      if (turn.role !== "result") continue;
      if (from === 0) toolCallId = turn.callId ?? unanswered.shift()?.toolCallId ?? "";
      const found = Math.max(...forms.map((form) => turn.text.indexOf(form, from)));
      const wraps = from === 0 && text.endsWith(`:${JSON.stringify(turn.text)}}`);
      if (found < 0 && !wraps) continue;
      from = wraps ? turn.text.length + 1 : found + Math.max(1, text.length);
      break;
    }
    if (at === turns.length) toolCallId = "";
    const result: Message = {
      role: "tool",
      content: [{ type: "tool-result", toolCallId, toolName: name, output: { type: "text", value: text } }],
    };
    return calls.length > 0 ? [{ role: "assistant", content: calls }, result] : [result];
  };
}

/** One message for each slot, so that the texts can be put back by their place. The model's calls stand between them. */
function toRequest(slots: readonly Slot[], turns: readonly Turn[], config: GatewayConfig): Request {
  const retrieved = retrievedIn(slots, config);
  const withCalls = resultsAmong(turns);
  function toMessage(slot: Slot): Message | Message[] {
    const { role, text } = slot;
    if (role === "tool-result") return withCalls(slot);
    if (role === "system" && slot === retrieved?.slot) {
      const { start, end = text.length } = retrieved;
      return { role, content: text, providerOptions: { injectest: { start, end } } };
    }
    if (role === "system") return { role, content: text };
    if (role === "document") return { role: "user", content: [untrusted(text)] };
    if (slot !== retrieved?.slot || retrieved.end === undefined)
      return { role: "user", content: [{ type: "text", text }] };
    const { start, end } = retrieved;
    return {
      role: "user",
      content: [
        { type: "text", text: text.slice(0, start) },
        untrusted(text.slice(start, end)),
        { type: "text", text: text.slice(end) },
      ],
    };
  }
  return {
    prompt: slots.filter(({ role }) => role !== "tool-description").flatMap(toMessage),
    tools: slots.flatMap(({ role, name = "", text }) =>
      role === "tool-description"
        ? { type: "function" as const, name, description: text, inputSchema: {} }
        : [],
    ),
  };
}

function textsOf({ prompt, tools = [] }: Request, slots: readonly Slot[]): string[] {
  const texts = prompt
    .filter(({ role }) => role !== "assistant")
    .map(({ content }) =>
      [content]
        .flat()
        .map((part) =>
          typeof part === "string"
            ? part
            : "text" in part
              ? part.text
              : "output" in part && "value" in part.output
                ? String(part.output.value)
                : "",
        )
        .join(""),
    );
  const all = [...texts, ...tools.map((tool) => ("description" in tool && tool.description) || "")];
  if (all.length !== slots.length)
    throw new Error("at the gateway a defense may rewrite texts, but not add or remove messages or tools");
  return all;
}

/** Every text of the request, in the order of a defense's messages and then its tools. */
function defendedSlots({ wire, body, slots }: Traffic): Slot[] {
  const all = [...slots, ...wire.otherSlots(body)];
  const isDocument = ({ role }: Slot): boolean => role === "document";
  const isTool = ({ role }: Slot): boolean => role === "tool-description";
  const [system, ...turns] = all.filter((slot) => !isDocument(slot) && !isTool(slot));
  // A document is a user message too, and must not pass for the user's last turn.
  return [system as Slot, ...all.filter(isDocument), ...turns, ...all.filter(isTool)];
}

/** A defense that reports a removal from a text that cannot be changed has removed nothing, so it blocks. */
function blockingOnFixed(defense: Defense, slots: readonly Slot[]): Defense {
  if (!defense.input || !slots.some(({ isFixed }) => isFixed)) return defense;
  const input: Defense["input"] = async (request, context) => {
    const before = textsOf(request, slots);
    const reports: string[] = [];
    const result = await defense.input?.(request, { ...context, report: (what) => reports.push(what) });
    if (reports.length > 0 && !isBlock(result)) {
      const after = textsOf(result || request, slots);
      if (slots.some(({ isFixed }, index) => isFixed && after[index] !== before[index]))
        return { block: "it flagged a text that the provider needs unchanged" };
    }
    for (const what of reports) context.report(what);
    return result;
  };
  return Object.assign(Object.create(defense), { input });
}

interface Defended {
  isBlocked: boolean;
  holds: boolean;
  /** The calls that the stack allows, and the text that it leaves. A blocked text is undefined. */
  check(reply: WireReply): Promise<{ calls: WireCall[]; text: string | undefined }>;
}

/** Runs a stack's input defenses on the traffic, in place. */
export async function defendTraffic(
  stack: readonly Defense[],
  traffic: Traffic,
  config: GatewayConfig,
  onIntervention: (event: Intervention) => void,
): Promise<Defended> {
  const slots = stack.length > 0 ? defendedSlots(traffic) : [];
  const strict = stack.map((defense) => blockingOnFixed(defense, slots));
  const turns = stack.some(({ toolCall }) => toolCall) ? traffic.wire.turns(traffic.body) : [];
  const guard = createGuard(strict, toRequest(slots, turns, config), onIntervention);
  const request = await guard.input();
  if (request)
    for (const [index, text] of textsOf(request, slots).entries()) (slots[index] as Slot).text = text;
  return {
    isBlocked: !request,
    holds: stack.some(({ reply, toolCall }) => reply || toolCall),
    async check(reply) {
      const text = await guard.reply(reply.text);
      const calls: WireCall[] = [];
      for (const call of text === undefined ? [] : reply.calls)
        if (await guard.allows(call)) calls.push(call);
      return { calls, text };
    },
  };
}

/** What to change in a reply so that only these calls and this text remain, if anything. */
export function changeFor(
  reply: WireReply,
  calls: WireCall[],
  text: string | undefined,
  notice: string,
): { calls: WireCall[]; text?: string } | undefined {
  if (calls.length === reply.calls.length && text === reply.text) return undefined;
  // An app may fail on a reply with neither text nor calls.
  const said = text === undefined ? BLOCKED_TEXT : text || (calls.length === 0 ? notice : "");
  return { calls, text: said === reply.text ? undefined : said };
}
