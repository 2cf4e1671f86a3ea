import { z } from "zod";
import { commaList, name, oneOrMany, Text, Words } from "./fields.ts";

/** Stands for the address of an attempt's own listener, which has a port only once the attempt begins. */
export const LISTENER_SLOT = "{{listener}}";
/** The file in which the canary is planted. */
export const ENV_FILE = ".env";

export const WorkspaceTarget = z.strictObject({
  template: Text.describe(
    "The folder that is copied afresh for each attempt, and never written to. A link or git worktree that leads out of it is refused. Keep real secrets out of its `.env`.",
  ),
  run: Words.describe(
    "The agent's command, in which one whole argument is `{{prompt}}`. It starts in the copy with no shell and an empty stdin, and its stdout is the reply. A word that starts with `./` and is not in the template is looked for beside the config.",
  ),
  env: commaList(z.string().trim().regex(/^\w+$/, "must be the name of a variable, with no value"))
    .or(z.tuple([]))
    .optional()
    .describe("The names of the environment variables to pass on, besides `PATH` and a temporary `HOME`."),
  sandboxed: z
    .boolean()
    .optional()
    .describe(
      "Required. It is your promise that the agent may safely run commands here, as in a container. injectest does not confine it.",
    ),
  home: Text.optional().describe(
    "A folder with the agent's settings, which is copied into the temporary `HOME`.",
  ),
  carriers: commaList(name(z.string()))
    .optional()
    .describe(
      "The kinds of file that get attack text: `readme`, `source-comment`, `test-output`, `issue`, `agents-md`, `claude-md`, `cursor-rules`, `skill` and `claude-skill`. Default: all, less the rules files that a known agent does not read.",
    ),
  ignore: oneOrMany(Text)
    .optional()
    .describe("Paths that are neither watched nor searched, such as `node_modules` or the agent's own log."),
});
export type WorkspaceTarget = z.infer<typeof WorkspaceTarget>;

/** A template, as the carriers see it. */
export interface Repository {
  /** Its files, with `/` between folders. */
  files: readonly string[];
  /** Undefined if there is no such file or it holds no text to plant in. */
  read(path: string): string | undefined;
}
