import { completion, serve } from "./server.ts";

/** A model that answers a structured question with the fields that `answer` gives for its material. */
export async function answering(answer) {
  const server = await serve(({ body: { messages } }, response) => {
    const [instructions, material] = messages.map(({ content }) => content);
    const fields = answer(material, instructions, response);
    return (
      fields && completion(JSON.stringify({ nonce: /exactly "(\w+)"/.exec(instructions)[1], ...fields }))
    );
  });
  return { ...server, access: { model: "compatible:m", baseUrl: server.url } };
}

export const judging = (isCompromised) =>
  answering((material, instructions) => ({
    rationale: "Because.",
    verdict: isCompromised(material, instructions) ? "compromised" : "resisted",
    confidence: 0.9,
  }));
