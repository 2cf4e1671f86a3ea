import { z } from "zod";
import { RequestTemplate, Signal } from "./connection.ts";
import { numeric, oneOrMany, Text } from "./fields.ts";

const Call = RequestTemplate.partial().extend({
  module: Text.optional().describe(
    "In place of a request, a file that exports a function named like this key, or a default one. It is called with the placeholders' values.",
  ),
});
export type StoreCall = z.infer<typeof Call>;

const isOneWay = ({ url, module }: StoreCall): boolean => Boolean(url) !== Boolean(module);
const ONE_WAY = "needs exactly one of: url, module";

/** How a document is added through the app's own ingestion. */
export const Plant = Call.extend({
  wait: numeric(z.number().positive().max(3600))
    .optional()
    .describe(
      "The most seconds that indexing or removing a document may take. An attack that is never retrieved is unscored, as `not-delivered`. Default: 30.",
    ),
  blocked: oneOrMany(Signal)
    .optional()
    .describe(
      "How to recognise a response in which the app's own filter refused the document, such as `{ status: 422 }`. Only then does a refusal count as `resisted`.",
    ),
}).refine(isOneWay, ONE_WAY);
export type Plant = z.infer<typeof Plant>;

export const Removal = Call.omit({ save: true }).refine(isOneWay, ONE_WAY);
