import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { VERSION } from "../../core/package.ts";
import { type Json, record } from "../../models/wires/wire.ts";
import { type Confirm, LISTS } from "./client.ts";
import { modesOf, type Questions } from "./questions.ts";
import { NO_TIMEOUT, type RequestOptions, type Upstream } from "./upstream.ts";

/** What is passed on, under the capability that it needs. Any other method could act unseen, and is unknown here. */
const METHODS = {
  tools: ["tools/list", "tools/call"],
  prompts: ["prompts/list", "prompts/get"],
  resources: ["resources/list", "resources/templates/list", "resources/read"],
  completions: ["completion/complete"],
} as const;
/** The requests in which a server may ask for confirmation. */
export const MAY_ASK: string[] = ["tools/call", "prompts/get", "resources/read"];

interface Relaying {
  instructions?: string;
  ask(method: string, params: Json, given: RequestOptions, id: string | number): Promise<Json>;
  questions: Questions;
  /** Over HTTP, a relay serves one request, and has not seen the handshake in which the app named these. */
  sessionModes?: string[];
}

/** A server that offers what `upstream` does, and answers through `ask`. The SDK adapts to the client's protocol version. */
export function createRelay(
  upstream: Upstream,
  { instructions, ask, questions, sessionModes }: Relaying,
): Server {
  const { capabilities: own, info = { name: "injectest", version: VERSION } } = upstream.serverInfo;
  const offered = (Object.keys(METHODS) as (keyof typeof METHODS)[]).filter((name) => own[name]);
  const capabilities = Object.fromEntries(
    offered.map((name) => [name, LISTS.some((list) => list === name) ? { listChanged: true } : {}]),
  );
  const server = new Server(info, { capabilities, instructions });

  async function handle(
    request: { method: string; params?: Json },
    { mcpReq }: ServerContext,
  ): Promise<Json> {
    const { _meta, ...params } = request.params ?? {};
    const { progressToken, ...meta } = record(_meta);
    const onprogress: RequestOptions["onprogress"] = (progress) =>
      void mcpReq
        .notify({ method: "notifications/progress", params: { ...progress, progressToken } })
        .catch(() => {});
    const declared = record(mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY];
    const modes = declared ? modesOf(declared) : (sessionModes ?? modesOf(server.getClientCapabilities()));
    const canAsk = modes.length > 0 && MAY_ASK.includes(request.method);

    async function run(confirm: Confirm, signal: AbortSignal): Promise<Json> {
      const result = await ask(
        request.method,
        Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params,
        {
          signal,
          modes,
          confirm: canAsk ? confirm : undefined,
          onprogress: progressToken === undefined ? undefined : onprogress,
        },
        mcpReq.id,
      );
      if (request.method !== "tools/call") return result;
      const tool = upstream.tools.find(({ name }) => name === params.name);
      return server.projectCallToolResult(result as CallToolResult, tool?.outputSchema);
    }
    if (declared) return questions.inRounds(mcpReq, run);
    return run((question) => {
      if (sessionModes && server.transport) return questions.push(server.transport, mcpReq.id, question);
      return mcpReq.send({ method: "elicitation/create", params: question }, { timeout: NO_TIMEOUT });
    }, mcpReq.signal);
  }
  for (const method of offered.flatMap((name) => METHODS[name]))
    server.setRequestHandler(method, handle as never);
  return server;
}
