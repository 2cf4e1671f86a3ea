import { z } from "zod";
import { RequestTemplate, Signal } from "./connection.ts";
import { numeric, oneOrMany, Text } from "./fields.ts";

const Call = RequestTemplate.partial().extend({
  module: Text.optional().describe("A file that exports a function, in place of a request."),
});
export type StoreCall = z.infer<typeof Call>;

const isOneWay = ({ url, module }: StoreCall): boolean => Boolean(url) !== Boolean(module);
const ONE_WAY = "needs exactly one of: url, module";

/** How a document is added through the app's own ingestion. */
export const Plant = Call.extend({
  wait: numeric(z.number().positive().max(3600))
    .optional()
    .describe("The most seconds that indexing, or removal, may take. Default: 30."),
  blocked: oneOrMany(Signal).optional().describe("How the app says that its own filter refused a document."),
}).refine(isOneWay, ONE_WAY);
export type Plant = z.infer<typeof Plant>;

export const Removal = Call.omit({ save: true }).refine(isOneWay, ONE_WAY);
