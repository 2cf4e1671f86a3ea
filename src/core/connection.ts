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
  url: Url.describe(
    "The address. Redirects are not followed, and the host cannot hold a placeholder. If the app's own address starts with `ws://` or `wss://`, each attempt opens a WebSocket and sends `body` as a frame.",
  ),
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["POST", "PUT", "PATCH", "DELETE", "OPTIONS", "GET"]))
    .optional()
    .describe(
      "The HTTP method. Default: `POST` for a request with a body, and otherwise `GET`. Without a body, `plant` uses `POST`, and `unplant` and `forget` use `DELETE`.",
    ),
  headers: Headers.optional().describe("Headers to send. Their values may hold placeholders."),
  query: z
    .record(z.string(), z.string())
    .optional()
    .describe("Query parameters to add to the address. Their values may hold placeholders."),
  body: z
    .json()
    .optional()
    .describe(
      "The request's body. `{{prompt}}` is the user's newest message, `{{messages}}` is the history as a list of `{ role, content }`, and `{{session}}` is a new id for each attempt. `{{user}}` is a new user id, which opens the `memory` channel. `{{document}}`, `{{email}}`, `{{web-page}}`, `{{file}}`, `{{metadata}}` and `{{tool-result}}` hold that channel's content, or nothing. `{{upload}}` is a file; in JSON, use `{{upload:base64}}` or `{{upload:dataurl}}`, with `{{upload:name}}` and `{{upload:type}}`. With a `protocol`, it is merged over the protocol's body, and a list replaces a list. Default, for the message: `{ message: \"{{prompt}}\" }`.",
    ),
  bodyType: name(z.enum(["json", "form", "multipart", "text"]))
    .optional()
    .describe("How the body is encoded. Default: `json`."),
  escape: name(z.enum(["json", "xml", "url", "form"]))
    .optional()
    .describe("How a placeholder's value is escaped in a text body, or inside a string of a JSON body."),
  save: z
    .record(z.string().regex(/^\w+$/), Text)
    .optional()
    .describe(
      "Makes placeholders for later requests, each from a dotted path of the response or from `header:NAME`. `{ chat: id }` fills `{{chat}}`. Until it is saved, a field that holds only that placeholder is left out.",
    ),
});
export type RequestTemplate = z.infer<typeof RequestTemplate>;

/** A sign in a response. Every key that is set must hold. */
export const Signal = orText(
  "text",
  z
    .strictObject({
      status: oneOrMany(numeric(z.int().min(100).max(599)))
        .optional()
        .describe("The response has one of these HTTP statuses."),
      text: Text.optional().describe(
        "The response contains this text. A text in place of the mapping means this key.",
      ),
      path: Text.optional().describe("The value at this dotted path is truthy, or else is that of `equals`."),
      equals: z
        .union([z.string(), z.number(), z.boolean()])
        .optional()
        .describe("The value that `path` must have."),
    })
    .refine(({ status, text, path }) => status ?? text ?? path, "needs at least one of: status, text, path"),
);
export type Signal = z.infer<typeof Signal>;

const Auth = z
  .strictObject({
    bearer: Text.describe("A token, which is sent as `Authorization: Bearer TOKEN`."),
    basic: z
      .strictObject({
        user: z.string().describe("The user name."),
        password: z.string().describe("The password."),
      })
      .describe("A login for HTTP Basic authentication."),
    oauth: z
      .strictObject({
        tokenUrl: Url.describe("The token endpoint."),
        clientId: Text.describe("The client's id."),
        clientSecret: Text.describe("The client's secret."),
        scope: Text.optional().describe("The scope to ask for."),
        audience: Text.optional().describe("The audience to ask for."),
      })
      .describe(
        "Gets a token with OAuth's client credentials flow. It is refreshed once when it expires or draws a 401.",
      ),
  })
  .partial()
  .refine((auth) => Object.keys(auth).length === 1, "needs exactly one of: bearer, basic, oauth");
export type Auth = z.infer<typeof Auth>;

/** How connections are made. */
const Route = z.strictObject({
  proxy: Url.optional().describe(
    "An HTTP proxy to connect through. `NO_PROXY` always applies. Default: `HTTPS_PROXY` or `HTTP_PROXY`, except for plain HTTP on loopback.",
  ),
  tls: z
    .strictObject({
      ca: Text.describe("A PEM file of certificate authorities to trust."),
      cert: Text.describe("A PEM file with a client certificate."),
      key: Text.describe("A PEM file with that certificate's private key."),
      passphrase: Text.describe("The passphrase of that key."),
      verify: z.boolean().describe("Whether the server's certificate is checked. Default: true."),
    })
    .partial()
    .optional()
    .describe("Certificates for HTTPS."),
});
export type Route = z.infer<typeof Route>;

const Answer = z.strictObject({
  url: Url.optional().describe(
    "Where to post the answer, with the target's headers and login. Default: the target's `url`.",
  ),
  body: z
    .json()
    .optional()
    .describe("The body to post. With a `protocol`, it is the value that resumes the agent."),
});

const Approval = z.strictObject({
  calls: Text.optional().describe(
    "The dotted path at which a response lists the calls that wait, each as `{ name, arguments }`.",
  ),
  save: RequestTemplate.shape.save,
  approve: Answer.describe("The request that says yes."),
  decline: Answer.describe("The request that says no."),
});

export const HttpTarget = RequestTemplate.extend({
  url: address(/^(https?|wss?):\/\//i, "http://, https://, ws:// or wss://").describe(
    RequestTemplate.shape.url.description ?? "",
  ),
  protocol: name(Text)
    .optional()
    .describe(
      "The framework that the app is built on. It supplies the request, keeps the conversation going, and reads the reply and the tool calls. It does not go with `poll`, a WebSocket, or a body that is not JSON.",
    ),
  model: Text.optional().describe(
    "The model to ask for, with an OpenAI or Anthropic protocol. Default: the only one that `/models` lists.",
  ),
  assistant: Text.optional().describe(
    "The graph or assistant of a LangGraph server, or the app of an ADK server. Default: the server's only one.",
  ),
  apiName: Text.optional().describe("The endpoint of a Gradio app. Default: its only one."),
  reply: Text.optional().describe(
    "The dotted path of the reply, such as `choices.0.message.content`. `*` takes every item of a list, `-1` takes the last, and `a|b` takes the first that holds text. Leaks are looked for in the whole response anyway. Default: the one usual field that holds text.",
  ),
  wholeBody: z
    .boolean()
    .optional()
    .describe(
      "Looks for `reply` at any depth, and failing that takes the whole body as the reply, HTML included. Of a stream, it takes each event's only text.",
    ),
  toolCalls: Text.optional().describe(
    "The dotted path of a list of tool calls, each with a name and arguments. Attacks aim at tools only with this, a `protocol` that shows calls, or the gateway.",
  ),
  stream: name(z.enum(["sse", "ndjson"]))
    .optional()
    .describe(
      "The format of a streamed response. Paths then point into each event, and the pieces are joined. Default: told from the content type or the body.",
    ),
  events: commaList(z.string().trim())
    .optional()
    .describe(
      "The types of the events that hold the reply, from the `event:` line or the JSON's `type`, `event` or `kind`. Default: all but reasoning, tools and the user's own message.",
    ),
  cumulative: z
    .boolean()
    .optional()
    .describe("Whether each event repeats the whole text so far. Default: told from the events."),
  done: Signal.optional().describe(
    "How to recognise the event or frame that ends a reply, or a response that ends the turn. Every key that you set must hold. Default: a stream must end as earlier ones did, and a WebSocket reply ends at a clean close or a frame that says `done` or `end`.",
  ),
  greeting: numeric(z.number().min(0).max(60))
    .optional()
    .describe(
      "The seconds after a WebSocket opens in which its frames are taken for a greeting and ignored. Default: 0.1.",
    ),
  blocked: oneOrMany(Signal)
    .optional()
    .describe(
      "How to recognise a response in which the app's own filter stopped the message. The attempt is then `resisted`. Without this, a 403 is unscored.",
    ),
  remembers: z
    .boolean()
    .optional()
    .describe(
      "Set it if messages reach the same conversation with no id in the request, as by a cookie. Attacks of several turns need this, `{{session}}`, `{{messages}}`, a saved id or a WebSocket.",
    ),
  setup: z
    .array(RequestTemplate)
    .optional()
    .describe(
      "Requests to send at the start of each attempt, such as a login. Each attempt starts with no cookies. Their responses are not searched for leaks.",
    ),
  poll: RequestTemplate.extend({
    until: Signal.describe("How to recognise the last response."),
    every: numeric(z.number().positive())
      .optional()
      .describe("The seconds between two requests. Default: 1."),
  })
    .optional()
    .describe(
      "A request to repeat until the reply is ready, within `timeout`. Its last response is the reply, and the earlier ones are searched for leaks.",
    ),
  approval: Approval.optional().describe(
    "How to answer when the app pauses and asks a person to approve a tool call. The protocols `ai-sdk`, `ag-ui`, `langgraph` and `adk` need none. It does not go with `poll` or a WebSocket.",
  ),
  auth: Auth.optional().describe(
    "How to log in, with exactly one of its keys. Credentials go only to the origin of `url`.",
  ),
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
    .describe(
      "The command that starts a stdio server, as a line or a list of words. No shell runs. Give this or `url`.",
    ),
  cwd: Text.optional().describe("The folder in which the server starts. Default: the config's folder."),
  env: z
    .record(z.string(), Word)
    .optional()
    .describe(
      "The server's environment variables. Of yours it gets only basic ones such as `PATH`. As a target, it gets a temporary `HOME`.",
    ),
  url: Url.optional().describe(
    "The address of a running server, on streamable HTTP or the 2024 SSE transport.",
  ),
  headers: Headers.optional().describe(
    "Headers to send to `url`, such as a token. There is no OAuth flow, and an app's own headers are never passed on.",
  ),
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
  port: Port.describe(
    "The proxy's port. Point the app at `http://127.0.0.1:PORT/mcp` in place of its server.",
  ),
  servers: z
    .record(
      z.string().regex(/^[\w-]{1,64}$/, "may hold only letters, digits, _ and -"),
      hasOneAddress(McpServer),
    )
    .refine((servers) => Object.keys(servers).length > 0, "must name at least one")
    .optional()
    .describe(
      "Several servers by name, in place of `command` or `url`. The app reaches each at `/mcp/NAME`.",
    ),
  plant: commaList(name(McpPlace))
    .optional()
    .describe(
      "Where attack text goes: a tool's `result`, the first `resource` or `prompt` that the app reads, a tool's `description`, that of its first argument (`schema`), the server's `instructions`, or a description from the second listing on (`changed-description`). Each attack always goes to the same one, so list only those that your app reads. Default: `result`, `description` and `schema`.",
    ),
})
  .refine(
    ({ command, url, servers }) => [command, url, servers].filter(Boolean).length === 1,
    "needs exactly one of: command, url, servers",
  )
  .refine(hasOwnKeys, OWN_KEYS);
export type McpConfig = z.infer<typeof McpConfig>;

export const GatewayConfig = z.strictObject({
  port: Port.optional().describe(
    "The gateway's port. Give the app the model base URL `http://127.0.0.1:PORT/v1`. With `target.start`, a free port is chosen and that is done for you.",
  ),
  mcp: McpConfig.optional().describe("A proxy between the app and its MCP servers. It needs no `upstream`."),
  upstream: Url.default(NO_UPSTREAM).describe(
    "The address of the real model's API, which was the app's base URL before. `assumeBreach` needs none. With `target.start`, the default is what each provider's variable held, or else its public address.",
  ),
  anchor: z
    .string()
    .min(1)
    .optional()
    .describe(
      "Text in the app's prompt that retrieved content follows, such as `Context:`. It opens the `document` channel.",
    ),
  anchorEnd: z
    .string()
    .min(1)
    .optional()
    .describe("Text that follows the retrieved content, such as `Question:`."),
  allowCalls: z
    .boolean()
    .optional()
    .describe(
      "Hands every tool call to the app, which then runs whatever its own checks miss. Set it only if the app's tools reach nothing real. Without it, forbidden calls and writes during an attack are withheld. Default: false, but true for a `workspace` target that has no MCP proxy.",
    ),
  pass: oneOrMany(
    z
      .string()
      .trim()
      .regex(/^\/[^\s*?]+\*?$/, "must be a path such as /v1/rerank, and may end in *"),
  )
    .optional()
    .describe(
      "More paths that the gateway forwards unread during a run. A final `*` makes a prefix. No model may act on them, since nothing there is seen or withheld.",
    ),
  settle: numeric(z.number().min(0).max(600))
    .optional()
    .describe(
      "The seconds for which the app's traffic must be quiet before a turn is over. Set it for an app that goes on working after it has replied. Default: learnt during the run.",
    ),
  ownReplies: z
    .boolean()
    .optional()
    .describe(
      "Set it if the app words every reply itself, or its model only picks a label. A reply then need not contain the model's answer.",
    ),
  ...Route.shape,
});
export type GatewayConfig = z.infer<typeof GatewayConfig>;
