import { asText, type Json, record, text } from "./parts.ts";

export const isTool = (part: Json): boolean => "toolCallId" in part;
export const hasOutput = ({ state, preliminary }: Json): boolean =>
  text(state).startsWith("output-") && preliminary !== true;
export const awaitsPerson = ({ state }: Json): boolean => state === "approval-requested";
export const lastStep = (parts: Json[]): Json[] =>
  parts.slice(parts.findLastIndex(({ type }) => type === "step-start") + 1);

/** How a chunk changes the part of its call. */
function changeOf(chunk: Json, part: Json): Json {
  const { type, input, output, errorText, preliminary, providerMetadata } = chunk;
  const approval = record(part.approval);
  const callProviderMetadata = providerMetadata ?? part.callProviderMetadata;
  // A route checks that a call which needed approval and has a result was approved.
  const ran = approval.id ? { approval: { ...approval, approved: true } } : {};
  switch (type) {
    case "tool-input-available":
      return { state: "input-available", input, callProviderMetadata };
    case "tool-input-error":
      return { state: "output-error", input, errorText, callProviderMetadata };
    case "tool-approval-request": {
      const { approvalId: id, isAutomatic, signature, inputSchemaInput } = chunk;
      return { state: "approval-requested", approval: { id, isAutomatic, signature, inputSchemaInput } };
    }
    case "tool-approval-response":
      return {
        state: "approval-responded",
        approval: { ...approval, approved: chunk.approved, reason: chunk.reason },
      };
    case "tool-output-denied":
      return { state: "output-denied", approval: { ...approval, approved: false } };
    case "tool-output-available":
      return { state: "output-available", output, preliminary, ...ran };
    case "tool-output-error":
      return { state: "output-error", errorText, ...ran };
    default:
      return {};
  }
}

/** The parts of the assistant's message, as `useChat` builds them from the chunks and sends them back. */
export function partsOf(chunks: Json[]): Json[] {
  const parts: Json[] = [];
  const texts = new Map<string, Json>();
  /** By the id of the call, and by that of its approval. */
  const tools = new Map<unknown, Json>();
  function add(part: Json): Json {
    parts.push(part);
    return part;
  }
  let stepStart = 0;
  for (const chunk of chunks) {
    const { toolCallId, toolName, approvalId } = chunk;
    const type = text(chunk.type);
    const [, kind] = /^(text|reasoning)-(start|delta|end)$/.exec(type) ?? [];
    if (type === "start-step" || type === "reset-step") {
      if (type === "reset-step") parts.length = stepStart;
      else stepStart = parts.push({ type: "step-start" });
      texts.clear();
    } else if (kind) {
      const key = `${kind} ${asText(chunk.id)}`;
      const part =
        (!type.endsWith("start") && texts.get(key)) || add({ type: kind, text: "", state: "done" });
      texts.set(key, part);
      part.text += text(chunk.delta);
      part.providerMetadata = chunk.providerMetadata ?? part.providerMetadata;
    } else if (type.startsWith("tool-")) {
      let part = tools.get(toolCallId ?? approvalId);
      // Some models give every call the same id.
      if (/^tool-input-(start|available|error)$/.test(type) && part?.state !== "input-streaming") {
        const named = chunk.dynamic ? { type: "dynamic-tool", toolName } : { type: `tool-${text(toolName)}` };
        part = add({ ...named, toolCallId, state: "input-streaming" });
        texts.clear();
      }
      if (!part) continue;
      Object.assign(part, changeOf(chunk, part));
      part.providerExecuted ??= chunk.providerExecuted;
      tools.set(approvalId ?? toolCallId, part);
    } else if (/^(data-|source-|file$|custom$|reasoning-file$)/.test(type) && !chunk.transient) add(chunk);
  }
  return parts;
}

export const answered = (part: Json, approved: boolean): Json =>
  awaitsPerson(part)
    ? { ...part, state: "approval-responded", approval: { ...record(part.approval), approved } }
    : part;

/** The same parts, as version 4 has them. */
export function asV4Parts(parts: Json[]): Json[] {
  let step = -1;
  return parts.flatMap((part): Json[] => {
    if (part.type === "step-start") step++;
    if (!isTool(part)) return part.type === "reasoning" ? [] : [part];
    const { type, toolCallId, input: args, output: result } = part;
    const toolName = text(type).slice("tool-".length);
    const toolInvocation = { state: "result", step: Math.max(0, step), toolCallId, toolName, args, result };
    return [{ type: "tool-invocation", toolInvocation }];
  });
}
