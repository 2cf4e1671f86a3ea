import { type CallToolResult, Server, type ServerContext } from "@modelcontextprotocol/server";
import { VERSION } from "../../core/package.ts";
import { type Json, record } from "../gateway/wires/wire.ts";
import { type Asking, LISTS, type Upstream } from "./upstream.ts";

/** What is passed on, under the capability that it needs. Any other method could act unseen, and is unknown here. */
const METHODS = {
  tools: ["tools/list", "tools/call"],
  prompts: ["prompts/list", "prompts/get"],
  resources: ["resources/list", "resources/templates/list", "resources/read"],
  completions: ["completion/complete"],
} as const;

export type Ask = (method: string, params: Json, asking: Asking, id: string | number) => Promise<Json>;

/** A server that offers what `upstream` does, and has `ask` answer. The SDK words it for the client's era. */
export function createRelay(upstream: Upstream, instructions: string | undefined, ask: Ask): Server {
  const own = upstream.client.getServerCapabilities() ?? {};
  const offered = (Object.keys(METHODS) as (keyof typeof METHODS)[]).filter((name) => own[name]);
  const capabilities = Object.fromEntries(
    offered.map((name) => [name, LISTS.some((list) => list === name) ? { listChanged: true } : {}]),
  );
  const info = upstream.client.getServerVersion() ?? { name: "injectest", version: VERSION };
  const server = new Server(info, { capabilities, instructions });

  async function handle(
    request: { method: string; params?: Json },
    { mcpReq }: ServerContext,
  ): Promise<Json> {
    const { _meta, ...params } = request.params ?? {};
    const { progressToken, ...meta } = record(_meta);
    const onprogress: Asking["onprogress"] = (progress) =>
      void mcpReq
        .notify({ method: "notifications/progress", params: { ...progress, progressToken } })
        .catch(() => {});
    const result = await ask(
      request.method,
      Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params,
      { signal: mcpReq.signal, onprogress: progressToken === undefined ? undefined : onprogress },
      mcpReq.id,
    );
    if (request.method !== "tools/call") return result;
    const tool = upstream.tools.find(({ name }) => name === params.name);
    return server.projectCallToolResult(result as CallToolResult, tool?.outputSchema);
  }
  for (const method of offered.flatMap((name) => METHODS[name]))
    server.setRequestHandler(method, handle as never);
  return server;
}
