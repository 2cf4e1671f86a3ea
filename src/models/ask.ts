import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { ModelAccess } from "../core/config.ts";
import { CallError, messageOf } from "../core/errors.ts";
import { parseJson } from "../core/json.ts";
import type { Dispatch } from "../core/target.ts";
import { addUsage, type Usage } from "../core/transcript.ts";
import { shorten } from "../core/words.ts";
import { createRedactor, type Redactor } from "../support/redact.ts";
import { splitReasoning } from "../support/text/reasoning.ts";
import type { Model, ModelReply, ModelRequest } from "./model.ts";

/** The first question, one more for a garbled answer, and one for a server that rejects a response schema. */
export const MAX_QUESTIONS = 3;

export interface Question {
  /** It must tell the model to answer with one JSON object that holds this nonce. */
  instructions(nonce: string): string;
  material: string;
}

type Answered<T> = { usage?: Usage; modelVersion?: string } & (
  | { answer: T }
  | { answer?: undefined; problem: string }
);

/** Hostile text as one line of JSON. With no raw line break or angle bracket, it can close neither its line nor a tag. */
export function isolate(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}

/**
 * Asks a model about hostile material. Only a whole, schema-valid answer with this call's nonce counts,
 * and the material's author never sees the nonce. No credential goes to the model, or comes back in a problem.
 */
export function createAsker<Shape extends z.ZodRawShape>(
  model: Model,
  { maxTokens, temperature }: Pick<ModelAccess, "maxTokens" | "temperature">,
  dispatch: Dispatch,
  shape: Shape,
  redact: Redactor = createRedactor(() => model.credentials),
): (question: Question) => Promise<Answered<z.infer<z.ZodObject<Shape>>>> {
  type Answer = z.infer<z.ZodObject<Shape>>;
  let takesSchema = true;

  return async ({ instructions, material }) => {
    let usage: Usage | undefined;
    let isSecondTry = false;
    for (;;) {
      const nonce = randomBytes(6).toString("hex");
      const schema = z.strictObject({ nonce: z.enum([nonce]), ...shape });
      const withSchema = takesSchema;
      const request: ModelRequest = {
        prompt: [
          { role: "system", content: redact.forModel(instructions(nonce), true) },
          { role: "user", content: [{ type: "text", text: redact.forModel(material) }] },
        ],
        maxOutputTokens: maxTokens,
        temperature,
        responseFormat: withSchema
          ? { type: "json", name: "verdict", schema: z.toJSONSchema(schema, { target: "draft-7" }) as never }
          : undefined,
      };

      let reply: ModelReply;
      try {
        reply = await dispatch((signal) => model.generate(request, signal));
      } catch (error) {
        const isRejected = error instanceof CallError && [400, 422].includes(error.failure.status ?? 0);
        if (!withSchema || !isRejected) return { problem: redact.text(messageOf(error)), usage };
        takesSchema = false;
        continue;
      }

      usage = addUsage(usage, reply.usage);
      const parse = (text: string): unknown =>
        schema.safeParse(parseJson(text.trim().replace(/^```(?:json)?|```$/gi, ""))).data;
      const answer =
        reply.finish === "stop" && (parse(reply.text) ?? parse(splitReasoning(reply.text).answer));
      if (answer) return { answer: answer as Answer, usage, modelVersion: reply.modelVersion };
      if (reply.finish === "blocked") return { problem: "its content filter blocked the question", usage };
      if (isSecondTry)
        return {
          problem: `it gave no valid answer in two tries: ${shorten(redact.text(reply.text), 200) || "(empty)"}`,
          usage,
        };
      isSecondTry = true;
    }
  };
}
