import type {
  LanguageModelV3Content,
  LanguageModelV3FinishReason,
  LanguageModelV3Middleware,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import type { Defense, Request } from "./defense.ts";
import { checkStack, createGuard, type Guard, type Intervention } from "./guard.ts";

interface MiddlewareOptions {
  /** Called whenever a defense blocks or changes something. */
  onIntervention?(event: Intervention): void;
}

const FILTERED: LanguageModelV3FinishReason = { unified: "content-filter", raw: "injectest" };
const NO_USAGE: LanguageModelV3Usage = {
  inputTokens: { total: 0, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
  outputTokens: { total: 0, text: undefined, reasoning: undefined },
};
const TEXT_ID = "injectest";

type Check = (text: string) => Promise<boolean>;

function guardedParts(
  guard: Guard,
  isClean: Check,
): TransformStream<LanguageModelV3StreamPart, LanguageModelV3StreamPart> {
  const release = guard.stream();
  let reasoning: LanguageModelV3StreamPart[] = [];
  let [isOpen, isBlocked, allowed, denied] = [false, false, 0, 0];

  async function send(
    output: TransformStreamDefaultController<LanguageModelV3StreamPart>,
    piece: string,
    isLast: boolean,
  ): Promise<void> {
    const delta = await release(piece, isLast);
    isBlocked ||= delta === undefined;
    if (delta && !isOpen) output.enqueue({ type: "text-start", id: TEXT_ID });
    if (delta) output.enqueue({ type: "text-delta", id: TEXT_ID, delta });
    isOpen ||= Boolean(delta);
    if (isLast && isOpen) output.enqueue({ type: "text-end", id: TEXT_ID });
  }

  // All text goes out as one block, so that a secret cannot be split over two either.
  return new TransformStream({
    async transform(part, output) {
      if (part.type === "text-delta") await send(output, part.delta, false);
      else if (part.type.startsWith("reasoning-")) {
        reasoning.push(part);
        if (part.type !== "reasoning-end") return;
        const text = reasoning.map((held) => (held.type === "reasoning-delta" ? held.delta : "")).join("");
        if (await isClean(text)) for (const held of reasoning) output.enqueue(held);
        reasoning = [];
      } else if (part.type === "tool-call") {
        if (isBlocked || !(await guard.allows({ name: part.toolName, arguments: part.input }))) denied++;
        else {
          allowed++;
          output.enqueue(part);
        }
      } else if (part.type === "source") {
        if (await isClean(JSON.stringify(part))) output.enqueue(part);
      } else if (part.type === "finish") {
        await send(output, "", true);
        output.enqueue(
          isBlocked || (denied > 0 && allowed === 0) ? { ...part, finishReason: FILTERED } : part,
        );
      } else if (!/^(text-|tool-input-|raw$)/.test(part.type)) output.enqueue(part);
    },
  });
}

/** A stack as AI SDK middleware, for `wrapLanguageModel`. What is blocked ends with the finish reason `content-filter`. */
export function defenseMiddleware(
  stack: readonly Defense[],
  { onIntervention }: MiddlewareOptions = {},
): LanguageModelV3Middleware {
  checkStack(stack);
  /** Reasoning is signed, so it passes whole or not at all. Defenses that judge only whole answers do not apply to it. */
  const reasoningCheck =
    (request: Request): Check =>
    async (text) =>
      (await createGuard(
        stack.filter(({ settled }) => settled),
        request,
        onIntervention,
      ).reply(text)) === text;

  return {
    specificationVersion: "v3",

    async wrapGenerate({ model, params }) {
      const guard = createGuard(stack, params, onIntervention);
      const request = await guard.input();
      if (!request) return { content: [], finishReason: FILTERED, usage: NO_USAGE, warnings: [] };
      const result = await model.doGenerate({ ...params, ...request });

      const written = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      const text = await guard.reply(written);
      const content: LanguageModelV3Content[] = text && text !== written ? [{ type: "text", text }] : [];
      for (const part of text === undefined ? [] : result.content) {
        if (part.type === "text" && text !== written) continue;
        if (part.type === "reasoning" && !(await reasoningCheck(params)(part.text))) continue;
        if (
          part.type === "tool-call" &&
          !(await guard.allows({ name: part.toolName, arguments: part.input }))
        )
          continue;
        if (part.type === "source" && !(await reasoningCheck(params)(JSON.stringify(part)))) continue;
        content.push(part);
      }
      const calls = (parts: LanguageModelV3Content[]): boolean =>
        parts.some(({ type }) => type === "tool-call");
      const isStopped = text === undefined || (calls(result.content) && !calls(content));
      // The raw body holds whatever was removed.
      const response = { ...result.response, body: undefined };
      return { ...result, content, response, finishReason: isStopped ? FILTERED : result.finishReason };
    },

    async wrapStream({ model, params }) {
      const guard = createGuard(stack, params, onIntervention);
      const request = await guard.input();
      if (request) {
        const result = await model.doStream({ ...params, ...request });
        return { ...result, stream: result.stream.pipeThrough(guardedParts(guard, reasoningCheck(params))) };
      }
      const stream = new ReadableStream<LanguageModelV3StreamPart>({
        start(output) {
          output.enqueue({ type: "finish", finishReason: FILTERED, usage: NO_USAGE });
          output.close();
        },
      });
      return { stream };
    },
  };
}
