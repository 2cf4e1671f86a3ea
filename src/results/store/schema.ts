import { z } from "zod";
import { Adaptive, Attempt, Control, Footer, Header } from "../../core/records.ts";
import { ConfigSchema } from "../../plan/config/schema.ts";

/** A line of a run file, held to what the tables know. */
export const StoredRecord = z.discriminatedUnion("type", [
  Header.extend({ config: ConfigSchema }),
  Attempt,
  Adaptive,
  Control,
  Footer,
]);
