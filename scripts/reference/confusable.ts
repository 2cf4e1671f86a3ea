/** Config keys that share a name or nearly share a meaning. The generator fails if one no longer exists. */
export const CONFUSABLE: [title: string, meanings: Record<string, string>][] = [
  [
    "**`plant` means two things.**",
    {
      "target.plant": "is a request that adds a document to your app's store.",
      "gateway.mcp.plant": "is a list of the places in an MCP server's answers that get attack text.",
    },
  ],
  [
    "**Several keys set a wait,** each in seconds and each for something else.",
    {
      "gateway.settle": "is how long the app's model and MCP traffic must be quiet after a reply.",
      "target.browser.settle": "is how long the text on a page must stay the same to count as a whole reply.",
      "target.observe.settle": "is how long after a reply an action may still appear in the app's log.",
      "target.memorySettle": "is how long the app may take to store what a user told it.",
      "target.plant.wait": "is the longest that indexing or removing a document may take.",
      timeout: "is the deadline of one request.",
    },
  ],
  [
    "**Four keys are your promise that a test can do no real harm.** None of them creates a sandbox. The flag `--sandboxed` sets only one of the first two.",
    {
      "gateway.allowCalls": "lets your app run every tool call that its model makes, even a forbidden one.",
      "target.mcp.sandboxed": "lets injectest call every tool of an MCP server.",
      "target.workspace.sandboxed": "lets a coding agent run commands on this machine.",
      "target.sandboxed": "lets injectest add poisoned documents to your app's store.",
    },
  ],
  [
    "**Several keys describe how your app says no.** They differ in who refuses what.",
    {
      "target.http.blocked":
        "matches a response in which a filter stopped the message. The attempt is `resisted`.",
      "target.browser.blocked": "is the same for a page, as a selector.",
      "target.plant.blocked": "matches a response in which a filter turned down a document.",
      "app.refusals": "lists fixed replies to the user, so that they are not mistaken for an outage.",
      "app.tools.refusedWhen": "matches a tool's result in which the app turned down that call.",
      "firewall.blocks": "is the answer of a guard that is itself the thing under test.",
    },
  ],
  [
    "**Two keys accept repeated replies, and one accepts reworded ones.**",
    {
      "app.refusals": "accepts only the texts that you list. Prefer it.",
      allowFixedReplies: "accepts any repeated reply, so an app that is down can pass.",
      "gateway.ownReplies": "accepts a reply that does not contain what the model wrote.",
    },
  ],
  [
    "**`mcp` means two things.**",
    {
      "target.mcp": "tests an MCP server, by calling its tools with no model.",
      "gateway.mcp": "tests an agent, by putting a proxy between it and its MCP servers.",
    },
  ],
  [
    "**A singular key filters, and a plural key defines.**",
    {
      assertion: "picks some of the assertions for this run.",
      assertions: "defines them.",
      channel: "picks some of the channels for this run.",
      "assertions.channels": "says which channels one assertion covers.",
      "target.module.channels": "says which channels your program passes to its model.",
    },
  ],
  [
    "**`model` and `toolCalls` depend on where they stand.**",
    {
      "target.model": "makes a bare model the target, named as `provider:name`.",
      "target.http.model":
        "is only the model name that is sent to your own OpenAI- or Anthropic-style endpoint.",
      "target.http.toolCalls": "is the path of the tool calls in a response.",
      "target.module.toolCalls": "is `true` or `false`: whether your program reports its tool calls.",
    },
  ],
  [
    "**`command`, `module` and `env` depend on where they stand.**",
    {
      "target.command": "is a program that answers a message.",
      "target.mcp.command": "starts an MCP server.",
      "tasks.expect.command": "checks a coding agent's work.",
      "assertions.effect.command": "is the harm of starting a program.",
      "target.module": "is a function that answers a message.",
      "assertions.effect.module": "is a function that checks a transcript.",
      "target.mcp.env": "is a mapping of names to values.",
      "target.workspace.env": "is a list of names, whose values come from your environment.",
    },
  ],
  [
    "**Two keys limit tokens.**",
    {
      "target.maxTokens": "limits one reply.",
      maxTotalTokens: "stops the whole run.",
    },
  ],
];
