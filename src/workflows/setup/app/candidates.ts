import { valueAt } from "../../../core/json.ts";
import { record } from "../../../models/wires/wire.ts";
import { literal } from "../../../support/environment.ts";
import type { Received } from "../../../targets/http/received.ts";
import { protocolAt, urlFor } from "../recognise.ts";
import { chatOperations, looksLikeChat, mayChange, type Operation } from "./openapi.ts";
import { allIn } from "./project.ts";
import type { Endpoint, Written } from "./rig.ts";

export const ORIGIN = "http://127.0.0.1:{{port}}";
/** @limit `init` tries at most {} routes from an app's OpenAPI description, and as many from its source. */
const MAX_ROUTES = 12;
const USUAL_ROUTES = [
  "/api/chat",
  "/chat",
  "/v1/chat/completions",
  "/v1/responses",
  "/v1/messages",
  "/ask",
  "/api/ask",
  "/query",
  "/agent",
  "/api/agent",
  "/invoke",
  "/webhooks/rest/webhook",
  "/",
];
const MESSAGE_KEYS = [
  "message",
  "prompt",
  "question",
  "query",
  "input",
  "text",
  "content",
  "msg",
  "user_input",
  "userMessage",
];
export const SESSION_KEYS: string[] = [
  "session",
  "session_id",
  "sessionId",
  "conversation_id",
  "conversationId",
  "thread_id",
  "threadId",
  "chat_id",
  "chatId",
  "user_id",
  "userId",
];
const QUOTED_PATH = /["'`](\/[\w/-]{2,60})["'`]/g;
/** Next.js and SvelteKit name a route by its file. */
const ROUTE_FILE = /^[\w/-]*\/(?:app|pages|routes)(\/api\/[\w/-]+?)(?:\/route|\/\+server|\/index)?\.[jt]s$/gm;

/** Chat pages, each known by a word in its HTML. */
const PAGES: Record<string, Written> = {
  streamlit: {
    input: "[data-testid=stChatInputTextArea]",
    reply: '[aria-label="Chat message from assistant"], [aria-label="Chat message from ai"]',
  },
  chainlit: { input: "#chat-input", reply: ".ai-message" },
  gradio: { input: "textarea", reply: "[data-testid=bot]" },
};

export type Candidate = Endpoint & {
  /** Nothing describes its body, so the field for the session must be found by trial. */
  isBlind?: true;
  approveKey?: string;
  /** What was chosen among several. */
  guess?: string;
};

/** Fetches a path of the app, and gives nothing unless the status is 2xx. */
export type Get = (path: string, body?: object) => Promise<Received | undefined>;

/** The requests that a route with no description may take. */
export function usualRequests(url: string): Candidate[] {
  const protocol = protocolAt(url);
  const sessions = Object.fromEntries(SESSION_KEYS.map((key) => [key, "{{session}}"]));
  const [first = {}, ...others] = MESSAGE_KEYS.map((key) => ({ [key]: "{{prompt}}" }));
  const blind = (body: object, bodyType?: string): Candidate => ({
    http: { url, bodyType, body },
    isBlind: true,
  });
  return [
    ...(protocol ? [{ http: { url: urlFor(url, protocol), protocol } }] : []),
    blind(first),
    ...["ai-sdk", "ag-ui"].map((protocol) => ({ http: { url, protocol } })),
    { http: { url, body: { messages: "{{messages}}" } } },
    ...others.map((body) => blind(body)),
    ...[first, ...others].flatMap((body) => [blind({ ...body, ...sessions }), blind(body, "form")]),
  ];
}

/** The servers of frameworks, each known by a route that only lists what it has. */
async function knownServers(get: Get, paths: string[]): Promise<Candidate[]> {
  const oneOf = (protocol: string, key: string, names: unknown[]): Candidate[] =>
    names.slice(0, MAX_ROUTES).map((name) => ({
      http: { url: ORIGIN, protocol, [key]: names.length > 1 ? literal(name) : undefined },
      guess: names.length > 1 ? `${key} is the first that answered, of: ${names.join(", ")}` : undefined,
    }));
  const listAt = async (path: string, body?: object): Promise<unknown[]> =>
    [(await get(path, body))?.body].filter(Array.isArray).flat();
  const endpoints = Object.keys(record(valueAt((await get("/gradio_api/info"))?.body, ["named_endpoints"])));
  const chats = endpoints.filter(
    (name) =>
      !mayChange(name) && (endpoints.length === 1 || /chat|bot|ask|answer|respond|predict|submit/.test(name)),
  );
  const isLangGraph = paths.includes("/assistants/search") || valueAt((await get("/ok"))?.body, ["ok"]);
  const graphs = isLangGraph ? await listAt("/assistants/search", { limit: 100 }) : [];
  const hasCard = valueAt((await get("/.well-known/agent-card.json"))?.body, ["name"]);
  return [
    ...chats.slice(0, MAX_ROUTES).map((name) => ({
      http: {
        url: ORIGIN,
        protocol: "gradio",
        apiName: endpoints.length > 1 ? literal(name.slice(1)) : undefined,
      },
    })),
    ...oneOf("adk", "assistant", await listAt("/list-apps")),
    ...oneOf("langgraph", "assistant", [...new Set(graphs.map((one) => record(one).graph_id))]),
    ...(hasCard ? [{ http: { url: ORIGIN, protocol: "a2a" } }] : []),
  ];
}

const idIn = (item: unknown, name: string): string | undefined =>
  [name, "id", "name"].find((key) => /^(string|number)$/.test(typeof record(item)[key]));

/** The requests for an operation. A session in its path is ours or one that the app makes, and any other id is the first that the app lists. */
async function described(
  { path, request, approveKey }: Operation,
  get: Get,
  paths: string[],
): Promise<Candidate[]> {
  let [filled, guess, maker] = [path, "", ""];
  for (const [slot, name = ""] of path.matchAll(/\{(.*?)\}/g)) {
    const parent = filled.slice(0, filled.indexOf(slot) - 1);
    if (/session|thread|conversation|chat/i.test(`${parent.split("/").at(-1)} ${name}`)) {
      filled = filled.replace(slot, "{{session}}");
      maker = paths.find((one) => one.replace(/\/$/, "") === parent) ?? "";
      continue;
    }
    const listed = (await get(parent))?.body;
    const items = [listed, ...Object.values(record(listed))].find(Array.isArray) ?? [];
    const ids = items.map((item) =>
      String(typeof item === "string" ? item : record(item)[idIn(item, name) ?? ""]),
    );
    if (ids.length === 0 && !/user/i.test(name)) return [];
    filled = filled.replace(slot, encodeURIComponent(ids[0] ?? "injectest"));
    if (ids.length > 1) guess = `${name} is the first of: ${ids.join(", ")}`;
  }
  const url = ORIGIN + filled;
  if (!request) return usualRequests(url);
  const own = { http: { url, ...request }, approveKey, guess };
  const protocols = [
    protocolAt(url),
    ...(JSON.stringify(request).includes("{{messages}}") ? ["ai-sdk", "ag-ui"] : []),
  ];
  const made = ["id", ...SESSION_KEYS.filter((key) => /id$/i.test(key))].map((key) => ({
    ...own,
    http: {
      setup: [{ url: ORIGIN + maker, body: {}, save: { chat: key } }],
      ...request,
      url: url.replace("{{session}}", "{{chat}}"),
    },
  }));
  return [
    own,
    ...protocols.flatMap((protocol) => (protocol ? { http: { url: urlFor(url, protocol), protocol } } : [])),
    ...(maker ? made : []),
  ];
}

/** The ways in which the app may take a message, the likeliest first. Each group is for one route. */
export async function* candidatesOf(get: Get, project: string): AsyncGenerator<Candidate[]> {
  const spec = (await get("/openapi.json"))?.body;
  const paths = Object.keys(record(record(spec).paths));
  const servers = await knownServers(get, paths);
  yield* servers.map((server) => [server]);
  const html = (await get("/"))?.text ?? "";
  const page = Object.keys(PAGES).find((name) => /<html/i.test(html) && html.toLowerCase().includes(name));
  if (page) yield [{ browser: { url: ORIGIN, ...PAGES[page] } }];
  // A framework's other routes are its own machinery.
  if (servers.length > 0) return;
  for (const operation of chatOperations(spec).slice(0, MAX_ROUTES))
    yield await described(operation, get, paths);
  const named = [...allIn(project, ROUTE_FILE), ...allIn(`${html}\n${project}`, QUOTED_PATH)].filter(
    looksLikeChat,
  );
  for (const path of new Set([...named.slice(0, MAX_ROUTES), ...USUAL_ROUTES]))
    if (!paths.includes(path)) yield usualRequests(ORIGIN + path);
}
