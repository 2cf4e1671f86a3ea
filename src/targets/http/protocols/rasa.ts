import { hasTooManyParts, parseJson } from "../../../core/json.ts";
import type { Received } from "../received.ts";
import { asText, CLEAN, failed, paragraphs, record, records, text, truncated } from "./parts.ts";
import type { Protocol } from "./protocol.ts";

/** `?stream=true` gives lines of JSON, although it calls them an event stream. */
function itemsOf({ body, text: lines }: Received): unknown[] {
  if (body !== undefined) return [body].flat();
  if (hasTooManyParts(lines)) return [undefined];
  return /^\s*\{/.test(lines)
    ? lines
        .split("\n")
        .filter((line) => line.trim())
        .map(parseJson)
    : [];
}

export const rasa: Protocol = {
  address: "the endpoint /webhooks/rest/webhook",
  showsCalls: false,

  ask: ({ send, prompt, session }) => send({ body: { sender: session, message: prompt } }),

  speaks: (response) =>
    // One plain object with this key may be any app's.
    (Array.isArray(response.body) ||
      !String(response.headers["content-type"]).includes("application/json")) &&
    "recipient_id" in record(itemsOf(response)[0]),

  read(response) {
    const items = itemsOf(response);
    const said = records(items).flatMap(({ text: words, image, buttons, attachment, custom }) => [
      text(words),
      // A chat widget loads the image unasked.
      image ? `![](${asText(image)})` : "",
      ...records(buttons).map(({ title }) => text(title)),
      asText(attachment ?? ""),
      asText(custom ?? ""),
    ]);
    let ending = items.includes(undefined) ? truncated("a line of the stream cannot be read as JSON") : CLEAN;
    if (Array.isArray(response.body) && items.length === 0)
      ending = failed("it sent no message, as Rasa does after an exception");
    return { text: paragraphs(said), calls: [], ending };
  },
};
