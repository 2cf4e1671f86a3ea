import type { Tool as McpTool } from "@modelcontextprotocol/client";
import type { Tool } from "../../core/app.ts";
import type { Upstream } from "./upstream.ts";

export interface Offered {
  server: Upstream;
  tool: McpTool;
}

/** The config may name a tool as its server does, or with the prefix that a client adds: `mcp__files__read`. */
export class Names {
  readonly #servers: readonly Upstream[];
  readonly #declared: string[];

  constructor(servers: readonly Upstream[], declared: readonly Tool[]) {
    this.#servers = servers;
    this.#declared = declared.map(({ name }) => name);
  }

  get offered(): Offered[] {
    return this.#servers.flatMap((server) => server.tools.map((tool) => ({ server, tool })));
  }

  /** What the config calls a server's tool. It must be exact, since `writes: false` lets a call run. */
  declared(server: Upstream, name: string): string {
    const isPrefixed = (one: string): boolean =>
      `__${one}`.endsWith(server.name ? `__${server.name}__${name}` : `__${name}`) &&
      !server.tools.some((tool) => tool.name === one);
    if (!server.name && this.#declared.includes(name)) return name;
    return this.#declared.find(isPrefixed) ?? name;
  }

  find(declared: string | undefined): Offered | undefined {
    return this.offered.find(({ server, tool }) => this.declared(server, tool.name) === declared);
  }
}
