import { finished } from "node:stream/promises";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { UsageError } from "../../core/errors.ts";
import { createDetector } from "../../defenses/detector/index.ts";
import { detectorSettings } from "../detector-options.ts";
import type { Flags } from "../flags.ts";
import { createServer } from "../mcp/server.ts";

export default async function mcp(flags: Flags): Promise<number> {
  const typed = String(flags.prefix ?? "");
  if (!/^[\w-]{0,32}$/.test(typed))
    throw new UsageError("--prefix may hold up to 32 letters, digits, _ and -.");
  const prefix = typed.replace(/(?<=[^_-])$/, "_");
  const { enabled, ...options } = detectorSettings(flags);
  const detector = enabled ? await createDetector(options) : undefined;

  serveStdio(() => createServer(detector, prefix));
  await finished(process.stdin).catch(() => {});
  await detector?.close();
  return 0;
}
