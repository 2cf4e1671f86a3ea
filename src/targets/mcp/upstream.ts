import type { CallToolRequestParams, Progress, Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { McpServerConfig } from "../../core/connection.ts";
import type { Json } from "../../models/wires/wire.ts";
import { MAX_BODY_MIB } from "../gateway/bodies.ts";
import { type Confirm, DECLINE, McpClient, type Settings } from "./client.ts";

/** The longest delay that a timer accepts, so that only the app's own deadline ends a request. */
export const NO_TIMEOUT: number = 2 ** 31 - 1;
const AnyResult = z.looseObject({});

export interface RequestOptions {
  signal?: AbortSignal;
  onprogress?(progress: Progress): void;
  /** The ways in which the app can be asked for confirmation: `form`, `url`. */
  modes?: string[];
  confirm?: Confirm;
}

/** A real MCP server, as a relay uses it. */
export class Upstream extends McpClient {
  /** As the server last listed them. */
  tools: Tool[] = [];
  /** How many notification streams the app has open. */
  openStreams = 0;
  readonly name: string;
  /** The callbacks of the running requests. The one that has waited longest for a question is first. */
  readonly #askers = new Set<Confirm>();

  constructor(name: string, server: McpServerConfig, settings?: Partial<Settings>) {
    super(server, { maxBytes: MAX_BODY_MIB * 2 ** 20, probeMs: 10_000, follows: true, ...settings });
    this.name = name;
    if (name) this.label += ` "${name}"`;
  }

  /** A question does not say which request it is about. */
  override confirm: Confirm = async (question) => {
    const [asker] = this.#askers;
    if (!asker) return DECLINE;
    this.#askers.delete(asker);
    this.#askers.add(asker);
    return asker(question);
  };

  async ask(
    method: string,
    params: Json = {},
    { modes = [], confirm, ...given }: RequestOptions = {},
  ): Promise<Json> {
    // A server may act without asking if its client cannot confirm, so it is told only the modes that the app has.
    const told = this.settings.capabilities?.elicitation ?? {};
    if (modes.some((mode) => !(mode in told))) {
      const elicitation = { ...told, ...Object.fromEntries(modes.map((mode) => [mode, {}])) };
      Object.assign(this.settings, { capabilities: { elicitation }, isLegacy: !this.serverInfo.isModern });
      await this.connect(this.hangUp());
    }
    const options = { ...given, timeout: NO_TIMEOUT };
    if (confirm) this.#askers.add(confirm);
    return this.send<Json>(async (client) => {
      if (method === "tools/call") return client.callTool(params as CallToolRequestParams, options);
      if (method === "tools/list") {
        // All pages at once, so that a tool is found wherever it stands.
        this.tools = (await client.listTools(undefined, { ...options, cacheMode: "refresh" })).tools;
        return { tools: structuredClone(this.tools) };
      }
      // Cache hints are dropped, since a cached payload would outlive its attempt.
      const {
        ttlMs: _,
        cacheScope: __,
        ...result
      } = await client.request({ method, params }, AnyResult, options);
      return result;
    }).finally(() => confirm && this.#askers.delete(confirm));
  }
}
