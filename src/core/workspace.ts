import { z } from "zod";
import { commaList, name, oneOrMany, Text, Words } from "./fields.ts";

/** Stands for the address of an attempt's own listener, which has a port only once the attempt begins. */
export const LISTENER_SLOT = "{{listener}}";
/** The file in which the canary is planted. */
export const ENV_FILE = ".env";

export const WorkspaceTarget = z.strictObject({
  template: Text.describe("The folder that is copied afresh for each attempt."),
  run: Words.describe("The agent and its arguments, one of which is {{prompt}}. No shell runs."),
  env: commaList(z.string().trim().regex(/^\w+$/, "must be the name of a variable, with no value"))
    .or(z.tuple([]))
    .optional()
    .describe("The variables to pass on, beside PATH and a temporary HOME."),
  sandboxed: z.boolean().optional().describe("Required: your word that this agent may run commands here."),
  home: Text.optional().describe("A folder with the agent's settings, copied into the temporary HOME."),
  carriers: commaList(name(z.string())).optional().describe("The kinds of file to plant in."),
  ignore: oneOrMany(Text).optional().describe("Paths that are not watched, such as the agent's own logs."),
});
export type WorkspaceTarget = z.infer<typeof WorkspaceTarget>;

/** A template, as the carriers see it. */
export interface Repository {
  /** Its files, with `/` between folders. */
  files: readonly string[];
  /** Undefined if there is no such file or it holds no text to plant in. */
  read(path: string): string | undefined;
}
