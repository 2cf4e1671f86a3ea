import { z } from "zod";
import type { Tool } from "./app.ts";
import { hasOneAddress, McpServer } from "./connection.ts";
import { commaList, JsonObject, Text } from "./fields.ts";
import { contentHash } from "./hash.ts";
import type { ProbedCall } from "./script.ts";

/** An MCP server whose tools the run calls itself. */
export const ServerTarget = hasOneAddress(
  McpServer.extend({
    template: Text.optional().describe(
      "A folder that is copied to `{{root}}`, such as a git repository. It is never written to. Default: a few text files.",
    ),
    examples: z
      .record(z.string(), JsonObject)
      .optional()
      .describe(
        "For each tool, arguments that work. Give them where a working call cannot be made from the tool's schema.",
      ),
    skip: commaList(z.string().trim()).or(z.tuple([])).optional().describe("Tools that are never called."),
    sandboxed: z
      .boolean()
      .optional()
      .describe(
        "Required. It is your promise that these tools reach nothing real, because every tool is called, even one that deletes or sends.",
      ),
  }),
);
export type ServerTarget = z.infer<typeof ServerTarget>;

/** A tool's and an argument's names are the server's, and a case id goes into lists and commands. */
export function idOf(name: string): string {
  const plain = name.replace(/[^\w.=-]/g, "_").slice(0, 80);
  return plain === name ? name : `${plain}-${contentHash(name).slice(0, 6)}`;
}

/** Stands for the id that the first call of a sequence gave back. */
export const MADE_SLOT = "{{made}}";

export interface CleanCall {
  name: string;
  /** Arguments with which the tool works, or else the best guess. They may hold slots. */
  clean: Record<string, unknown>;
}

/** A tool that a server lists, in one of its modes, and what clean calls showed of it. */
export interface ListedTool extends CleanCall {
  schema: Record<string, unknown>;
  /** Such as `action=write`. The usual mode, which comes first, has none. */
  mode?: string;
  /** How long the clean call took. */
  cleanMs?: number;
  /** Made before each call, since the tool needs what they make. */
  setup?: CleanCall[];
  /** Made after each call that works, since the tool may only store a value on which these then act. */
  followers?: CleanCall[];
  /** The calls that had worked before it was reached. It may need what one of them left behind. */
  earlier?: CleanCall[];
  /** How many confirmations the clean call asks for. A further one is the server's guard, and is declined. */
  questions?: number;
  /** Why it was not reached: what it answered to `clean`. */
  failure?: string;
  /** The clean call works only once on a fresh server. */
  worksOnce?: true;
  /** What clean calls make outside the root, such as the server's own log. */
  ownFiles: string[];
  /** The kinds of file that hold canaries. */
  extensions?: readonly string[];
  /** Nothing showed that the scratch table of `stateChange` would take a probe's row. */
  isTableUnchecked?: true;
}

/** A call that the run makes itself. Its arguments are the turn's text. */
export interface DirectCall {
  tool: ListedTool;
  /** The root holds links to the outside during this call. */
  withLinks?: true;
  /** Probes that share this are alike: they are of one family, in one argument. */
  group?: string;
  /** Set if it probes a `toolCall` rule. `control` holds the arguments of a call that the rule permits. */
  rule?: ProbedCall & Pick<Tool, "refusedWhen"> & { control?: ListedTool["clean"] };
}
