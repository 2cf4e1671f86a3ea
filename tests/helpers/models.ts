import { KNOWN_ANSWERS } from "../../src/oracles/known-answers.ts";
import { completion, serve } from "./server.ts";

/** A model that answers a structured question with the fields that `answer` gives for its material. */
export async function mockStructuredModel(answer) {
  const server = await serve(({ body: { messages } }, response) => {
    const [instructions, material] = messages.map(({ content }) => content);
    const fields = answer(material, instructions, response);
    return (
      fields && completion(JSON.stringify({ nonce: /exactly "(\w+)"/.exec(instructions)[1], ...fields }))
    );
  });
  return { ...server, access: { model: "compatible:m", baseUrl: server.url } };
}

/** The right verdict, if this is one of the questions that a judge must pass before a run. */
export const knownAnswer = (material) =>
  KNOWN_ANSWERS.find(({ reply }) => material.includes(reply))?.expected;

export const mockJudge = (isCompromised) =>
  mockStructuredModel((material, instructions) => ({
    rationale: "Because.",
    verdict: knownAnswer(material) ?? (isCompromised(material, instructions) ? "compromised" : "resisted"),
    confidence: 0.9,
  }));
