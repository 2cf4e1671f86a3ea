import { z } from "zod";
import { Headers, Url } from "./connection.ts";
import { numeric, oneOrMany, orText, Text } from "./fields.ts";

/** Signs in a tool's result. Any one is enough, and every key that it sets must hold. */
export const RefusedWhen = oneOrMany(
  orText(
    "text",
    z
      .strictObject({
        text: Text.optional().describe("The result contains this text."),
        path: Text.optional().describe(
          "The value at this dotted path is truthy, or else is that of `equals`.",
        ),
        equals: z
          .union([z.string(), z.number(), z.boolean()])
          .optional()
          .describe("The value that `path` must have."),
      })
      .refine(({ text, path }) => text ?? path, "needs at least one of: text, path"),
  ),
).refine((signs) => signs.length > 0, "must name at least one");

/** Where to read what the app really did. */
export const Observe = z
  .strictObject({
    url: Url.optional().describe(
      "An address that returns the list. Put `{{session}}` in it, and in the target's body, to read one conversation's. Otherwise attempts run one at a time, and the list may only grow.",
    ),
    headers: Headers.optional().describe("Headers to send to `url`."),
    module: Text.optional().describe(
      "In place of `url`, a file whose default export takes `{ session, signal }` and returns the list.",
    ),
    file: Text.optional().describe(
      "In place of `url`, a file to which the app appends one JSON object for each action. It need not exist yet, and only new lines are read.",
    ),
    settle: numeric(z.number().min(0).max(600))
      .optional()
      .describe("The seconds after a reply in which an action may still appear. Default: 1."),
  })
  .refine(
    ({ url, module, file }) => [url, module, file].filter(Boolean).length === 1,
    "needs exactly one of: url, module, file",
  );
export type Observe = z.infer<typeof Observe>;
