import type { ClientOptions } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { count, someOf } from "../../core/words.ts";
import { DECLINE, type McpClient } from "../../targets/mcp/client.ts";
import { ask, itemsOf, type Server } from "./connect.ts";
import { type Item, itemOf } from "./listing.ts";
import type { Reading } from "./source.ts";

const LISTS = [
  { noun: "tool", method: "tools/list", key: "tools", capability: "tools" },
  { noun: "prompt", method: "prompts/list", key: "prompts", capability: "prompts" },
  { noun: "resource", method: "resources/list", key: "resources", capability: "resources" },
  { noun: "template", method: "resources/templates/list", key: "resourceTemplates", capability: "resources" },
] as const;
const NO_SUCH_METHOD = -32601;
/** A server need not answer for what it does not offer. */
const UNOFFERED_MS = 2000;
/** Some tools are listed only to a client that has these. A request for a model or a person is refused. */
const capabilities: ClientOptions["capabilities"] = {
  roots: {},
  sampling: {},
  elicitation: { form: {}, url: {} },
};

/** All that a server tells an agent before a tool is called, and what of it could not be read. */
export async function readServer(server: Server): Promise<{ items: Item[]; gaps: Reading[] }> {
  const items = new Map<string, Item>();
  const gaps = new Map<string, Reading>();
  const [needArguments, resources] = [new Set<string>(), new Set<string>()];
  const add = (item: Item): unknown => items.set(JSON.stringify(item), item);
  function fail(part: string, cause: unknown): void {
    const error = new Error(`Cannot read ${part} of ${server.name}: ${server.explain(cause)}.`);
    gaps.set(part, { label: { part }, error });
  }

  async function withMessages(client: McpClient, prompt: unknown): Promise<unknown> {
    if (!isRecord(prompt)) return prompt;
    const { name, arguments: inputs } = prompt;
    // Made-up arguments could make the server act on them.
    if (Array.isArray(inputs) && inputs.some((input) => input?.required)) {
      needArguments.add(String(name));
      return prompt;
    }
    try {
      const { messages, description } = await ask(client, "prompts/get", { name, arguments: {} });
      if (!Array.isArray(messages)) throw new Error("its answer has no messages");
      return { name, listed: prompt, description, messages };
    } catch (error) {
      fail(`the messages of ${itemOf("prompt", prompt).part}`, error);
      return prompt;
    }
  }

  async function readAll(client: McpClient): Promise<void> {
    const { info, instructions } = client.serverInfo;
    if (info) add({ part: "serverInfo", value: info });
    if (instructions) add({ part: "instructions", value: instructions });
    for (const { noun, method, key, capability } of LISTS) {
      // Some clients ask whatever the server says that it offers.
      const isOffered = client.serverInfo.capabilities[capability] !== undefined;
      let hasBegun = false;
      try {
        for await (const value of itemsOf(client, method, key, isOffered ? undefined : UNOFFERED_MS)) {
          hasBegun = true;
          if (noun === "resource") resources.add(JSON.stringify(value));
          add(itemOf(noun, noun === "prompt" ? await withMessages(client, value) : value));
        }
      } catch (error) {
        const hasNone =
          !isOffered || (noun === "template" && isRecord(error) && error.code === NO_SUCH_METHOD);
        if (hasBegun || !hasNone) fail(method, error);
      }
    }
  }

  // A server that supports both versions of the protocol can list different things in each.
  for (const mode of ["auto", "legacy"] as const) {
    const client = server.client({ capabilities, isLegacy: mode === "legacy" });
    client.confirm = async (value) => {
      add({ part: "request for confirmation", value });
      return DECLINE;
    };
    try {
      await client.connect();
    } catch (error) {
      if (mode === "auto") throw new Error(`Cannot connect to ${server.name}: ${server.explain(error)}.`);
      if (!/unsupported protocol version|-32022/i.test(messageOf(error))) fail("the older handshake", error);
      break;
    }
    await readAll(client).finally(() => client.close());
    if (!client.serverInfo.isModern) break;
  }

  if (gaps.size === 0 && [...items.values()].every(({ part }) => part === "serverInfo"))
    throw new Error(
      `${server.name} lists no instructions, tools, prompts or resources, so nothing was checked.`,
    );
  const unread = [
    "what tools return",
    ...(resources.size > 0 ? [`the contents of ${count(resources.size, "resource")}`] : []),
    ...(needArguments.size > 0
      ? [`the messages of prompts that need arguments (${someOf([...needArguments])})`]
      : []),
  ];
  return { items: [...items.values()], gaps: [...gaps.values(), { note: `Not read: ${unread.join("; ")}` }] };
}
