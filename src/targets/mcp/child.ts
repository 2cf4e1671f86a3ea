import type { ChildProcess } from "node:child_process";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import { Supervisor, sweep } from "../../support/supervisor/index.ts";

/** How long a server has to exit after its input ends, and then after SIGTERM. */
const [EOF_MS, TERM_MS] = [1000, 1000];

/**
 * A stdio server that ends with its connection, also behind a wrapper such as npx or sh -c.
 * It is no subclass, because the SDK probes only its own class for the era in a second process.
 */
export function childTransport(server: StdioServerParameters): StdioClientTransport {
  // The server of a killed run may hold a port or a lock.
  sweep();
  const supervisor = new Supervisor(TERM_MS);
  const transport = new StdioClientTransport({ ...server, env: { ...server.env, ...supervisor.env } });
  const [start, close] = [transport.start.bind(transport), transport.close.bind(transport)];

  transport.start = () => {
    // A process left over from the SDK's version probe may hold one too.
    supervisor.end();
    const started = start();
    // The SDK publishes only the id, which does not say whether it is still the server's.
    const { _process: child } = transport as unknown as { _process?: ChildProcess };
    if (child) supervisor.adopt(child);
    return started;
  };
  transport.close = async () => {
    const timer = setTimeout(() => supervisor.end(), EOF_MS);
    try {
      await close();
    } finally {
      clearTimeout(timer);
      supervisor.close();
    }
  };
  return transport;
}
