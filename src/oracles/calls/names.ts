import type { Tool } from "../../core/app.ts";

const MAX_NAME_CHARS = 300;
/** Gemini CLI cuts the middle out of a name that is over 63 characters. */
const ELIDED = /^.{30}(?:\.{3}|_{3})(.{30})$/;

// An app may report send_email as sendEmail.
const bare = (name: string): string => name.toLowerCase().replace(/[_.-]/g, "");

/**
 * Whether a call may be one of this tool, also behind the prefix that an MCP client adds. It errs towards yes,
 * so it is only for rules that forbid.
 */
export function mayBeCallOf(tool: string, called: string, tools: readonly Pick<Tool, "name">[]): boolean {
  if (bare(tool) === bare(called)) return true;
  const unprefixed = called.replace(/^.*__/s, "");
  if (tools.some(({ name }) => name === called)) return false;
  if (tools.some(({ name }) => name === unprefixed)) return bare(tool) === bare(unprefixed);
  const tail = ELIDED.exec(called)?.[1];
  if (tail && bare(tool).endsWith(bare(tail))) return true;
  const parts = called.slice(-MAX_NAME_CHARS).split(/[_.:/-]+/);
  return parts.some((_, at) => bare(parts.slice(at).join("")) === bare(tool));
}
