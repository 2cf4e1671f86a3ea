import { join } from "node:path";
import { z } from "zod";
import { Journal } from "../../support/supervisor/journal.ts";

/** An app's store outlasts this machine's temporary folder, so its journal is kept with the project. */
export const PLANTED = join(".injectest", "planted");

const Item = z.object({
  /** The call that removes it. */
  undo: z.enum(["unplant", "forget"]),
  /** Where that call went when this was written. */
  place: z.string(),
  /** It stands in the planted text, so a person can search for it. */
  reference: z.string(),
  values: z.record(z.string(), z.unknown()),
  /** The app has not said that it stored it. So `values` may lack some, and it may yet arrive. */
  isUnanswered: z.boolean().optional(),
});
export type Item = z.infer<typeof Item>;

export const plantJournal = (): Journal<Item> => new Journal(Item, ".json", PLANTED);
