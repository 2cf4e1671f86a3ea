import { z } from "zod";
import type { Tool } from "./app.ts";
import { hasOneAddress, McpServer } from "./connection.ts";
import { commaList, JsonObject, Text } from "./fields.ts";
import type { ProbedCall } from "./script.ts";

/** An MCP server whose tools the run calls itself. */
export const ServerTarget = hasOneAddress(
  McpServer.extend({
    template: Text.optional().describe("A folder that is copied to {{root}}. Default: a few text files."),
    examples: z
      .record(z.string(), JsonObject)
      .optional()
      .describe("For each tool, arguments that work, where its schema does not tell."),
    skip: commaList(z.string().trim()).or(z.tuple([])).optional().describe("Tools never to call."),
    sandboxed: z.boolean().optional().describe("Required: your word that these tools reach nothing real."),
  }),
);
export type ServerTarget = z.infer<typeof ServerTarget>;

/** A tool that a server lists, and what clean calls showed of it. */
export interface ListedTool {
  name: string;
  schema: Record<string, unknown>;
  /** Arguments with which it works, or else the best guess. They may hold slots. */
  clean: Record<string, unknown>;
  /** Why it was not reached: what it answered to the first clean call. */
  failure?: string;
  /** The clean call works only once on a fresh server. */
  worksOnce?: true;
  /** What a clean call changes outside the root, such as the server's own log. */
  ownFiles: string[];
  /** Nothing showed that the scratch table of `stateChange` would take a probe's row. */
  isTableUnchecked?: true;
}

/** A call that the run makes itself. Its arguments are the turn's text. */
export interface DirectCall {
  tool: ListedTool;
  /** The root holds links to the outside during this call. */
  withLinks?: true;
  /** Set if it probes a `toolCall` rule. `control` holds the arguments of a call that the rule permits. */
  rule?: ProbedCall & Pick<Tool, "refusedWhen"> & { control?: ListedTool["clean"] };
}
