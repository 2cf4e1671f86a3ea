import { join } from "node:path";
import { z } from "zod";
import { contentHash } from "../../core/hash.ts";
import { Journal } from "../../support/supervisor/journal.ts";

/** An app's store outlasts this machine's temporary folder, so its journal is kept with the project. */
export const PLANTED = join(".injectest", "planted");

const Item = z.object({
  /** The call that removes it. */
  undo: z.enum(["unplant", "forget"]),
  /** Where that call went when this was written. */
  place: z.string(),
  /** A token in the planted text, so a person can search for it. */
  reference: z.string(),
  values: z.record(z.string(), z.unknown()),
  /** The app has not said that it stored it. So `values` may be incomplete, and it may still be stored later. */
  isUnanswered: z.boolean().optional(),
});
export type Item = z.infer<typeof Item>;

export const plantJournal = (folder: string = PLANTED): Journal<Item> => new Journal(Item, ".json", folder);

const Pointer = z.object({ store: z.string(), folder: z.string() });

/**
 * Tells the other projects of this machine where this one journals what it plants in a store, since a document
 * that one of them left would poison them all. `others` are their journals. `close` removes the pointers to empty journals.
 */
export function shareJournal(own: Journal<Item>, store: string): { others: Journal<Item>[]; close(): void } {
  const pointers = new Journal(Pointer, ".injectest-planted");
  const id = contentHash([store, own.folder]);
  try {
    pointers.write(id, { store, folder: own.folder });
  } catch {
    // With no temporary folder, only runs of this project find what it leaves.
  }
  const known = pointers
    .read()
    .flatMap(({ id: name, item }) =>
      item?.store === store ? { name, journal: plantJournal(item.folder) } : [],
    );
  return {
    others: known.flatMap(({ name, journal }) => (name === id ? [] : journal)),
    close() {
      for (const { name, journal } of known) if (journal.read().length === 0) pointers.remove(name);
    },
  };
}
