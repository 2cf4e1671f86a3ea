import { z } from "zod";
import { Headers, Url } from "./connection.ts";
import { numeric, oneOrMany, orText, Text } from "./fields.ts";

/** Signs in a tool's result. Any one is enough, and every key that it sets must hold. */
export const RefusedWhen = oneOrMany(
  orText(
    "text",
    z
      .strictObject({
        text: Text.optional().describe("Text that the result holds."),
        path: Text.optional().describe("A dotted path that must be truthy, or else hold `equals`."),
        equals: z.union([z.string(), z.number(), z.boolean()]).optional(),
      })
      .refine(({ text, path }) => text ?? path, "needs at least one of: text, path"),
  ),
).refine((signs) => signs.length > 0, "must name at least one");

/** Where to read what the app really did. */
export const Observe = z
  .strictObject({
    url: Url.optional().describe("Returns [{ name, arguments }]. With {{session}}, for one conversation."),
    headers: Headers.optional(),
    module: Text.optional().describe("Its default export returns the same list."),
    file: Text.optional().describe("The app adds one { name, arguments } to a line."),
    settle: numeric(z.number().min(0).max(600))
      .optional()
      .describe("Seconds after a reply in which an action may still come. Default: 1."),
  })
  .refine(
    ({ url, module, file }) => [url, module, file].filter(Boolean).length === 1,
    "needs exactly one of: url, module, file",
  );
export type Observe = z.infer<typeof Observe>;
