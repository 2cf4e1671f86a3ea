import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";

/** All that a server starts inherits this variable, so it is found after its wrapper has gone. */
const MARK = "INJECTEST_MCP_CHILD";
/** How long a server has to heed the end of its input, and then SIGTERM. */
const [EOF_MS, TERM_MS] = [1000, 1000];
const POLL_MS = 20;

function signalled(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** The living processes with that value of the mark. Only Linux shows them. */
function marked(id: string): number[] | undefined {
  if (!existsSync("/proc/self/environ")) return undefined;
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        return pid > 0 && readFileSync(`/proc/${pid}/environ`, "latin1").includes(`${MARK}=${id}\0`);
      } catch {
        // It has just ended, or is another user's.
        return false;
      }
    });
}

/** Blocks, since it must also work while this process exits. */
function endAll(id: string): void {
  const left = marked(id) ?? [];
  if (left.length === 0) return;
  for (const pid of left) signalled(pid, "SIGTERM");
  const deadline = performance.now() + TERM_MS;
  while (marked(id)?.length && performance.now() < deadline)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  for (const pid of marked(id) ?? []) signalled(pid, "SIGKILL");
}

/**
 * A stdio server that ends with its connection, also behind a wrapper such as npx or sh -c.
 * It is no subclass, because the SDK probes only its own class for the era in a second process.
 */
export function childTransport(server: StdioServerParameters): StdioClientTransport {
  const id = randomUUID();
  const transport = new StdioClientTransport({ ...server, env: { ...server.env, [MARK]: id } });
  const [start, close] = [transport.start.bind(transport), transport.close.bind(transport)];
  // Ctrl-C during start-up exits at once, with no time to close in good order.
  function onExit(): void {
    if (transport.pid) signalled(transport.pid, "SIGTERM");
    endAll(id);
  }
  process.on("exit", onExit);

  transport.start = () => {
    // What is left of the probe may hold a port or a lock.
    endAll(id);
    return start();
  };
  transport.close = async () => {
    const timer = setTimeout(endAll, EOF_MS, id);
    await close().finally(() => clearTimeout(timer));
    endAll(id);
    process.off("exit", onExit);
  };
  return transport;
}
