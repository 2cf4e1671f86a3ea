import { z } from "zod";
import { Word } from "./connection.ts";
import { numeric, PORT_SLOT, Text } from "./fields.ts";
import { mapStrings } from "./json.ts";
import { SLOTS } from "./tripwires.ts";

/** In `start`, it stands for the gateway's address, for an app that reads that from a variable of its own. */
export const GATEWAY_SLOT = "{{gateway}}";

/** The command that starts the app under test. */
export const Start = z.preprocess(
  (value) => (typeof value === "string" || Array.isArray(value) ? { run: value } : value),
  z.strictObject({
    run: z
      .union(
        [Text, z.array(Word).min(1)],
        'must be a command line, or a list of its words, with "{{port}}" in quotes',
      )
      .describe(
        "The program and its arguments, as a line or a list of words. `{{port}}` and `{{root}}` are filled in. No shell runs.",
      ),
    cwd: Text.optional().describe("The folder in which it starts. Default: the config's folder."),
    env: z
      .record(z.string(), Word)
      .optional()
      .describe(
        "Environment variables for the app, besides those of injectest itself. `{{gateway}}` stands for the gateway's base URL.",
      ),
    ready: z
      .string()
      // A query could hold a credential, and this is stored with the run.
      .regex(/^\/[^\s?]*$/, "must be a path with no query, such as /health")
      .optional()
      .describe("A path that answers with a 2xx status once the app is ready. Default: any answer will do."),
    timeout: numeric(z.number().positive().max(86_400))
      .optional()
      .describe("The seconds that the app may take to start answering. Default: 120."),
  }),
);
export type Start = z.infer<typeof Start>;

/** Where a started app turned out to be. */
export interface Whereabouts {
  port: number;
  /** Set if it does not listen on 127.0.0.1. */
  host?: string;
  root?: string;
}

/** A copy with {{port}} and {{root}} filled in. A config keeps its slots, so that every run of it is the same. */
export const filled = <T>(value: T, { port, host, root }: Whereabouts): T =>
  mapStrings(value, (text) =>
    text
      .replaceAll(`//127.0.0.1:${PORT_SLOT}`, `//${host ?? "127.0.0.1"}:${PORT_SLOT}`)
      .replaceAll(PORT_SLOT, String(port))
      .replaceAll(SLOTS.root, () => root ?? SLOTS.root),
  ) as T;

/** Whether the app is given a folder that the run makes. */
export const hasRoot = (start: Start | undefined): boolean =>
  start !== undefined && JSON.stringify(start).includes(SLOTS.root);
