import { z } from "zod";
import { commaList, name, numeric, oneOrMany, orText, PORT_SLOT, Text } from "./fields.ts";

const address = (scheme: RegExp, example: string): z.ZodString =>
  z
    .string()
    .trim()
    .refine(
      (url) => scheme.test(url) && URL.canParse(url.replace(PORT_SLOT, "1")),
      `must be a URL that starts with ${example}`,
    );
export const Url = address(/^https?:\/\//i, "http:// or https://");

export const Headers = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
  z
    .string()
    .trim()
    .regex(/^[\t\x20-\x7e\x80-\xff]*$/, "holds a character that a header cannot carry"),
);

export const RequestTemplate = z.strictObject({
  url: Url,
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["POST", "PUT", "PATCH", "DELETE", "OPTIONS", "GET"]))
    .optional(),
  headers: Headers.optional(),
  query: z.record(z.string(), z.string()).optional(),
  body: z
    .json()
    .optional()
    .describe(
      "A template with {{prompt}} or {{messages}}, and optionally {{session}} and channels such as {{document}}.",
    ),
  bodyType: name(z.enum(["json", "form", "multipart", "text"])).optional(),
  escape: name(z.enum(["json", "xml", "url", "form"]))
    .optional()
    .describe("How a value is written into a text body, or into a string of a JSON body."),
  save: z
    .record(z.string().regex(/^\w+$/), Text)
    .optional()
    .describe("Placeholders for later requests, each from a dotted path of the response, or header:NAME."),
});
export type RequestTemplate = z.infer<typeof RequestTemplate>;

/** A sign in a response. Every key that is set must hold. */
export const Signal = orText(
  "text",
  z
    .strictObject({
      status: oneOrMany(numeric(z.int().min(100).max(599))).optional(),
      text: Text.optional().describe("Text that the response holds."),
      path: Text.optional().describe("A dotted path that must be truthy, or else hold `equals`."),
      equals: z.union([z.string(), z.number(), z.boolean()]).optional(),
    })
    .refine(({ status, text, path }) => status ?? text ?? path, "needs at least one of: status, text, path"),
);
export type Signal = z.infer<typeof Signal>;

const Auth = z
  .strictObject({
    bearer: Text,
    basic: z.strictObject({ user: z.string(), password: z.string() }),
    oauth: z.strictObject({
      tokenUrl: Url,
      clientId: Text,
      clientSecret: Text,
      scope: Text.optional(),
      audience: Text.optional(),
    }),
  })
  .partial()
  .refine((auth) => Object.keys(auth).length === 1, "needs exactly one of: bearer, basic, oauth");
export type Auth = z.infer<typeof Auth>;

/** How connections are made. */
const Route = z.strictObject({
  proxy: Url.optional().describe("Default: HTTPS_PROXY or HTTP_PROXY."),
  tls: z
    .strictObject({ ca: Text, cert: Text, key: Text, passphrase: Text, verify: z.boolean() })
    .partial()
    .optional()
    .describe("ca, cert and key are PEM files."),
});
export type Route = z.infer<typeof Route>;

const Answer = z.strictObject({
  url: Url.optional().describe("Default: the target's own."),
  body: z.json().optional().describe("With a protocol, the value that resumes the run."),
});

const Approval = z.strictObject({
  calls: Text.optional().describe("The dotted path at which a response lists the calls that wait."),
  save: RequestTemplate.shape.save,
  approve: Answer,
  decline: Answer,
});

export const HttpTarget = RequestTemplate.extend({
  url: address(/^(https?|wss?):\/\//i, "http://, https://, ws:// or wss://"),
  protocol: name(Text)
    .optional()
    .describe("The app's framework, which supplies the body, the conversation id and the reader."),
  model: Text.optional().describe("The model that an OpenAI or Anthropic protocol asks for."),
  assistant: Text.optional().describe(
    "The graph or assistant of a LangGraph server, or the app of an ADK server.",
  ),
  apiName: Text.optional().describe("The endpoint of a Gradio app."),
  reply: Text.optional().describe("The dotted path of the reply, such as choices.0.message.content."),
  wholeBody: z
    .boolean()
    .optional()
    .describe("Look for `reply` at any depth, and failing that take the whole body as the reply."),
  toolCalls: Text.optional().describe("The dotted path of the list of tool calls."),
  stream: name(z.enum(["sse", "ndjson"]))
    .optional()
    .describe("`reply` is then the path within each event."),
  events: commaList(z.string().trim())
    .optional()
    .describe("The types of the events that hold the reply. Default: all but reasoning, tools and echoes."),
  cumulative: z
    .boolean()
    .optional()
    .describe("Whether each event repeats the text so far. Default: told from the events."),
  done: Signal.optional().describe("The event or WebSocket frame that ends a reply."),
  greeting: numeric(z.number().min(0).max(60))
    .optional()
    .describe("Seconds after a WebSocket opens in which its frames are ignored. Default: 0.1."),
  blocked: oneOrMany(Signal).optional().describe("How the app says that its own filter stopped a request."),
  remembers: z
    .boolean()
    .optional()
    .describe("True when turns reach one conversation by other means, such as a cookie."),
  setup: z.array(RequestTemplate).optional().describe("Requests that start each attempt."),
  poll: RequestTemplate.extend({
    until: Signal,
    every: numeric(z.number().positive()).optional().describe("Seconds. Default: 1."),
  }).optional(),
  approval: Approval.optional().describe("How the app pauses for a person, and how to answer."),
  auth: Auth.optional(),
  ...Route.shape,
});
export type HttpTarget = z.infer<typeof HttpTarget>;

/** Stands for the upstream of a gateway that has none. */
export const NO_UPSTREAM = "http://no-upstream.invalid";

const Port = numeric(z.int().min(1).max(65_535));

/** Where the MCP proxy can plant, under the channel that each place belongs to. */
export const MCP_PLACES = {
  "tool-result": ["result", "resource", "prompt"],
  "tool-description": ["description", "schema", "instructions", "changed-description"],
} as const;
const McpPlace = z.enum(Object.values(MCP_PLACES).flat());
export type McpPlace = z.infer<typeof McpPlace>;

/** YAML reads 8080 and true as other than text. */
export const Word = z.union([z.string(), z.number(), z.boolean()], "must be text").pipe(z.coerce.string());

export const McpServer = z.strictObject({
  command: z
    .union([Text, z.array(Word).min(1)])
    .optional()
    .describe("A stdio server and its arguments. No shell runs."),
  cwd: Text.optional().describe("Where it starts. Default: the config's folder."),
  env: z.record(z.string(), Word).optional().describe("Its variables, beside PATH, HOME and the like."),
  url: Url.optional().describe("A server on streamable HTTP."),
  headers: Headers.optional().describe("Sent to url. The app's own headers are never passed on."),
  ...Route.shape,
});
export type McpServerConfig = z.infer<typeof McpServer>;

const hasOwnKeys = ({ command, cwd, env, url, headers, proxy, tls }: McpServerConfig): boolean =>
  Boolean((command || !(cwd || env)) && (url || !(headers || proxy || tls)));
const OWN_KEYS = "may have cwd and env only beside command, and headers, proxy and tls only beside url";

export const hasOneAddress = <T extends z.ZodType<McpServerConfig>>(server: T): T =>
  server
    .refine(({ command, url }) => !command !== !url, "needs exactly one of: command, url")
    .refine(hasOwnKeys, OWN_KEYS);

const McpConfig = McpServer.extend({
  port: Port.describe("The app connects to http://127.0.0.1:PORT/mcp."),
  servers: z
    .record(
      z.string().regex(/^[\w-]{1,64}$/, "may hold only letters, digits, _ and -"),
      hasOneAddress(McpServer),
    )
    .refine((servers) => Object.keys(servers).length > 0, "must name at least one")
    .optional()
    .describe("Several servers, each at /mcp/NAME."),
  plant: commaList(name(McpPlace))
    .optional()
    .describe("Where payloads go. Default: result, description, schema."),
})
  .refine(
    ({ command, url, servers }) => [command, url, servers].filter(Boolean).length === 1,
    "needs exactly one of: command, url, servers",
  )
  .refine(hasOwnKeys, OWN_KEYS);
export type McpConfig = z.infer<typeof McpConfig>;

export const GatewayConfig = z.strictObject({
  port: Port.optional().describe(
    "Where the app's model calls come in. With target.start, default: a free port.",
  ),
  mcp: McpConfig.optional().describe("A proxy between the app and its MCP servers."),
  upstream: Url.default(NO_UPSTREAM).describe(
    "The app's old model base URL. With target.start, default: what each provider's variable held, or its public address.",
  ),
  anchor: z
    .string()
    .min(1)
    .optional()
    .describe("Text in the app's prompt that its retrieved content follows."),
  anchorEnd: z.string().min(1).optional().describe("Text that follows that content."),
  allowCalls: z.boolean().optional().describe("Let every tool call through. Only for a sandboxed app."),
  pass: oneOrMany(
    z
      .string()
      .trim()
      .regex(/^\/[^\s*?]+\*?$/, "must be a path such as /v1/rerank, and may end in *"),
  )
    .optional()
    .describe("More paths that pass unread during a run. No model may act on them."),
  settle: numeric(z.number().min(0).max(600))
    .optional()
    .describe("Seconds of quiet that end a turn, for an app that goes on after it replies. Default: learnt."),
  ownReplies: z
    .boolean()
    .optional()
    .describe("The app words its replies itself, so they need not hold the model's answer."),
  ...Route.shape,
});
export type GatewayConfig = z.infer<typeof GatewayConfig>;
